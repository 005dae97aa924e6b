//! UUIDs from the clock and from chance.

use idgen_core::uuid::{self, Domain, Uuid};
use idgen_macros::sql;

use super::mac;
use crate::error::Result;
use crate::postgres::{self, Backend, Text, Timestamp};
use crate::random;

/// A version 1 UUID: time and node.
#[sql(strict, parallel_safe)]
#[inline(always)]
fn uuid_v1() -> Result<Uuid> {
    uuid::v1(postgres::state()?, &Backend::Generating, mac::configured()?)
}

/// A version 2 (DCE Security) UUID for a person, group or org.
#[sql(strict, parallel_safe)]
fn uuid_v2(domain: Text, local_id: i64) -> Result<Uuid> {
    let domain = Domain::from_text(domain.for_parser())?;
    uuid::v2(postgres::state()?, &Backend::Generating, domain, local_id)
}

/// A version 4 UUID: random.
#[sql(strict, parallel_safe)]
#[inline(always)]
fn uuid_v4() -> Uuid {
    uuid::v4(random::u128())
}

/// A version 6 UUID: time and node, rising across all connections.
#[sql(strict, parallel_safe)]
#[inline(always)]
fn uuid_v6() -> Result<Uuid> {
    uuid::v6(postgres::state()?, &Backend::Generating, mac::configured()?)
}

/// A version 7 UUID: time and random bits, rising across all connections.
#[sql(strict, parallel_safe)]
#[inline(always)]
pub fn uuid_v7() -> Result<Uuid> {
    uuid::v7(postgres::state()?, &Backend::Generating, random::u64())
}

/// A version 7 UUID of the given millisecond, for backfills.
#[sql(name = "uuid_v7", strict, parallel_safe)]
fn uuid_v7_at(at: Timestamp) -> Result<Uuid> {
    Ok(uuid::v7_at(at.into(), random::u64())?)
}

/// A version 1 UUID of the given microsecond, with a random node, for backfills.
#[sql(name = "uuid_v1", strict, parallel_safe)]
fn uuid_v1_at(at: Timestamp) -> Result<Uuid> {
    Ok(uuid::v1_at(at.into(), random::u64())?)
}

/// A version 6 UUID of the given microsecond, with a random node, for backfills.
#[sql(name = "uuid_v6", strict, parallel_safe)]
fn uuid_v6_at(at: Timestamp) -> Result<Uuid> {
    Ok(uuid::v6_at(at.into(), random::u64())?)
}
