//! Makes a statement that deletes by time fail when it meets a key that holds no time: a sequence's
//! number from before a conversion, or a UUID that is not a v7. Such a key can read as very old,
//! however new its row is.
//!
//! The guard is a call of `idgen_private.require_time` on each row that is about to be deleted, so a
//! statement whose conditions spare those rows runs as it is written.

use pgrx::pg_sys::{self, AppendRelInfo, CmdType, Node, PlannerInfo, RelOptInfo, Var};

use super::column::Column;
use super::nodes::{self, members};
use super::time_uses;
use crate::server::citus;

/// `rel` is the table that the statement changes. All subqueries have been planned by now, so this
/// library is loaded even if only one of those calls it.
pub unsafe fn add(root: *mut PlannerInfo, rel: *mut RelOptInfo, table: pg_sys::Oid) {
    let is_delete = (*(*root).parse).commandType == CmdType::CMD_DELETE;
    let mut conditions = conditions_of_merge_deletes(root);
    // Citus sends a statement's text to its workers, which each guard their own shards.
    if !is_delete && conditions.is_empty() || citus::manages(table) {
        return;
    }
    let used: Vec<_> = time_uses::in_choice_of_rows(root).iter().map(|it| it.column).collect();
    for column in columns_to_guard(table, &used) {
        let key = reference((*rel).relid, column);
        let Some(guard) = guard(root, column, key) else { continue };
        if is_delete {
            deliver(root, rel, key);
            let place = members::<Node>((*root).processed_tlist).len() as i16 + 1;
            let hidden = pg_sys::makeTargetEntry(guard.cast(), place, std::ptr::null_mut(), true);
            (*root).processed_tlist = pg_sys::lappend((*root).processed_tlist, hidden.cast());
        }
        for condition in &mut conditions {
            // A row with a NULL key must pass, so the condition is `guard IS NOT FALSE`.
            let passes = nodes::new(pg_sys::BooleanTest {
                xpr: pg_sys::Expr { type_: pg_sys::NodeTag::T_BooleanTest },
                arg: nodes::copy(guard).cast(),
                booltesttype: pg_sys::BoolTestType::IS_NOT_FALSE,
                location: -1,
            });
            **condition = pg_sys::lappend(condition.cast(), passes.cast()).cast();
        }
    }
}

/// The list of conditions of each `THEN DELETE` in a `MERGE`.
#[cfg(not(feature = "pg14"))]
unsafe fn conditions_of_merge_deletes<'p>(root: *mut PlannerInfo) -> Vec<&'p mut *mut Node> {
    let actions = members::<pg_sys::MergeAction>((*(*root).parse).mergeActionList).iter();
    let deletes = actions.filter(|action| (***action).commandType == CmdType::CMD_DELETE);
    deletes.map(|action| &mut (**action).qual).collect()
}

#[cfg(feature = "pg14")]
unsafe fn conditions_of_merge_deletes<'p>(_: *mut PlannerInfo) -> Vec<&'p mut *mut Node> {
    Vec::new()
}

/// The table's columns that are read as times, and those that share their keys with such a column
/// of another table.
unsafe fn columns_to_guard(table: pg_sys::Oid, used: &[Column]) -> Vec<Column> {
    let elsewhere = used.iter().filter(|column| column.table != table);
    let shared: Vec<_> = elsewhere.flat_map(|column| column.lineage()).collect();
    let count = pgrx::PgRelation::open(table).tuple_desc().len() as pg_sys::AttrNumber;
    let columns = (1..=count).map(|number| Column { table, number });
    let is_shared = |it: &Column| !shared.is_empty() && it.lineage().any(|it| shared.contains(&it));
    columns.filter(|column| used.contains(column) || is_shared(column)).collect()
}

unsafe fn reference(table_number: pg_sys::Index, column: Column) -> *mut Var {
    let (mut ty, mut modifier, mut collation) = (pg_sys::InvalidOid, -1, pg_sys::InvalidOid);
    pg_sys::get_atttypetypmodcoll(
        column.table,
        column.number,
        &mut ty,
        &mut modifier,
        &mut collation,
    );
    pg_sys::makeVar(table_number as _, column.number, ty, modifier, collation, 0)
}

/// The call that checks one key. There is none for a column that holds no keys of ours, and none
/// before the catalog is updated to 0.3.0.
unsafe fn guard(root: *mut PlannerInfo, column: Column, key: *mut Var) -> Option<*mut Node> {
    let ty = pg_sys::getBaseType((*key).vartype);
    let keys = if ty == pg_sys::UUIDOID { None } else { Some(column.keys(root)?) };
    let table = keys.as_ref().map_or(column.table, |keys| keys.table).into();
    let table = pg_sys::makeConst(pg_sys::OIDOID, -1, pg_sys::InvalidOid, 4, table, false, true);
    let first_timed = keys.map(|keys| nodes::constant(pg_sys::INT8OID, keys.first_timed));
    let arguments = [table.cast(), nodes::copy(key.cast())].into_iter().chain(first_timed);
    let types: Vec<_> =
        arguments.clone().map(|argument| pg_sys::getBaseType(pg_sys::exprType(argument))).collect();
    let schema = pg_sys::get_namespace_oid(c"idgen_private".as_ptr(), true);
    let function = nodes::function_in(schema, c"require_time", &types)?;
    nodes::symbol(function).starts_with(b"pg_idgen_").then(|| nodes::call(function, arguments))
}

/// Has the scans of a table and of its partitions hand up a column. The planner has settled their
/// results already, so this adds to those.
unsafe fn deliver(root: *mut PlannerInfo, rel: *mut RelOptInfo, column: *mut Var) {
    // Table number 0 stands for the statement's result, so the column passes through every join.
    let users = (*rel).attr_needed.offset(((*column).varattno - (*rel).min_attr).into());
    *users = pg_sys::bms_add_member(*users, 0);
    if pg_sys::list_member((*(*rel).reltarget).exprs, column.cast()) {
        return;
    }
    pg_sys::add_column_to_pathtarget((*rel).reltarget, column.cast(), 0);
    for child in members::<AppendRelInfo>((*root).append_rel_list) {
        let child = &**child;
        let child_rel = *(*root).simple_rel_array.add(child.child_relid as usize);
        if child.parent_relid == (*rel).relid && !child_rel.is_null() {
            let same = members::<Node>(child.translated_vars)[(*column).varattno as usize - 1];
            deliver(root, child_rel, nodes::copy(same).cast());
        }
    }
}
