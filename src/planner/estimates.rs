//! The number of rows of a table or a join whose conditions are kept beside their bounds.
//!
//! The planner takes the two for independent, and so expects far too few rows. Each must keep its
//! own selectivity, by which the indexes are compared. So the total is put right afterwards.
#![allow(unsafe_code)]

use pgrx::pg_sys::{self, Node, Path, PlannerInfo, RangeTblEntry, RelOptInfo, RestrictInfo};

use super::conditions::{arguments_of, is_join_bound, is_kept};
use crate::postgres::tree::{self, members};

/// The size of a join goes by each condition's remembered selectivity. A scan that takes values
/// from the other table works out its own, so an index still gains by the bounds.
///
/// # Safety
///
/// `rel` is valid.
pub unsafe fn correct_joins(rel: *mut RelOptInfo) {
    // SAFETY: `joininfo` holds `RestrictInfo`, each with a valid clause.
    unsafe {
        for &restriction in members::<RestrictInfo>((*rel).joininfo) {
            if is_join_bound((*restriction).clause.cast()) {
                ((*restriction).norm_selec, (*restriction).outer_selec) = (1.0, 1.0);
            }
        }
    }
}

/// # Safety
///
/// Both pointers are valid, and `rel` is a table of `root`.
pub unsafe fn correct_table(root: *mut PlannerInfo, rel: *mut RelOptInfo, entry: &RangeTblEntry) {
    // SAFETY: `baserestrictinfo` holds `RestrictInfo`.
    let restrictions = unsafe { members::<RestrictInfo>((*rel).baserestrictinfo) };
    // SAFETY: it is given only members of that list, each with a valid clause.
    let has_kept =
        |restriction: &*mut RestrictInfo| unsafe { has_kept((**restriction).clause.cast()) };
    // SAFETY: `rel` is valid.
    if !restrictions.iter().any(has_kept) || unsafe { pg_sys::is_dummy_rel(rel) } {
        return;
    }
    // A path that takes values from another table has an estimate of its own.
    // SAFETY: both lists hold `Path`.
    let all_paths =
        unsafe { [(*rel).pathlist, (*rel).partial_pathlist].map(|list| members::<Path>(list)) };
    // SAFETY: the path is from those lists.
    let mut paths = all_paths
        .iter()
        .flat_map(|it| it.iter())
        .filter(|it| unsafe { (***it).param_info }.is_null());

    // SAFETY: `root`, `rel` and its paths are valid, and `others` is a list of its restrictions.
    unsafe {
        if entry.inh {
            // The children have been corrected, and a path over all of them has their sum.
            if let Some(&whole) = paths.find(|path| (***path).parallel_workers == 0) {
                (*rel).rows = (*whole).rows;
            }
        } else if entry.rtekind == pg_sys::RTEKind::RTE_RELATION && (*rel).fdwroutine.is_null() {
            let others = tree::list_of(restrictions.iter().copied().filter(|it| !has_kept(it)));
            let (join, none) = (pg_sys::JoinType::JOIN_INNER, std::ptr::null_mut());
            let share = pg_sys::clauselist_selectivity(root, others, 0, join, none);
            let rows = pg_sys::clamp_row_est((*rel).tuples * share);
            for &path in paths {
                (*path).rows = pg_sys::clamp_row_est((*path).rows * rows / (*rel).rows);
            }
            (*rel).rows = rows;
        }
    }
}

/// A union's condition is an `AND` of the kept one and its bounds.
///
/// # Safety
///
/// `condition` is a valid expression.
unsafe fn has_kept(condition: *mut Node) -> bool {
    // SAFETY: the condition is valid, and so are its parts.
    unsafe {
        let parts = arguments_of(condition, pg_sys::BoolExprType::AND_EXPR).unwrap_or_default();
        is_kept(condition) || parts.iter().any(|part| is_kept(*part))
    }
}
