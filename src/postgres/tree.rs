//! Reading and making the server's expression trees and lists.
//!
//! Here and in `planner`, a pointer or a structure is *valid* if it is well formed as the server
//! makes it, along with all that it points to, and is not freed while it or a result is in use.
//! What is made here lies in the current memory context.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr::null_mut;

use pgrx::PgRelation;
use pgrx::pg_sys::{self, AttrNumber, Expr, List, Node, NodeTag, Oid};

/// A structure that starts with a tag, which tells its type.
pub trait Tagged {
    const TAG: NodeTag;
}

macro_rules! tagged {
    ($($name:ident: $tag:ident,)+) => {$(
        impl Tagged for pg_sys::$name {
            const TAG: NodeTag = NodeTag::$tag;
        }
    )+};
}

tagged! {
    Aggref: T_Aggref,
    BoolExpr: T_BoolExpr,
    CaseExpr: T_CaseExpr,
    CoalesceExpr: T_CoalesceExpr,
    CoerceToDomain: T_CoerceToDomain,
    CoerceViaIO: T_CoerceViaIO,
    Const: T_Const,
    CopyStmt: T_CopyStmt,
    FromExpr: T_FromExpr,
    FuncExpr: T_FuncExpr,
    JoinExpr: T_JoinExpr,
    MinMaxExpr: T_MinMaxExpr,
    NamedArgExpr: T_NamedArgExpr,
    NullTest: T_NullTest,
    OpExpr: T_OpExpr,
    Param: T_Param,
    PlaceHolderVar: T_PlaceHolderVar,
    Query: T_Query,
    RangeTblEntry: T_RangeTblEntry,
    RelabelType: T_RelabelType,
    SubLink: T_SubLink,
    SubPlan: T_SubPlan,
    SupportRequestSimplify: T_SupportRequestSimplify,
    Var: T_Var,
    WindowFunc: T_WindowFunc,
}

/// The tree as a `T`, if it is one.
///
/// # Safety
///
/// `tree` is null, or valid for `'p`.
pub unsafe fn cast<'p, T: Tagged>(tree: *mut Node) -> Option<&'p T> {
    // SAFETY: null is tested, and the tag is checked before the tree is read as a `T`.
    unsafe {
        tree.as_ref().filter(|tree| tree.type_ == T::TAG)?;
        tree.cast::<T>().as_ref()
    }
}

/// # Safety
///
/// As for [`cast`], and nothing else uses the structure for `'p`.
pub unsafe fn cast_mut<'p, T: Tagged>(tree: *mut Node) -> Option<&'p mut T> {
    // SAFETY: `cast` checks the tag.
    unsafe {
        cast::<T>(tree)?;
        tree.cast::<T>().as_mut()
    }
}

/// The members of a list of `T`. The empty list is the null pointer.
///
/// # Safety
///
/// `list` is null, or a list of pointers that is valid and stays as it is for `'p`.
pub unsafe fn members<'p, T>(list: *mut List) -> &'p [*mut T] {
    const { assert!(size_of::<pg_sys::ListCell>() == size_of::<*mut T>()) };
    // SAFETY: null is tested. A list has `length` cells, each the size of a pointer.
    unsafe {
        list.as_ref()
            .map_or(&[], |it| std::slice::from_raw_parts(it.elements.cast(), it.length as usize))
    }
}

pub fn list_of<T>(members: impl IntoIterator<Item = *mut T>) -> *mut List {
    // SAFETY: the list is null or `lappend`'s own. The members are stored and not read.
    unsafe {
        members.into_iter().fold(null_mut(), |list, member| pg_sys::lappend(list, member.cast()))
    }
}

/// The expression, moved into the planner's memory.
pub fn new<T>(expression: T) -> *mut Node {
    const { assert!(align_of::<T>() <= pg_sys::MAXIMUM_ALIGNOF as usize) };
    // SAFETY: `palloc` gives room for a `T`, aligned as asserted, or raises an error.
    unsafe {
        let place = pg_sys::palloc(size_of::<T>()).cast::<T>();
        place.write(expression);
        place.cast()
    }
}

/// # Safety
///
/// `tree` is valid or null.
pub unsafe fn duplicate(tree: *mut Node) -> *mut Node {
    // SAFETY: by the caller's promise.
    unsafe { pg_sys::copyObjectImpl(tree.cast()).cast() }
}

/// The column that an expression is, whether of the type itself or of a domain over it.
///
/// # Safety
///
/// `expression` is null, or valid for `'p`.
pub unsafe fn column<'p>(expression: *mut Node) -> Option<&'p pg_sys::Var> {
    // SAFETY: the argument of a valid expression is valid.
    unsafe {
        let inner = cast::<pg_sys::RelabelType>(expression).map_or(expression, |it| it.arg.cast());
        cast::<pg_sys::Var>(inner).filter(|column| column.varlevelsup == 0)
    }
}

