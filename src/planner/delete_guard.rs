//! Makes a statement that deletes by time fail when it meets a key that holds no time: a sequence's
//! number from before a conversion, or a UUID that is not a v7. Such a key can read as very old,
//! however new its row is.
//!
//! The guard is a call of `idgen_private.require_time` on each row that is about to be deleted, so
//! a statement whose conditions spare those rows runs as it is written.
#![allow(unsafe_code)]

use pgrx::pg_sys::{self, AppendRelInfo, CmdType, Node, PlannerInfo, RelOptInfo, Var};

use super::column::Column;
use super::time_uses;
use crate::citus;
use crate::postgres::tree::{self, members};

/// `rel` is the table that the statement changes. All subqueries have been planned by now, so this
/// library is loaded even if only one of those calls it.
///
/// # Safety
///
/// Both pointers are valid, `table` is the OID of `rel`, and the planner has made its paths.
pub unsafe fn add(root: *mut PlannerInfo, rel: *mut RelOptInfo, table: pg_sys::Oid) {
    // SAFETY: by the caller's promise.
    let is_delete = unsafe { (*(*root).parse).commandType } == CmdType::CMD_DELETE;
    // SAFETY: `root` is valid, and the result is dropped before this returns.
    let mut conditions = unsafe { conditions_of_merge_deletes(root) };
    // Citus sends a statement's text to its workers, which each guard their own shards.
    if !is_delete && conditions.is_empty() || citus::manages(table) {
        return;
    }
    // SAFETY: `root` is valid.
    let used: Vec<_> =
        unsafe { time_uses::in_choice_of_rows(root) }.iter().map(|it| it.column).collect();
    // SAFETY: the statement holds a lock on the table that it changes.
    for column in unsafe { columns_to_guard(table, &used) } {
        // SAFETY: `rel` is valid.
        let key = reference(unsafe { (*rel).relid }, column);
        // SAFETY: `root` is valid, and the key has just been made.
        let Some(guard) = (unsafe { guard(root, column, key) }) else { continue };
        if is_delete {
            // SAFETY: the key is a column of `rel`, and `processed_tlist` is a list of
            // `TargetEntry`.
            unsafe {
                deliver(root, rel, key);
                let place = members::<Node>((*root).processed_tlist).len() as i16 + 1;
                let hidden =
                    pg_sys::makeTargetEntry(guard.cast(), place, std::ptr::null_mut(), true);
                (*root).processed_tlist = pg_sys::lappend((*root).processed_tlist, hidden.cast());
            }
        }
        for condition in &mut conditions {
            // A row with a NULL key must pass, so the condition is `guard IS NOT FALSE`.
            let passes = tree::new(pg_sys::BooleanTest {
                xpr: pg_sys::Expr { type_: pg_sys::NodeTag::T_BooleanTest },
                // SAFETY: the guard has just been made.
                arg: unsafe { tree::duplicate(guard) }.cast(),
                booltesttype: pg_sys::BoolTestType::IS_NOT_FALSE,
                location: -1,
            });
            // SAFETY: the planner has by now made each action's `qual` a list, or null.
            **condition = unsafe { pg_sys::lappend(condition.cast(), passes.cast()) }.cast();
        }
    }
}

/// The list of conditions of each `THEN DELETE` in a `MERGE`.
///
/// # Safety
///
/// `root` is valid for `'p`.
#[cfg(not(feature = "pg14"))]
unsafe fn conditions_of_merge_deletes<'p>(root: *mut PlannerInfo) -> Vec<&'p mut *mut Node> {
    // SAFETY: `mergeActionList` holds `MergeAction`, each of them once.
    unsafe {
        let actions = members::<pg_sys::MergeAction>((*(*root).parse).mergeActionList).iter();
        let deletes = actions.filter(|action| (***action).commandType == CmdType::CMD_DELETE);
        deletes.map(|action| &mut (**action).qual).collect()
    }
}

/// There is no `MERGE` yet. This is `unsafe` only to be called like its twin.
#[cfg(feature = "pg14")]
unsafe fn conditions_of_merge_deletes<'p>(_: *mut PlannerInfo) -> Vec<&'p mut *mut Node> {
    Vec::new()
}

