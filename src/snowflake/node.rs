//! Which node `snowflake_next` generates under: the server's, or the one that the call names.

use std::ffi::CStr;

use idgen_core::{Field, Layout, Node};
use idgen_macros::{sql, sql_row};

use crate::citus;
use crate::clones::identity;
use crate::error::{Failure, Result};
use crate::postgres::Optional;
use crate::postgres::origin::Origin;
use crate::postgres::settings::{self, UNSET, WorkerFrom};

const WORKER_FROM: &CStr = c"pg_idgen.worker_from";

/// Where a node number came from.
#[derive(Clone, Copy)]
pub enum Source {
    Settings,
    Hostname,
    Citus,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Settings => "settings",
            Self::Hostname => "hostname",
            Self::Citus => "citus",
        }
    }
}

#[sql_row]
struct NodeAndSource {
    dc: i32,
    worker: i32,
    source: &'static str,
}

/// The node that `snowflake_next` would take from this server, and where that number comes from.
#[sql(stable, strict, parallel_restricted)]
fn snowflake_node(layout: Optional<Layout>) -> Result<NodeAndSource> {
    let (Node { dc, worker }, source) = of_server(&layout.or_twitter())?;
    Ok(NodeAndSource { dc: dc as i32, worker: worker as i32, source: source.name() })
}

#[sql_row]
struct NodeRow {
    dc: i32,
    worker: i32,
}

/// The node that `snowflake_next(layout)` would use, or its error, without generating an ID.
#[sql(private, stable, strict, parallel_safe)]
fn node_from_settings(layout: Layout) -> Result<NodeRow> {
    let (Node { dc, worker }, _) = of_server(&layout)?;
    Ok(NodeRow { dc: dc as i32, worker: worker as i32 })
}

/// This server's node, checked against the layout.
pub fn of_server(layout: &Layout) -> Result<(Node, Source)> {
    let [dc, worker] = settings::node().map(|number| (number != UNSET).then_some(number.into()));
    let (worker, source) = match (worker, settings::worker_from()) {
        (None, WorkerFrom::Hostname) => (Some(number_of_host()?), Source::Hostname),
        _ => (worker, Source::Settings),
    };
    if (dc, worker) == (None, None)
        && let Some(group) = citus::group()?
    {
        return Ok((of_citus_group(layout, group)?, Source::Citus));
    }

    // A number that the layout has no field for is refused, not dropped: it may be all that tells
    // two servers apart.
    let value = |field, number: Option<i64>| match number {
        None if layout.bits(field) > 0 => Err(Failure::UnsetNode(field)),
        _ => Ok(number.unwrap_or(0)),
    };
    let node = Node { dc: value(Field::Dc, dc)?, worker: value(Field::Worker, worker)? };
    let max = layout.max(Field::Worker);
    if matches!(source, Source::Hostname) && node.worker > max {
        return Err(Failure::HostNumberTooLarge { host: identity::host_name(), max }.into());
    }
    layout.node_bits(node).map_err(Failure::NodeSetting)?;
    let number = layout.node_number(node);
    match source {
        Source::Hostname => citus::allow_number(WORKER_FROM, number)?,
        _ => citus::allow_setting(telling_setting(layout), number)?,
    }
    Ok((node, source))
}

/// The setting that tells servers apart. They may share a dc, unless the layout has no worker.
fn telling_setting(layout: &Layout) -> &'static CStr {
    if layout.bits(Field::Worker) > 0 { c"pg_idgen.worker" } else { c"pg_idgen.dc" }
}

/// Whether the server as a whole has been given a number, and not just a role or a connection.
fn is_numbered(layout: &Layout) -> bool {
    match of_server(layout) {
        Ok((_, Source::Settings)) => Origin::of(telling_setting(layout)) == Origin::Server,
        Ok((_, Source::Hostname)) => Origin::of(WORKER_FROM) != Origin::Connection,
        _ => false,
    }
}

/// The node that a call names, unless another Citus node would generate under it for the same
/// table.
pub fn of_pair(layout: &Layout, pair: [i32; 2]) -> Result<Node> {
    citus::allow_constant_pair()?;
    let node = Node { dc: pair[0].into(), worker: pair[1].into() };
    let number = layout.node_number(node);
    // Either all nodes have numbers from their settings, or all generate under their group ids.
    if citus::is_other_group(number) && !is_numbered(layout) && citus::writes_default_without_node()
    {
        return Err(Failure::PairOfCitusGroup(number).into());
    }
    Ok(node)
}

/// The number that ends the first label of the host's name.
fn number_of_host() -> Result<i64> {
    let host = identity::host_name();
    let label = host.split('.').next().unwrap_or_default();
    let digits = &label[label.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    if digits.is_empty() {
        return Err(Failure::NoHostNumber(host).into());
    }
    // Digits fail to parse only if they are too large for any layout.
    Ok(digits.parse().unwrap_or(i64::MAX))
}

fn of_citus_group(layout: &Layout, group: i32) -> Result<Node> {
    let (group, worker_bits) = (i64::from(group), layout.bits(Field::Worker));
    let last = Node { dc: layout.max(Field::Dc), worker: layout.max(Field::Worker) };
    let max = layout.node_number(last);
    if !(0..=max).contains(&group) {
        return Err(Failure::CitusGroupTooLarge { group, max }.into());
    }
    Ok(Node { dc: group >> worker_bits, worker: group & last.worker })
}
