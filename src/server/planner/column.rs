//! A table's column, and what the catalog tells of the keys in it.

use std::ffi::CStr;

use idgen_core::{Excerpt, Layout};
use pgrx::PgRelation;
use pgrx::pg_sys::{self, AttrNumber, ForeignKeyCacheInfo, Oid, PlannerInfo};

use super::default::SnowflakeDefault;
use super::nodes::members;
use crate::server::catalog::Lookup;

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
    pub unsafe fn lineage(self) -> impl Iterator<Item = Self> {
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

    unsafe fn sources(self) -> Vec<Self> {
        let (table, mut sources) = (self.open(), Vec::new());
        if (*table.rd_rel).relispartition {
            // pg_inherits starts with `inhrelid oid, inhparent oid`. The bindings lack its OIDs.
            let parent = Lookup::by_oid(Oid::from(2611), 2680, self.table).first(|row| row.get(2));
            let name = pg_sys::get_attname(self.table, self.number, false);
            let inherited =
                parent.map(|table| Self { table, number: pg_sys::get_attnum(table, name) });
            sources.extend(inherited.filter(|column| column.number > 0));
        }
        for key in members::<ForeignKeyCacheInfo>(pg_sys::RelationGetFKeyList(table.as_ptr())) {
            let key = &**key;
            let place = key.conkey[..key.nkeys as usize].iter().position(|it| *it == self.number);
            sources.extend(place.map(|it| Self { table: key.confrelid, number: key.confkey[it] }));
        }
        sources
    }

    unsafe fn open(self) -> PgRelation {
        PgRelation::with_lock(self.table, pg_sys::AccessShareLock as pg_sys::LOCKMODE)
    }

    /// Goes by the first default in the lineage that generates Snowflake IDs.
    pub unsafe fn keys(self, root: *mut PlannerInfo) -> Option<Keys> {
        self.lineage().find_map(|column| {
            if column != self {
                // A new default on that table must end this plan too.
                let tables = &mut (*(*root).glob).relationOids;
                *tables = pg_sys::lappend_oid(*tables, column.table);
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
    unsafe fn recorded_first_timed_key(self, table: &PgRelation) -> i64 {
        let Some(constraints) = (*table.rd_att).constr.as_ref() else { return 0 };
        let checks = (0..constraints.num_check as usize).map(|it| &*constraints.check.add(it));
        let recorded = checks.filter_map(|check| {
            let name = CStr::from_ptr(check.ccname).to_string_lossy();
            let key = name.strip_prefix("no_time_below_")?.split('_').next()?.parse().ok()?;
            let columns = pg_sys::pull_var_clause(pg_sys::stringToNode(check.ccbin).cast(), 0);
            let column = members::<pg_sys::Var>(columns).first()?;
            ((**column).varattno == self.number).then_some(key)
        });
        recorded.max().unwrap_or(0)
    }

    /// `table.column`, for a message.
    pub unsafe fn name(self) -> Excerpt {
        let column = pg_sys::get_attname(self.table, self.number, false);
        let name = pg_sys::quote_qualified_identifier(pg_sys::get_rel_name(self.table), column);
        Excerpt::from(CStr::from_ptr(name).to_bytes())
    }
}
