//! What keeps the nodes of a Citus cluster from generating under one number.
//!
//! Each Citus node has a group id of its own, which it shares with its standbys. That of the
//! coordinator is 0. This file has the rules. `membership` reads Citus's catalogs, `task` recognises
//! what another Citus node has sent, and `defaults` looks at the tables that are being written.

mod defaults;
mod membership;
mod task;

use std::ffi::CStr;

use pgrx::pg_sys::Oid;

pub use self::defaults::writes_default_without_node;
use crate::error::{Failure, Result};
use crate::postgres::origin::Origin;

/// This node's group id, if the database has Citus.
pub fn group() -> Result<Option<i32>> {
    match membership::current() {
        Some(member) if member.lacks_metadata() => Err(Failure::CitusNodeWithoutMetadata.into()),
        member => Ok(member.map(|member| member.group)),
    }
}

/// Whether Citus runs the queries on this table.
pub fn manages(table: Oid) -> bool {
    membership::current().is_some_and(|member| member.tables().contains(&table))
}

/// Refuses a constant pair where other nodes of the cluster would generate under it too. That
/// leaves it to the coordinator, and to a worker's own tables.
pub fn allow_constant_pair() -> Result<()> {
    if membership::current().is_some_and(|member| member.generates_for_cluster()) {
        return Err(Failure::ConstantPairOnCitus.into());
    }
    Ok(())
}

/// Refuses a node number from `setting` where another node would generate under it too. The number
/// counts as group ids do.
pub fn allow_setting(setting: &'static CStr, number: i64) -> Result<()> {
    let Some(member) = membership::current() else { return Ok(()) };
    // Citus carries ALTER DATABASE and ALTER ROLE to all nodes, and on request SET LOCAL. Such a
    // setting is no better than a constant.
    if Origin::of(setting) != Origin::Server && member.generates_for_cluster() {
        return Err(Failure::SharedSettingOnCitus(setting).into());
    }
    allow_number(setting, number)
}

/// Refuses another node's group id where only a role or a connection has `setting`. Those that
/// lack it still generate under their group ids.
pub fn allow_number(setting: &CStr, number: i64) -> Result<()> {
    if is_other_group(number) && Origin::of(setting) == Origin::Connection {
        return Err(Failure::NumberOfCitusGroup(number).into());
    }
    Ok(())
}

/// Whether this is the group id of another node of the cluster.
pub fn is_other_group(number: i64) -> bool {
    membership::current().is_some_and(|member| {
        member.groups.iter().any(|group| *group != member.group && i64::from(*group) == number)
    })
}

/// Refuses to generate for an `ALTER TABLE` that runs on each replica of a shard, since the
/// replicas would get different IDs. For an `INSERT`, Citus generates once and sends all replicas
/// the result.
pub fn allow_statement() -> Result<()> {
    if let Some(member) = membership::current()
        && let Some(shard) = task::shard_being_altered()
        && member.has_replicas(shard)
    {
        return Err(Failure::CitusReplicasWouldDiffer(shard).into());
    }
    Ok(())
}
