//! Finding given tables among another table's partitions and child tables.
#![allow(unsafe_code)]

use std::collections::HashSet;

use pgrx::pg_sys::Oid;

use crate::postgres::catalog::Lookup;
use crate::postgres::internals::{pg_inherits, table_and_descendants};

/// Up to this many tables are followed upwards. Listing all below a table costs a catalog look-up
/// for each partition, which on 1,000 of them takes longer than all the rest of planning.
const FEW: usize = 100;

/// Whether one of `tables` is `top`, or lies below it.
pub fn includes_any(top: Oid, tables: &HashSet<Oid>) -> bool {
    if tables.len() > FEW {
        return table_and_descendants(top).iter().any(|table| tables.contains(table));
    }
    let (mut seen, mut pending) = (tables.clone(), Vec::from_iter(tables.iter().copied()));
    while let Some(table) = pending.pop() {
        if table == top {
            return true;
        }
        pending.extend(parents(table).into_iter().filter(|parent| seen.insert(*parent)));
    }
    false
}

pub fn parents(table: Oid) -> Vec<Oid> {
    Lookup::by_oid(pg_inherits::TABLE, pg_inherits::BY_CHILD, table)
        // SAFETY: the column is an OID.
        .all(|row| unsafe { row.get(pg_inherits::INHPARENT) })
}