/// What a cast is applied to, if the expression is one.
///
/// # Safety
///
/// `expression` is valid or null.
pub unsafe fn under_cast(expression: *mut Node) -> Option<*mut Node> {
    // SAFETY: the expression is valid, and a call's `args` is a list of expressions.
    unsafe {
        use pg_sys::CoercionForm::{COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST};
        if let Some(call) = cast::<pg_sys::FuncExpr>(expression) {
            let is_cast = matches!(call.funcformat, COERCE_EXPLICIT_CAST | COERCE_IMPLICIT_CAST);
            return members(call.args).first().copied().filter(|_| is_cast);
        }
        let inner = cast::<pg_sys::RelabelType>(expression).map(|it| it.arg);
        let inner = inner.or_else(|| cast::<pg_sys::CoerceToDomain>(expression).map(|it| it.arg));
        inner
            .or_else(|| cast::<pg_sys::CoerceViaIO>(expression).map(|it| it.arg))
            .map(|it| it.cast())
    }
}

pub fn call(function: Oid, arguments: impl IntoIterator<Item = *mut Node>) -> *mut Node {
    // SAFETY: called within a transaction. The arguments are stored and not read.
    unsafe {
        let (result, none) = (pg_sys::get_func_rettype(function), pg_sys::InvalidOid);
        let form = pg_sys::CoercionForm::COERCE_EXPLICIT_CALL;
        pg_sys::makeFuncExpr(function, result, list_of(arguments), none, none, form).cast()
    }
}

/// `left` compared with `right` by the B-tree operator of their type that has this strategy.
///
/// # Safety
///
/// Both are valid expressions.
pub unsafe fn comparison(left: *mut Node, strategy: u32, right: *mut Node) -> *mut Node {
    // SAFETY: `left` is valid, and `make_opclause` gives the `OpExpr` that `set_opfuncid` needs.
    unsafe {
        let ty = pg_sys::exprType(left);
        let operator = pg_sys::get_opfamily_member(btree_family(ty), ty, ty, strategy as i16);
        let (left, right, none) = (left.cast::<Expr>(), right.cast::<Expr>(), pg_sys::InvalidOid);
        let made = pg_sys::make_opclause(operator, pg_sys::BOOLOID, false, left, right, none, none);
        pg_sys::set_opfuncid(made.cast());
        made.cast()
    }
}

/// The constant that a [`comparison`] has on its right, unless that is known only later or is NULL.
///
/// # Safety
///
/// `bound` is valid for `'p`.
pub unsafe fn constant_of<'p>(bound: *mut Node) -> Option<&'p pg_sys::Const> {
    // SAFETY: the tag is checked, and an operator's `args` is a list of expressions.
    unsafe { cast(members::<Node>(cast::<pg_sys::OpExpr>(bound)?.args)[1]) }
}

pub fn btree_family(ty: Oid) -> Oid {
    // SAFETY: called within a transaction. The cache gives an entry or raises an error.
    unsafe { (*pg_sys::lookup_type_cache(ty, pg_sys::TYPECACHE_BTREE_OPFAMILY as i32)).btree_opf }
}

/// A constant of a type that is 8 bytes long and passed by value.
pub fn constant(ty: Oid, value: i64) -> *mut Node {
    // SAFETY: a value that is passed by value is stored and not followed.
    unsafe { pg_sys::makeConst(ty, -1, pg_sys::InvalidOid, 8, value.into(), false, true).cast() }
}

/// A function that shares its schema with the support function of `ours`. It is found without
/// `USAGE` on that schema, which the docs advise revoking.
pub fn private_function(ours: Oid, name: &CStr, types: &[Oid]) -> Option<Oid> {
    // SAFETY: called within a transaction. An unknown OID gives `InvalidOid`.
    let schema = unsafe { pg_sys::get_func_namespace(pg_sys::get_func_support(ours)) };
    function_in(schema, name, types)
}

pub fn function_in(schema: Oid, name: &CStr, types: &[Oid]) -> Option<Oid> {
    // SAFETY: called within a transaction. This cache's keys are a name, an `oidvector` and an OID.
    let function = unsafe {
        pg_sys::GetSysCacheOid(
            pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as _,
            pg_sys::Anum_pg_proc_oid as i16,
            name.as_ptr().into(),
            pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
            schema.into(),
            0.into(),
        )
    };
    Some(function).filter(|function| *function != pg_sys::InvalidOid)
}

/// The symbol of a function that is written in C. Only a superuser can choose that, so unlike a
/// name it tells our functions from a user's.
pub fn symbol(function: Oid) -> Vec<u8> {
    let (mut library, mut symbol) = (null_mut(), null_mut());
    if u32::from(function) >= pg_sys::FirstNormalObjectId {
        // SAFETY: called within a transaction. It writes to the two variables.
        unsafe { pg_sys::fmgr_symbol(function, &raw mut library, &raw mut symbol) };
    }
    if library.is_null() {
        return Vec::new();
    }
    // SAFETY: a function that has a library has a symbol too, which is a C string.
    unsafe { CStr::from_ptr(symbol) }.to_bytes().to_vec()
}

/// A column's default, which is null if it has none.
pub fn default_of(table: &PgRelation, column: AttrNumber) -> Option<*mut Node> {
    let columns = table.tuple_desc();
    let attribute = columns.get(column as usize - 1)?;
    // Before PostgreSQL 17, the look-up of an identity's default fails for a partition.
    (!attribute.attisdropped && attribute.attidentity == 0)
        // SAFETY: the table is open, and has this column.
        .then(|| unsafe { pg_sys::build_column_default(table.as_ptr(), column.into()) })
}
