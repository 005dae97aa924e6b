//! Which node this server is, and which nodes it inherited from another.

use idgen_core::{Layout, Node};
use idgen_macros::{sql, sql_row};

use crate::error::{Failure, Result};
use crate::server::{self, Optional, SetOf, identity, mark};
use crate::{copies, node};

#[sql_row]
struct NodeAndSource {
    dc: i32,
    worker: i32,
    source: &'static str,
}

/// The node that `snowflake_next` would take from this server, and where that number comes from.
#[sql(stable, strict, parallel_restricted)]
fn snowflake_node(layout: Optional<Layout>) -> Result<NodeAndSource> {
    let (Node { dc, worker }, source) = node::of_server(&layout.or_twitter())?;
    Ok(NodeAndSource { dc: dc as i32, worker: worker as i32, source: source.name() })
}

#[sql_row]
struct NodeRow {
    dc: i32,
    worker: i32,
}

/// The node that `snowflake_next(layout)` would use, or its error, without drawing an ID.
#[sql(private, stable, strict, parallel_safe)]
fn node_from_settings(layout: Layout) -> Result<NodeRow> {
    let (Node { dc, worker }, _) = node::of_server(&layout)?;
    Ok(NodeRow { dc: dc as i32, worker: worker as i32 })
}

/// Declares that this server is now the only one to draw under the node numbers that it inherited.
#[sql]
fn snowflake_claim() -> Result<()> {
    if !server::owns_database() {
        return Err(Failure::NotOwner("snowflake_claim()").into());
    }
    server::require_writable(c"snowflake_claim()");
    copies::claim()
}

#[sql_row]
struct InheritedNode {
    dc: Option<i32>,
    worker: Option<i32>,
    drawn: bool,
    refused: bool,
}

/// The unclaimed nodes that another server drew under, and whether this one has since or was
/// refused; a NULL node stands for all that found the roster full.
#[sql(private, parallel_restricted)]
fn inherited_nodes() -> Result<SetOf<InheritedNode>> {
    let roster = mark::peek_roster()?;
    let rows = roster.inherited(identity::current()?).map(|it| {
        let (dc, worker) = it.node.map(|node| (node.dc as i32, node.worker as i32)).unzip();
        InheritedNode { dc, worker, drawn: it.was_drawn, refused: it.was_refused }
    });
    Ok(SetOf(rows.collect()))
}
