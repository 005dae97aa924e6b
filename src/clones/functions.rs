//! The SQL functions that list and claim inherited node numbers.

use idgen_core::{Layout, Node};
use idgen_macros::{sql, sql_row};
use pgrx::pg_sys::Oid;

use super::report::Caller;
use crate::clones;
use crate::error::{Failure, Result};
use crate::postgres::{self, SetOf};

/// Declares that this server is now the only one to generate under the node numbers that it
/// inherited.
#[sql]
fn snowflake_claim() -> Result<()> {
    if !postgres::owns_database() {
        return Err(Failure::NotOwner("snowflake_claim()").into());
    }
    postgres::require_writable(c"snowflake_claim()");
    clones::claim()
}

#[sql_row]
struct InheritedNode {
    dc: i32,
    worker: i32,
    drawn: bool,
    refused: bool,
}

/// The unclaimed nodes that another server generated under, and whether this one has since or was
/// refused.
#[sql(private, parallel_restricted)]
fn inherited_nodes() -> Result<SetOf<InheritedNode>> {
    let rows = clones::inherited()?.into_iter().map(|it| InheritedNode {
        dc: it.node.dc as i32,
        worker: it.node.worker as i32,
        drawn: it.was_generated,
        refused: it.was_refused,
    });
    Ok(SetOf(rows.collect()))
}

#[sql_row]
struct Finding {
    is_error: bool,
    problem: String,
    hint: String,
}

/// Why a node is not this server's own, and the remedy for calls that get it in these ways; no row
/// if a call would take it over.
#[sql(private, strict)]
fn inheritance(
    dc: i32,
    worker: i32,
    layout: Layout,
    names_pair: bool,
    uses_settings: bool,
    role: Oid,
) -> Result<SetOf<Finding>> {
    let node = Node { dc: dc.into(), worker: worker.into() };
    let finding = clones::finding(&layout, node, Caller { names_pair, uses_settings, role })?;
    let row = |clones::Finding { is_error, problem, hint }| Finding { is_error, problem, hint };
    Ok(SetOf(finding.map(row).into_iter().collect()))
}

/// Fills the new node_history from what 0.2.0 recorded. A script calls this once, and drops it.
#[sql(private)]
fn import_owner_list() -> Result<()> {
    super::store::import_owner_list()
}
