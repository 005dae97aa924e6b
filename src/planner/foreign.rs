//! Bounds that a foreign server might be asked to compute.
//!
//! Where its `extensions` option names us, postgres_fdw sends our immutable functions along with a
//! condition. The other server may have a release that lacks the private ones, or may hide them.
#![allow(unsafe_code)]

use std::collections::HashSet;

use pgrx::pg_sys::{self, Node, Oid, PlannerInfo, RTEKind, RangeTblEntry};

use super::hierarchy;
use crate::postgres::catalog::Lookup;
use crate::postgres::tree;

/// # Safety
///
/// `root` is valid and is reading up on its tables. `bound` is a valid expression of its query.
pub unsafe fn may_send_our_function(root: *mut PlannerInfo, bound: *mut Node) -> bool {
    // A constant calls nothing, and what depends on `now()` or the time zone is never sent.
    // SAFETY: `bound` is valid.
    if unsafe { tree::constant_of(bound).is_some() || pg_sys::contain_mutable_functions(bound) } {
        return false;
    }
    // SAFETY: the set holds numbers of the query's range table, and `simple_rte_array` has an entry
    // for each of those.
    unsafe {
        let tables = pg_sys::pull_varnos(root, bound);
        let after =
            |number| Some(pg_sys::bms_next_member(tables, number)).filter(|next| *next >= 0);
        std::iter::successors(after(-1), |number| after(*number))
            .any(|number| may_be_foreign(&**(*root).simple_rte_array.add(number as usize)))
    }
}

fn may_be_foreign(entry: &RangeTblEntry) -> bool {
    let is_table = entry.rtekind == RTEKind::RTE_RELATION;
    if !entry.inh {
        return is_table && entry.relkind as u8 == pg_sys::RELKIND_FOREIGN_TABLE;
    }
    let foreign = Lookup::every_row(pg_sys::ForeignTableRelationId)
        // SAFETY: the column is an OID.
        .all(|row| unsafe { row.get::<Oid>(pg_sys::Anum_pg_foreign_table_ftrelid) });
    let foreign: HashSet<Oid> = foreign.into_iter().collect();
    // The members of a union can be any queries at all.
    !foreign.is_empty() && (!is_table || hierarchy::includes_any(entry.relid, &foreign))
}
