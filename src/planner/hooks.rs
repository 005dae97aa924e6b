//! The support function and the three hooks, by which the planner enters this folder.
//!
//! | Hook | Work, on marked queries only |
//! |---|---|
//! | `internals::relation_hook` | Checks the layouts, and then rewrites conditions and sorts |
//! | `set_rel_pathlist_hook` | Corrects estimates, and guards a `DELETE` by time |
//! | `create_upper_paths_hook` | Checks the layouts of a query that the first hook has missed |
//!
//! A connection's first query loads the library in the midst of planning. So no hook can count on
//! seeing a query as it was written.
#![allow(unsafe_code)]

use std::cell::Cell;

use pgrx::pg_sys::{self, Index, Oid, PlannerInfo, RangeTblEntry, RelOptInfo};

use super::{
    conditions, copy_from, delete_guard, estimates, layout_check, made_bounds, order, table,
};
use crate::citus;
use crate::postgres::internals::{RelationHook, relation_hook};
use crate::postgres::{self, Local, report, settings, tree};

static NEXT_INFO_HOOK: Local<Cell<RelationHook>> = Local::new(Cell::new(None));
static NEXT_PATHS_HOOK: Local<Cell<pg_sys::set_rel_pathlist_hook_type>> =
    Local::new(Cell::new(None));
static NEXT_UPPER_HOOK: Local<Cell<pg_sys::create_upper_paths_hook_type>> =
    Local::new(Cell::new(None));

pub fn register() {
    // SAFETY: changes variables of this process. The library is never unloaded.
    unsafe {
        NEXT_INFO_HOOK.set((&raw mut relation_hook).replace(Some(relation_is_read)));
        NEXT_PATHS_HOOK.set((&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(paths_are_made)));
        NEXT_UPPER_HOOK.set((&raw mut pg_sys::create_upper_paths_hook).replace(Some(stage_ends)));
    }
}

postgres::export!("pg_idgen_planner_support", |call| {
    // SAFETY: only the planner can pass an `internal`, and it passes a support request.
    let replacement = unsafe { answer(call.pointer(0)) };
    Ok(replacement.map_or(0, |expression| expression as i64))
});

/// Rewrites a generator's call for `COPY`. For a function that reads a key's time or gives a
/// bound, it marks the query for the hooks.
///
/// # Safety
///
/// `request` is a valid support request.
#[cold]
unsafe fn answer(request: *mut pg_sys::Node) -> Option<*mut pg_sys::Node> {
    // SAFETY: by the caller's promise.
    let request = unsafe { tree::cast::<pg_sys::SupportRequestSimplify>(request) }?;
    // SAFETY: a request to simplify always has its call.
    let call = unsafe { &*request.fcall };
    // `uuid_v7(at)` is volatile too, but serves as a bound.
    // SAFETY: called within a transaction.
    let is_generator = unsafe { pg_sys::func_volatile(call.funcid) } as u8
        == pg_sys::PROVOLATILE_VOLATILE
        && (call.funcresulttype != pg_sys::UUIDOID || call.args.is_null());
    // SAFETY: `root` is null outside a query, and is tested, as is the `glob` that the dependency
    // is recorded in. The call is valid.
    unsafe {
        match request.root.as_mut() {
            None if is_generator => return copy_from::batchable(call),
            Some(root) if !is_generator && is_being_simplified(root) => {
                // A plan depends on the function even where a rewrite takes every call out.
                pg_sys::record_plan_function_dependency(root, call.funcid);
            }
            _ => {}
        }
    }
    None
}

/// Whether the planner is at its first pass over a query. It simplifies the same calls again for
/// each partition and constraint, which tells us nothing new.
fn is_being_simplified(root: &PlannerInfo) -> bool {
    !root.glob.is_null() && !root.parse.is_null() && root.simple_rel_array.is_null()
}

/// Whether the query may have been marked. Few others depend on a function at this early stage, so
/// two comparisons are all that the hooks cost them.
///
/// # Safety
///
/// `root` is valid.
#[inline(always)]
unsafe fn is_marked(root: *mut PlannerInfo) -> bool {
    // SAFETY: `root` is valid, and its `glob` is tested for null.
    unsafe { (*root).glob.as_ref() }.is_some_and(|planning| !planning.invalItems.is_null())
        || made_bounds::any()
}

/// # Safety
///
/// Only for the planner to call, as its `get_relation_info_hook`.
#[cfg(not(feature = "pg19"))]
unsafe extern "C-unwind" fn relation_is_read(
    root: *mut PlannerInfo,
    table: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the planner passes valid pointers, and is reading up on `rel`. The next hook gets
    // them as they came.
    unsafe {
        if let Some(next) = NEXT_INFO_HOOK.get() {
            next(root, table, has_children, rel);
        }
        table_is_read(root, table, has_children, rel);
    }
}

