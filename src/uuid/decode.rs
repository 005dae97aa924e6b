//! Reading, bounding and converting UUIDs. No result depends on state or settings.

use idgen_core::uuid::{self, Uuid};
use idgen_macros::{sql, sql_row};

use crate::error::Result;
use crate::planner::uuid_bound;
use crate::postgres::{MacAddress, Timestamp};

/// The fields of a UUID; NULL where its version has none.
#[sql_row(name = "uuid_decode")]
struct Decoded {
    version: Option<i32>,
    variant: &'static str,
    generated_at: Option<Timestamp>,
    clock_sequence: Option<i32>,
    node: Option<MacAddress>,
    domain: Option<String>,
    local_id: Option<i64>,
}

/// The fields of any UUID.
#[sql(immutable, strict, parallel_safe)]
fn uuid_decode(id: Uuid) -> Decoded {
    let decoded = uuid::decode(id);
    let (domain, local_id) = decoded.local.unzip();
    Decoded {
        version: decoded.version.map(i32::from),
        variant: decoded.variant,
        generated_at: decoded.time.map(Timestamp::from),
        clock_sequence: decoded.clock_sequence.map(i32::from),
        node: decoded.node.map(MacAddress),
        domain: domain.map(|domain| domain.to_string()),
        local_id: local_id.map(i64::from),
    }
}

/// When a UUID of version 1, 2, 6 or 7 was made, else NULL.
#[sql(immutable, strict, parallel_safe)]
fn uuid_time(id: Uuid) -> Option<Timestamp> {
    uuid::time(id).map(Timestamp::from)
}

/// When a version 7 UUID was made; NULL for any other.
#[sql(immutable, strict, parallel_safe)]
#[inline(always)]
fn uuid_v7_time(id: Uuid) -> Option<Timestamp> {
    uuid::v7_time(id).map(Timestamp::from)
}

/// The largest version 7 UUID of a time.
#[sql(immutable, strict, parallel_safe)]
fn uuid_v7_ceil(at: Timestamp) -> Uuid {
    uuid_bound(uuid::v7_ceil(at.into()))
}

/// The smallest version 7 UUID of a time, as a bound for ranges and partitions.
#[sql(immutable, strict, parallel_safe)]
fn uuid_v7_floor(at: Timestamp) -> Uuid {
    uuid_bound(uuid::v7_floor(at.into()))
}

/// The smallest version 6 UUID of a time, as a bound for ranges and partitions.
#[sql(immutable, strict, parallel_safe)]
fn uuid_v6_floor(at: Timestamp) -> Uuid {
    uuid::v6_floor(at.into())
}

/// The version 6 UUID with the fields of a version 1.
#[sql(immutable, strict, parallel_safe)]
fn uuid_v1_to_v6(id: Uuid) -> Result<Uuid> {
    Ok(uuid::v1_to_v6(id)?)
}

/// The version 1 UUID with the fields of a version 6.
#[sql(immutable, strict, parallel_safe)]
fn uuid_v6_to_v1(id: Uuid) -> Result<Uuid> {
    Ok(uuid::v6_to_v1(id)?)
}
