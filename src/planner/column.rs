//! A table's column, and what the catalog tells of the keys in it.
#![allow(unsafe_code)]

use std::ffi::CStr;

use idgen_core::{Excerpt, Layout};
use pgrx::PgRelation;
use pgrx::pg_sys::{self, AttrNumber, ForeignKeyCacheInfo, Oid, PlannerInfo};

use super::default::SnowflakeDefault;
use crate::postgres::tree::members;

#[derive(Clone, Copy, PartialEq)]
pub struct Column {
    pub table: Oid,
    pub number: AttrNumber,
}

/// What a column's Snowflake IDs are like.
pub struct Keys {
    /// The table whose default generates them.
    pub table: Oid,
    pub layout: Layout,
    /// The lowest key that holds a time. `idgen_private.first_timed_key` is its twin in SQL.
    pub first_timed: i64,
}

impl Column {
    /// This column, and then those whose keys it holds: the same column of a partition's table,
    /// and the columns that it references, at any distance.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        let (mut found, mut next) = (vec![self], 0_usize);
        std::iter::from_fn(move || {
            // Most callers stop at the first column, which spares them this look at the catalog.
            if let Some(last) = next.checked_sub(1).and_then(|last| found.get(last).copied()) {
                for source in last.sources() {
                    found.extend(Some(source).filter(|source| !found.contains(source)));
                }
            }
            next += 1;
            found.get(next - 1).copied()
        })
    }

    fn sources(self) -> Vec<Self> {
        let (table, mut sources) = (self.open(), Vec::new());
        // SAFETY: an open table has its row of `pg_class`.
        if unsafe { (*table.rd_rel).relispartition } {
            let parent = super::hierarchy::parents(self.table).pop();
            // SAFETY: called within a transaction. `get_attname` gives a C string or an error.
            let inherited = unsafe {
                let name = pg_sys::get_attname(self.table, self.number, false);
                parent.map(|table| Self { table, number: pg_sys::get_attnum(table, name) })
            };
            sources.extend(inherited.filter(|column| column.number > 0));
        }
        // SAFETY: the table is open. The list is the cache's own, and the loop reads no catalog,
        // which could free it.
        let keys =
            unsafe { members::<ForeignKeyCacheInfo>(pg_sys::RelationGetFKeyList(table.as_ptr())) };
        for key in keys {
            // SAFETY: the list holds `ForeignKeyCacheInfo`.
            let key = unsafe { &**key };
            let place = key.conkey[..key.nkeys as usize].iter().position(|it| *it == self.number);
            sources.extend(place.map(|it| Self { table: key.confrelid, number: key.confkey[it] }));
        }
        sources
    }

    fn open(self) -> PgRelation {
        // SAFETY: called within a transaction. It takes the lock, and raises an error if the table
        // is gone.
        unsafe { PgRelation::with_lock(self.table, pg_sys::AccessShareLock as pg_sys::LOCKMODE) }
    }

    /// Goes by the first default in the lineage that generates Snowflake IDs.
    ///
    /// # Safety
    ///
    /// `root` is valid.
    pub unsafe fn keys(self, root: *mut PlannerInfo) -> Option<Keys> {
        self.lineage().find_map(|column| {
            if column != self {
                // A new default on that table must end this plan too.
                // SAFETY: `root` is valid, and `relationOids` is a list of OIDs.
                unsafe {
                    let tables = &mut (*(*root).glob).relationOids;
                    *tables = pg_sys::lappend_oid(*tables, column.table);
                }
            }
            let table = column.open();
            let layout = SnowflakeDefault::of(&table, column.number)?.constant_layout();
            let recorded = column.recorded_first_timed_key(&table);
            Some(layout.map(|layout| Keys {
                table: column.table,
                layout,
                first_timed: layout.first_timed_id().max(recorded),
            }))
        })?
    }

    /// The converter records it in the name of a check on the column. 0 if it has not.
    fn recorded_first_timed_key(self, table: &PgRelation) -> i64 {
        // SAFETY: an open table has a descriptor, whose `constr` is valid or null.
        let Some(constraints) = (unsafe { (*table.rd_att).constr.as_ref() }) else { return 0 };
        // SAFETY: `check` has `num_check` entries.
        let checks =
            (0..constraints.num_check as usize).map(|it| unsafe { &*constraints.check.add(it) });
        let recorded = checks.filter_map(|check| {
            // SAFETY: a check's name is a C string.
            let name = unsafe { CStr::from_ptr(check.ccname) }.to_string_lossy();
            let key = name.strip_prefix("no_time_below_")?.split('_').next()?.parse().ok()?;
            // SAFETY: `ccbin` is a stored expression, and with no flags only its `Var`s are listed.
            unsafe {
                let columns = pg_sys::pull_var_clause(pg_sys::stringToNode(check.ccbin).cast(), 0);
                let column = members::<pg_sys::Var>(columns).first()?;
                ((**column).varattno == self.number).then_some(key)
            }
        });
        recorded.max().unwrap_or(0)
    }

    /// `table.column`, for a message.
    pub fn name(self) -> Excerpt {
        // SAFETY: called within a transaction. `get_attname` raises an error if the table is gone,
        // and `quote_qualified_identifier` takes a null qualifier.
        unsafe {
            let column = pg_sys::get_attname(self.table, self.number, false);
            let name = pg_sys::quote_qualified_identifier(pg_sys::get_rel_name(self.table), column);
            Excerpt::from(CStr::from_ptr(name).to_bytes())
        }
    }
}
