//! A table that the planner is reading up on, and what it makes of a key's time by itself.
#![allow(unsafe_code)]

use pgrx::pg_sys::{self, IndexOptInfo, Node, Oid, RelOptInfo};

use super::hierarchy;
use super::time_call::TimeCall;
use crate::postgres::catalog::Lookup;
use crate::postgres::internals::pg_depend;
use crate::postgres::tree::{self, members};

/// `rel` is the planner's valid entry for the table.
pub struct Table {
    oid: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
}

/// What use a table has for a call as the query wrote it.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnUse {
    None,
    /// An index or a partition key has the function in it, or a constraint may have.
    Possible,
    /// An index starts with this very call, and so serves it as well as the key's could.
    Index,
}

impl Table {
    /// # Safety
    ///
    /// `rel` is valid for as long as the result is used.
    pub unsafe fn new(oid: Oid, has_children: bool, rel: *mut RelOptInfo) -> Self {
        Self { oid, has_children, rel }
    }

    pub fn oid(&self) -> Oid {
        self.oid
    }

    /// The table's number within the query.
    pub fn number(&self) -> pg_sys::Index {
        // SAFETY: `rel` is valid.
        unsafe { (*self.rel).relid }
    }

    /// False for a partition or a member of a `UNION ALL`, which gets its parent's conditions.
    pub fn is_named_by_query(&self) -> bool {
        // SAFETY: `rel` is valid.
        unsafe { (*self.rel).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL }
    }

    /// Whether an index has this column, or the tables below this one may have such an index.
    ///
    /// # Safety
    ///
    /// `key` is a valid expression.
    pub unsafe fn can_find(&self, key: *mut Node) -> bool {
        // SAFETY: `key` is valid. `indexlist` holds `IndexOptInfo`, each with at least
        // `nkeycolumns` entries in `indexkeys`.
        unsafe {
            let column = tree::column(key).map(|column| i32::from(column.varattno));
            let has_column = |index: &*mut IndexOptInfo| {
                let index = &**index;
                (0..index.nkeycolumns as usize)
                    .any(|place| Some(*index.indexkeys.add(place)) == column)
            };
            self.has_children || members((*self.rel).indexlist).iter().any(has_column)
        }
    }

    fn kind(&self) -> u8 {
        // SAFETY: called within a transaction.
        unsafe { pg_sys::get_rel_relkind(self.oid) as u8 }
    }

    pub fn use_for(&self, call: &TimeCall) -> OwnUse {
        // SAFETY: `rel` is valid, and its `indexlist` holds `IndexOptInfo`.
        let indexes =
            unsafe { members::<IndexOptInfo>((*self.rel).indexlist).iter().map(|index| &**index) };
        let mut computed =
            indexes.filter(|index| !(index.indexprs.is_null() && index.indpred.is_null()));
        if !self.has_children {
            // SAFETY: the index is from that list.
            if computed.clone().any(|index| unsafe { starts_with(index, call) }) {
                return OwnUse::Index;
            }
            if computed.next().is_none() {
                return OwnUse::None;
            }
        } else if self.kind() != pg_sys::RELKIND_PARTITIONED_TABLE {
            // Plain inheritance tells its children apart by their CHECK constraints.
            return OwnUse::Possible;
        }
        if self.depends_on(call.function()) { OwnUse::Possible } else { OwnUse::None }
    }

    /// Whether an index or partition key of this table, or of one below it, calls the function.
    fn depends_on(&self, function: Oid) -> bool {
        let relations = Lookup::dependents_of_function(function).all(|row| {
            // SAFETY: `classid` and `objid` are OIDs, and `objsubid` is an integer.
            unsafe {
                let is_relation = row.get::<Oid>(pg_depend::CLASSID)? == pg_sys::RelationRelationId;
                let is_whole = row.get::<i32>(pg_depend::OBJSUBID) == Some(0);
                row.get::<Oid>(pg_depend::OBJID).filter(|_| is_relation && is_whole)
            }
        });
        let table_of = |relation| {
            // SAFETY: called within a transaction. Neither fails if the relation was dropped.
            let (indexed, is_partition) = unsafe {
                (pg_sys::IndexGetRelation(relation, true), pg_sys::get_rel_relispartition(relation))
            };
            match indexed {
                pg_sys::InvalidOid => Some(relation),
                // The index that this one is a partition of is in the list too, and stands for it.
                _ if is_partition && indexed != self.oid => None,
                _ => Some(indexed),
            }
        };
        hierarchy::includes_any(self.oid, &relations.into_iter().filter_map(table_of).collect())
    }
}

/// # Safety
///
/// `index` is valid.
unsafe fn starts_with(index: &IndexOptInfo, call: &TimeCall) -> bool {
    // SAFETY: an index has at least one column, and `indexprs` is a list of expressions.
    unsafe {
        let is_whole_btree = index.relam == pg_sys::BTREE_AM_OID && index.indpred.is_null();
        is_whole_btree && *index.indexkeys == 0 && call.is(members::<Node>(index.indexprs)[0])
    }
}
