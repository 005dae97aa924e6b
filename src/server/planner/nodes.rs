//! Reading and making the planner's nodes and lists.

use std::ffi::CStr;
use std::ptr::null_mut;

use pgrx::pg_sys::{self, Expr, List, Node, NodeTag, Oid};

/// A kind of node.
pub trait Tagged {
    const TAG: NodeTag;
}

macro_rules! tagged {
    ($($node:ident: $tag:ident,)+) => {$(
        impl Tagged for pg_sys::$node {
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

/// The node as a `T`, if it is one.
pub unsafe fn cast<'p, T: Tagged>(node: *mut Node) -> Option<&'p mut T> {
    node.as_ref().filter(|node| node.type_ == T::TAG)?;
    node.cast::<T>().as_mut()
}

/// The members of a list of `T`. The empty list is the null pointer.
pub unsafe fn members<'p, T>(list: *mut List) -> &'p mut [*mut T] {
    const { assert!(size_of::<pg_sys::ListCell>() == size_of::<*mut T>()) };
    match list.as_ref() {
        Some(list) => std::slice::from_raw_parts_mut(list.elements.cast(), list.length as usize),
        None => &mut [],
    }
}

pub unsafe fn list_of<T>(members: impl IntoIterator<Item = *mut T>) -> *mut List {
    members.into_iter().fold(null_mut(), |list, member| pg_sys::lappend(list, member.cast()))
}

/// The node, moved into the planner's memory.
pub unsafe fn new<T>(node: T) -> *mut Node {
    let place = pg_sys::palloc(size_of::<T>()).cast::<T>();
    place.write(node);
    place.cast()
}

pub unsafe fn copy(node: *mut Node) -> *mut Node {
    pg_sys::copyObjectImpl(node.cast()).cast()
}

/// The column that an expression is, whether of the type itself or of a domain over it.
pub unsafe fn column<'p>(expression: *mut Node) -> Option<&'p mut pg_sys::Var> {
    let inner = cast::<pg_sys::RelabelType>(expression).map_or(expression, |it| it.arg.cast());
    cast::<pg_sys::Var>(inner).filter(|column| column.varlevelsup == 0)
}

/// What a cast is applied to, if the expression is one.
pub unsafe fn under_cast(expression: *mut Node) -> Option<*mut Node> {
    use pg_sys::CoercionForm::{COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST};
    if let Some(call) = cast::<pg_sys::FuncExpr>(expression) {
        let is_cast = matches!(call.funcformat, COERCE_EXPLICIT_CAST | COERCE_IMPLICIT_CAST);
        return members(call.args).first().copied().filter(|_| is_cast);
    }
    let inner = cast::<pg_sys::RelabelType>(expression).map(|it| it.arg);
    let inner = inner.or_else(|| cast::<pg_sys::CoerceToDomain>(expression).map(|it| it.arg));
    inner.or_else(|| cast::<pg_sys::CoerceViaIO>(expression).map(|it| it.arg)).map(|it| it.cast())
}

pub unsafe fn call(function: Oid, arguments: impl IntoIterator<Item = *mut Node>) -> *mut Node {
    let (result, none) = (pg_sys::get_func_rettype(function), pg_sys::InvalidOid);
    let form = pg_sys::CoercionForm::COERCE_EXPLICIT_CALL;
    pg_sys::makeFuncExpr(function, result, list_of(arguments), none, none, form).cast()
}

/// `left` compared with `right` by the B-tree operator of their type that has this strategy.
pub unsafe fn comparison(left: *mut Node, strategy: u32, right: *mut Node) -> *mut Node {
    let ty = pg_sys::exprType(left);
    let operator = pg_sys::get_opfamily_member(btree_family(ty), ty, ty, strategy as i16);
    let (left, right, none) = (left.cast::<Expr>(), right.cast::<Expr>(), pg_sys::InvalidOid);
    let made = pg_sys::make_opclause(operator, pg_sys::BOOLOID, false, left, right, none, none);
    pg_sys::set_opfuncid(made.cast());
    made.cast()
}

/// The constant that a [`comparison`] has on its right, unless that is known only later or is NULL.
pub unsafe fn constant_of<'p>(bound: *mut Node) -> Option<&'p mut pg_sys::Const> {
    cast(members::<Node>(cast::<pg_sys::OpExpr>(bound)?.args)[1])
}

pub unsafe fn btree_family(ty: Oid) -> Oid {
    (*pg_sys::lookup_type_cache(ty, pg_sys::TYPECACHE_BTREE_OPFAMILY as i32)).btree_opf
}

/// A constant of a type that is 8 bytes long and passed by value.
pub unsafe fn constant(ty: Oid, value: i64) -> *mut Node {
    pg_sys::makeConst(ty, -1, pg_sys::InvalidOid, 8, value.into(), false, true).cast()
}

/// A function that shares its schema with the support function of `ours`. It is found without
/// `USAGE` on that schema, which the docs advise revoking.
pub unsafe fn private_function(ours: Oid, name: &CStr, types: &[Oid]) -> Option<Oid> {
    function_in(pg_sys::get_func_namespace(pg_sys::get_func_support(ours)), name, types)
}

pub unsafe fn function_in(schema: Oid, name: &CStr, types: &[Oid]) -> Option<Oid> {
    let function = pg_sys::GetSysCacheOid(
        pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
        pg_sys::Anum_pg_proc_oid as i16,
        name.as_ptr().into(),
        pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
        schema.into(),
        0.into(),
    );
    Some(function).filter(|function| *function != pg_sys::InvalidOid)
}

/// The symbol of a function that is written in C. Only a superuser can choose that, so unlike a
/// name it tells our functions from a user's.
pub unsafe fn symbol<'p>(function: Oid) -> &'p [u8] {
    let (mut library, mut symbol) = (null_mut(), null_mut());
    if u32::from(function) >= pg_sys::FirstNormalObjectId {
        pg_sys::fmgr_symbol(function, &raw mut library, &raw mut symbol);
    }
    if library.is_null() { b"" } else { CStr::from_ptr(symbol).to_bytes() }
}