/// # Safety
///
/// Only for the planner to call, as its `build_simple_rel_hook`.
#[cfg(feature = "pg19")]
unsafe extern "C-unwind" fn relation_is_read(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    entry: *mut RangeTblEntry,
) {
    // SAFETY: the planner passes valid pointers, and is reading up on `rel`. The next hook gets
    // them as they came.
    unsafe {
        if let Some(next) = NEXT_INFO_HOOK.get() {
            next(root, rel, entry);
        }
        if is_table(&*entry) {
            table_is_read(root, (*entry).relid, (*entry).inh, rel);
        }
    }
}

/// # Safety
///
/// `root` is valid and is reading up on `rel`, and the caller has nothing to drop.
#[inline(always)]
unsafe fn table_is_read(
    root: *mut PlannerInfo,
    table: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: by the caller's promise. Nothing here outlives this call.
    unsafe {
        if is_marked(root) {
            report::guard(|| {
                // This must come before the first rewrite, which takes calls out of the query.
                if entries_read(root).all(|(other, entry)| other == rel || !is_table(entry)) {
                    layout_check::check(root);
                }
                rewrite(root, table::Table::new(table, has_children, rel));
            });
        }
    }
}

/// The tables, subqueries and functions in `FROM` that the planner has read up on so far.
///
/// # Safety
///
/// `root` is valid for `'p`, and for as long as the result is used.
unsafe fn entries_read<'p>(
    root: *mut PlannerInfo,
) -> impl Iterator<Item = (*mut RelOptInfo, &'p RangeTblEntry)> {
    // SAFETY: each number is below `simple_rel_array_size`, which is the length of both arrays.
    // Where there is a `rel`, there is an entry.
    unsafe {
        (1..(*root).simple_rel_array_size as usize).filter_map(move |number| {
            let rel = *(*root).simple_rel_array.add(number);
            (!rel.is_null()).then(|| (rel, &**(*root).simple_rte_array.add(number)))
        })
    }
}

fn is_table(entry: &RangeTblEntry) -> bool {
    entry.rtekind == pg_sys::RTEKind::RTE_RELATION
}

/// # Safety
///
/// `root` is valid, and is reading up on `table`.
unsafe fn rewrite(root: *mut PlannerInfo, table: table::Table) {
    // SAFETY: `root` is valid.
    let has_join_tree = unsafe { !(*(*root).parse).jointree.is_null() };
    // Citus sends a query's text to its workers, which each rewrite it for their own shards.
    if !settings::time_bounds() || !has_join_tree || citus::manages(table.oid()) {
        return;
    }
    // SAFETY: `root` is reading up on the table, and has a join tree. Only a table that the query
    // does not name is taken for a member.
    unsafe {
        if table.is_named_by_query() {
            conditions::bound_in_query(root, &table);
            order::sort_by_key(root, &table);
        } else {
            conditions::bound_in_union(root, &table);
        }
    }
}

/// # Safety
///
/// Only for the planner to call, as its `set_rel_pathlist_hook`.
unsafe extern "C-unwind" fn paths_are_made(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    index: Index,
    entry: *mut RangeTblEntry,
) {
    // SAFETY: the planner passes valid pointers, with `entry` and `rel` for the same table, whose
    // paths it has made. The next hook gets them as they came.
    unsafe {
        if is_marked(root) {
            report::guard(|| {
                estimates::correct_table(root, rel, &*entry);
                estimates::correct_joins(rel);
                if index as i32 == (*(*root).parse).resultRelation && is_table(&*entry) {
                    delete_guard::add(root, rel, (*entry).relid);
                }
            });
        }
        if let Some(next) = NEXT_PATHS_HOOK.get() {
            next(root, rel, index, entry);
        }
    }
}

/// # Safety
///
/// Only for the planner to call, as its `create_upper_paths_hook`.
unsafe extern "C-unwind" fn stage_ends(
    root: *mut PlannerInfo,
    stage: pg_sys::UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut std::ffi::c_void,
) {
    // SAFETY: the planner passes a valid `root`. The next hook gets the arguments as they came.
    unsafe {
        if stage == pg_sys::UpperRelationKind::UPPERREL_FINAL && is_marked(root) {
            report::guard(|| {
                // `table_is_read` has not checked a query without a table, nor one that only a
                // subquery in its `FROM` has marked.
                let mut entries = entries_read(root).peekable();
                if entries.peek().is_none() || entries.any(|(_, entry)| !is_table(entry)) {
                    layout_check::check(root);
                }
            });
        }
        if let Some(next) = NEXT_UPPER_HOOK.get() {
            next(root, stage, input, output, extra);
        }
    }
}
