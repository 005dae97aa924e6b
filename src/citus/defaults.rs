//! Finding the Citus tables whose default is `snowflake_next()`, with no dc and worker.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use pgrx::PgRelation;
use pgrx::pg_sys::{self, AttrNumber, FuncExpr, Node, Oid};

use super::membership;
use crate::postgres::Local;
use crate::postgres::catalog::Lookup;
use crate::postgres::internals::{pg_attrdef, pg_depend};
use crate::postgres::tree::{self, cast, default_of};

const WITHOUT_NODE: &[u8] = b"pg_idgen_snowflake_next_from_settings";

/// Whether this transaction writes a Citus table whose default leaves its node to the server.
pub fn writes_default_without_node() -> bool {
    // Asking for the written tables slows every later call. A database that has no such default at
    // all is spared that.
    static IS_IN_USE: Local<Cell<(u64, bool)>> = Local::new(Cell::new((0, false)));
    let changes = membership::changes();
    if IS_IN_USE.get().0 != changes {
        IS_IN_USE.set((changes, is_any_default_without_node()));
    }
    IS_IN_USE.get().1
        && membership::current().is_some_and(|it| it.written_tables().any(has_default_without_node))
}

fn is_any_default_without_node() -> bool {
    let holders = [pg_attrdef::TABLE, pg_sys::TypeRelationId];
    let functions = Lookup::functions_named(c"snowflake_next")
        // SAFETY: the column is an OID.
        .all(|row| unsafe { row.get::<Oid>(pg_sys::Anum_pg_proc_oid) });
    functions
        .into_iter()
        .filter(|function| tree::symbol(*function) == WITHOUT_NODE)
        .flat_map(|function| {
            // SAFETY: the column is an OID.
            Lookup::dependents_of_function(function)
                .all(|row| unsafe { row.get(pg_depend::CLASSID) })
        })
        .any(|catalog| holders.contains(&catalog))
}

fn has_default_without_node(table: Oid) -> bool {
    // SAFETY: called within a transaction. The table stays locked while its columns are read.
    unsafe {
        let table = PgRelation::with_lock(table, pg_sys::AccessShareLock as pg_sys::LOCKMODE);
        (1..=table.tuple_desc().len() as AttrNumber)
            .filter_map(|column| default_of(&table, column))
            .any(|default| generates_without_node(default, null_mut()))
    }
}

/// Looks for the call anywhere in an expression, as in `snowflake_next()::text`.
///
/// # Safety
///
/// `expression` is valid or null.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn generates_without_node(
    expression: *mut Node,
    unused: *mut c_void,
) -> bool {
    // SAFETY: both take null, and the walker passes on only parts of the expression.
    unsafe {
        cast::<FuncExpr>(expression).is_some_and(|call| tree::symbol(call.funcid) == WITHOUT_NODE)
            || pg_sys::expression_tree_walker(expression, Some(generates_without_node), unused)
    }
}