/// The table's columns that are read as times, and those that share their keys with such a column
/// of another table.
///
/// # Safety
///
/// The caller holds a lock on the table.
unsafe fn columns_to_guard(table: pg_sys::Oid, used: &[Column]) -> Vec<Column> {
    let elsewhere = used.iter().filter(|column| column.table != table);
    let shared: Vec<_> = elsewhere.flat_map(|column| column.lineage()).collect();
    // SAFETY: by the caller's promise.
    let count = unsafe { pgrx::PgRelation::open(table) }.tuple_desc().len() as pg_sys::AttrNumber;
    let columns = (1..=count).map(|number| Column { table, number });
    let is_shared = |it: &Column| !shared.is_empty() && it.lineage().any(|it| shared.contains(&it));
    columns.filter(|column| used.contains(column) || is_shared(column)).collect()
}

fn reference(table_number: pg_sys::Index, column: Column) -> *mut Var {
    let (mut ty, mut modifier, mut collation) = (pg_sys::InvalidOid, -1, pg_sys::InvalidOid);
    // SAFETY: called within a transaction. It raises an error for an unknown column.
    unsafe {
        pg_sys::get_atttypetypmodcoll(
            column.table,
            column.number,
            &mut ty,
            &mut modifier,
            &mut collation,
        );
        pg_sys::makeVar(table_number as _, column.number, ty, modifier, collation, 0)
    }
}

/// The call that checks one key. There is none for a column that holds no keys of ours, and none
/// before the catalog is updated to 0.3.0.
///
/// # Safety
///
/// Both pointers are valid.
unsafe fn guard(root: *mut PlannerInfo, column: Column, key: *mut Var) -> Option<*mut Node> {
    // SAFETY: `key` is valid.
    let ty = unsafe { pg_sys::getBaseType((*key).vartype) };
    // SAFETY: `root` is valid.
    let keys = if ty == pg_sys::UUIDOID { None } else { Some(unsafe { column.keys(root) }?) };
    let table = keys.as_ref().map_or(column.table, |keys| keys.table).into();
    // SAFETY: an OID is 4 bytes, passed by value.
    let table =
        unsafe { pg_sys::makeConst(pg_sys::OIDOID, -1, pg_sys::InvalidOid, 4, table, false, true) };
    let first_timed = keys.map(|keys| tree::constant(pg_sys::INT8OID, keys.first_timed));
    // SAFETY: `key` is valid.
    let arguments =
        [table.cast(), unsafe { tree::duplicate(key.cast()) }].into_iter().chain(first_timed);
    // SAFETY: each argument has just been made.
    let types: Vec<_> = arguments
        .clone()
        .map(|argument| unsafe { pg_sys::getBaseType(pg_sys::exprType(argument)) })
        .collect();
    // SAFETY: passes a C string, within a transaction.
    let schema = unsafe { pg_sys::get_namespace_oid(c"idgen_private".as_ptr(), true) };
    let function = tree::function_in(schema, c"require_time", &types)?;
    tree::symbol(function).starts_with(b"pg_idgen_").then(|| tree::call(function, arguments))
}

/// Has the scans of a table and of its partitions hand up a column. The planner has settled their
/// results already, so this adds to those.
///
/// # Safety
///
/// All three are valid, `rel` is a table of `root`, and `column` is one of its user columns.
unsafe fn deliver(root: *mut PlannerInfo, rel: *mut RelOptInfo, column: *mut Var) {
    // Table number 0 stands for the statement's result, so the column passes through every join.
    // SAFETY: `attr_needed` has an entry for each column from `min_attr` on, and a table has a
    // `reltarget`.
    unsafe {
        let users = (*rel).attr_needed.offset(((*column).varattno - (*rel).min_attr).into());
        *users = pg_sys::bms_add_member(*users, 0);
        if pg_sys::list_member((*(*rel).reltarget).exprs, column.cast()) {
            return;
        }
        pg_sys::add_column_to_pathtarget((*rel).reltarget, column.cast(), 0);
    }
    // SAFETY: the list holds `AppendRelInfo`, whose numbers are below `simple_rel_array_size`. A
    // pruned child is null, and another has a `Var` for each live column of its parent.
    unsafe {
        for child in members::<AppendRelInfo>((*root).append_rel_list) {
            let child = &**child;
            let child_rel = *(*root).simple_rel_array.add(child.child_relid as usize);
            if child.parent_relid == (*rel).relid && !child_rel.is_null() {
                let same = members::<Node>(child.translated_vars)[(*column).varattno as usize - 1];
                deliver(root, child_rel, tree::duplicate(same).cast());
            }
        }
    }
}
