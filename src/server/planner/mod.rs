//! Teaches the planner that a key's time rises with the key, and `COPY` that it may batch rows.
//!
//! The functions that read a key's time have a support function. The planner calls it as it
//! simplifies a query, which loads this library and marks the query. A little later, as it reads
//! up on each table, the first hook here rewrites what the query says of that table's keys. The
//! hooks also refuse a query that would misread a key's time.
//!
//! | File | Job |
//! |---|---|
//! | `time_call` | Recognises `snowflake_time(key)` and `uuid_v7_time(key)` |
//! | `table` | Tells whether a table has its own use for such a call |
//! | `conditions`, `bounds` | Turn conditions on the time into bounds on the key |
//! | `foreign` | Keeps our private functions from being sent to a foreign server |
//! | `order` | Turns `ORDER BY` the time into `ORDER BY` the key |
//! | `estimates` | Counts a condition once where its bounds stand beside it |
//! | `layout_check` | Refuses a query that leaves out a column's layout |
//! | `delete_guard` | Stops a `DELETE` by time at a key that holds no time |
//! | `time_uses` | Finds the columns that a query reads as times, for those two |
//! | `origin`, `scope` | Follow a value back to its column or bound |
//! | `made_bounds` | Recognises a bound that the planner has turned into a constant |
//! | `column` | Finds a column's layout, also through foreign keys |
//! | `default` | Recognises a default that draws Snowflake IDs |
//! | `copy` | Rewrites a generator's call in a default of `COPY`. The support function does this itself. |
//! | `privileges` | Tells who may call a function |
//!
//! All of them handle the planner's own nodes, which are valid for as long as it runs. That is
//! what each `unsafe fn` in this folder asks of its caller.
#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every line reads a node, for the reason above")]

mod bounds;
mod column;
mod conditions;
mod copy;
mod default;
mod delete_guard;
mod estimates;
mod foreign;
mod layout_check;
mod made_bounds;
mod nodes;
mod order;
mod origin;
mod privileges;
mod scope;
mod table;
mod time_call;
mod time_uses;

use std::cell::Cell;

use pgrx::pg_sys::{self, Index, Oid, PlannerInfo, RangeTblEntry, RelOptInfo};

pub use self::default::writes_default_without_node;
pub use self::made_bounds::{snowflake_bound, uuid_bound};
use super::{Call, Local, citus, report, settings};

static NEXT_INFO_HOOK: Local<Cell<pg_sys::get_relation_info_hook_type>> =
    Local::new(Cell::new(None));
static NEXT_PATHS_HOOK: Local<Cell<pg_sys::set_rel_pathlist_hook_type>> =
    Local::new(Cell::new(None));
static NEXT_UPPER_HOOK: Local<Cell<pg_sys::create_upper_paths_hook_type>> =
    Local::new(Cell::new(None));

pub fn register() {
    // SAFETY: changes variables of this process. The library is never unloaded.
    unsafe {
        NEXT_INFO_HOOK.set((&raw mut pg_sys::get_relation_info_hook).replace(Some(table_is_read)));
        NEXT_PATHS_HOOK.set((&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(paths_are_made)));
        NEXT_UPPER_HOOK.set((&raw mut pg_sys::create_upper_paths_hook).replace(Some(stage_ends)));
    }
}

impl Call {
    /// The answer, if this is the planner's call of a support function: the address of a node to
    /// put in the place of the call in question, or 0.
    #[inline(always)]
    pub fn serve_planner(&self) -> Option<i64> {
        // SAFETY: the call is in progress. A call from a query has an expression, and only the
        // planner can call a function that returns `internal`, whose argument is then a node.
        unsafe {
            let site = &*(*self.0).flinfo;
            let is_request = site.fn_expr.is_null()
                && pg_sys::get_func_rettype(site.fn_oid) == pg_sys::INTERNALOID;
            let request = || (*(*self.0).args.as_ptr()).value.cast_mut_ptr();
            is_request.then(|| answer(request()).map_or(0, |node| node as i64))
        }
    }
}

/// Rewrites a generator's call for `COPY`. For a function that reads a key's time or gives a
/// bound, it marks the query for the hooks.
#[cold]
unsafe fn answer(request: *mut pg_sys::Node) -> Option<*mut pg_sys::Node> {
    let request = nodes::cast::<pg_sys::SupportRequestSimplify>(request)?;
    let call = &*request.fcall;
    // `uuid_v7(at)` is volatile too, but serves as a bound.
    let is_generator = pg_sys::func_volatile(call.funcid) as u8 == pg_sys::PROVOLATILE_VOLATILE
        && (call.funcresulttype != pg_sys::UUIDOID || call.args.is_null());
    match request.root.as_mut() {
        None if is_generator => return copy::batchable(call),
        Some(root) if !is_generator && is_being_simplified(root) => {
            // A plan depends on the function even where a rewrite takes every call out.
            pg_sys::record_plan_function_dependency(root, call.funcid);
        }
        _ => {}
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
#[inline(always)]
unsafe fn is_marked(root: *mut PlannerInfo) -> bool {
    (*root).glob.as_ref().is_some_and(|planning| !planning.invalItems.is_null())
        || made_bounds::any()
}

unsafe extern "C-unwind" fn table_is_read(
    root: *mut PlannerInfo,
    table: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    if let Some(next) = NEXT_INFO_HOOK.get() {
        next(root, table, has_children, rel);
    }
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

/// The tables, subqueries and functions in `FROM` that the planner has read up on so far.
unsafe fn entries_read<'p>(
    root: *mut PlannerInfo,
) -> impl Iterator<Item = (*mut RelOptInfo, &'p RangeTblEntry)> {
    (1..(*root).simple_rel_array_size as usize).filter_map(move |number| {
        let rel = *(*root).simple_rel_array.add(number);
        (!rel.is_null()).then(|| (rel, &**(*root).simple_rte_array.add(number)))
    })
}

fn is_table(entry: &RangeTblEntry) -> bool {
    entry.rtekind == pg_sys::RTEKind::RTE_RELATION
}

unsafe fn rewrite(root: *mut PlannerInfo, table: table::Table) {
    // Citus sends a query's text to its workers, which each rewrite it for their own shards.
    if !settings::time_bounds() || (*(*root).parse).jointree.is_null() || citus::manages(table.oid)
    {
        return;
    }
    if table.is_named_by_query() {
        conditions::bound_in_query(root, &table);
        order::sort_by_key(root, &table);
    } else {
        conditions::bound_in_union(root, &table);
    }
}

unsafe extern "C-unwind" fn paths_are_made(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    index: Index,
    entry: *mut RangeTblEntry,
) {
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

unsafe extern "C-unwind" fn stage_ends(
    root: *mut PlannerInfo,
    stage: pg_sys::UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut std::ffi::c_void,
) {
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
