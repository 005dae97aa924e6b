//! `ORDER BY` a key's time, as `ORDER BY` the key.
//!
//! The key's order is the time's with its ties broken. That is as good an answer only where nothing
//! else breaks those ties, and nothing looks at them.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use pgrx::pg_sys::{self, Node, PlannerInfo, Query, SortGroupClause, TargetEntry};

use super::privileges::may_call;
use super::table::{OwnUse, Table};
use super::time_call::{Kind, TimeCall};
use crate::postgres::tree::{self, cast, members};

/// # Safety
///
/// `root` is valid, has a join tree, and is reading up on `table`.
pub unsafe fn sort_by_key(root: *mut PlannerInfo, table: &Table) {
    // SAFETY: by the caller's promise.
    let query = unsafe { &*(*root).parse };
    if !only_sorts(query) {
        return;
    }
    // SAFETY: it is given only the query's own sorts, which each name one of its columns.
    let expression =
        |sort| unsafe { pg_sys::get_sortgroupclause_expr(sort, (*root).processed_tlist) };
    // SAFETY: `sortClause` holds `SortGroupClause`.
    let sorts = unsafe { members::<SortGroupClause>(query.sortClause) };
    for (place, &sort) in sorts.iter().enumerate() {
        // SAFETY: a column's expression is valid while the planner runs.
        let Some(call) = (unsafe { TimeCall::of(expression(sort), table.number()) }) else {
            continue;
        };
        // SAFETY: a `TimeCall`'s key is valid.
        let key_type = unsafe { pg_sys::exprType(call.key()) };
        // SAFETY: the sort is from that list.
        let Some(is_rising) = (unsafe { direction(sort, pg_sys::TIMESTAMPTZOID) }) else {
            continue;
        };
        let ties_go_by_key = sorts.get(place + 1).is_none_or(|&next| {
            // SAFETY: so is the next one, and both expressions are valid.
            unsafe {
                pg_sys::equal(expression(next).cast(), call.key().cast())
                    && direction(next, key_type) == Some(is_rising)
            }
        });
        if ties_go_by_key
            // SAFETY: the query has a join tree, whose conditions the planner has made a list.
            && unsafe { each_key_has_a_time(query, &call) }
            && table.use_for(&call) == OwnUse::None
            // SAFETY: `root` is valid.
            && unsafe { may_call(root, call.function()) }
        {
            // SAFETY: the type cache never frees an entry. The sorts are valid, and
            // `get_sortgroupclause_tle` gives a column or raises an error.
            unsafe {
                let operators = &*operators_of(key_type);
                let column = pg_sys::get_sortgroupclause_tle(sort, (*root).processed_tlist);
                let uses =
                    sorts.iter().filter(|it| (***it).tleSortGroupRef == (*sort).tleSortGroupRef);
                if (*column).resjunk && uses.count() == 1 {
                    // Nothing else needs the time, so it is not even computed.
                    (*column).expr = call.key().cast();
                } else {
                    (*sort).tleSortGroupRef = add_sort_column(root, call.key());
                }
                (*sort).sortop = if is_rising { operators.lt_opr } else { operators.gt_opr };
                (*sort).eqop = operators.eq_opr;
            }
        }
    }
}

fn only_sorts(query: &Query) -> bool {
    let lists = [query.distinctClause, query.groupClause, query.groupingSets];
    query.commandType == pg_sys::CmdType::CMD_SELECT
        && lists.iter().all(|list| list.is_null())
        && query.setOperations.is_null()
        && !(query.hasAggs || query.hasWindowFuncs || query.hasTargetSRFs)
        && query.limitOption != pg_sys::LimitOption::LIMIT_OPTION_WITH_TIES
}

fn operators_of(ty: pg_sys::Oid) -> *mut pg_sys::TypeCacheEntry {
    let wanted = pg_sys::TYPECACHE_LT_OPR | pg_sys::TYPECACHE_GT_OPR | pg_sys::TYPECACHE_EQ_OPR;
    // SAFETY: called within a transaction.
    unsafe { pg_sys::lookup_type_cache(ty, wanted as i32) }
}

/// Whether the sort rises, or `None` if it has an order of its own.
///
/// # Safety
///
/// `sort` is valid.
unsafe fn direction(sort: *mut SortGroupClause, ty: pg_sys::Oid) -> Option<bool> {
    // SAFETY: `sort` is valid, and the type cache gives an entry or raises an error.
    let (operators, used) = unsafe { (&*operators_of(ty), (*sort).sortop) };
    (used == operators.lt_opr || used == operators.gt_opr).then_some(used == operators.lt_opr)
}

/// A time that is NULL sorts first or last, wherever its key lies. A UUID of another version has
/// such a time, unless the `WHERE` clause keeps it out.
///
/// # Safety
///
/// `query` is valid, and has a join tree whose `quals` is a list or null.
unsafe fn each_key_has_a_time(query: &Query, call: &TimeCall) -> bool {
    // SAFETY: `quals` lists valid conditions, whose tags are checked. The call's layout is valid.
    unsafe {
        let keeps_out_nulls = |condition: &*mut Node| {
            cast::<pg_sys::NullTest>(*condition).is_some_and(|test| {
                test.nulltesttype == pg_sys::NullTestType::IS_NOT_NULL && call.is(test.arg.cast())
            })
        };
        match call.kind() {
            Kind::Snowflake => call.layout().is_none_or(|it| cast::<pg_sys::Const>(it).is_some()),
            Kind::Uuid => members((*query.jointree).quals.cast()).iter().any(keeps_out_nulls),
        }
    }
}

/// Adds a hidden column to the query's result, and gives the number by which a sort can name it.
///
/// # Safety
///
/// Both pointers are valid.
unsafe fn add_sort_column(root: *mut PlannerInfo, key: *mut Node) -> pg_sys::Index {
    // SAFETY: `processed_tlist` holds `TargetEntry`, and `columns` is not read once it has grown.
    unsafe {
        let columns = members::<TargetEntry>((*root).processed_tlist);
        let label = columns.iter().map(|column| (**column).ressortgroupref).max().unwrap_or(0) + 1;
        let place = columns.len() as i16 + 1;
        let column = pg_sys::makeTargetEntry(tree::duplicate(key).cast(), place, null_mut(), true);
        (*column).ressortgroupref = label;
        (*root).processed_tlist = pg_sys::lappend((*root).processed_tlist, column.cast());
        label
    }
}
