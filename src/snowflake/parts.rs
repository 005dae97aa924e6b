//! Snowflake IDs taken apart and put together. No result depends on state or settings.

use idgen_core::{Layout, Node, Parts};
use idgen_macros::{sql, sql_row};

use crate::error::Result;
use crate::planner::snowflake_bound;
use crate::postgres::{Optional, Timestamp};

/// The fields of a Snowflake ID.
#[sql_row(name = "snowflake_decode")]
struct Decoded {
    generated_at: Timestamp,
    dc: i32,
    worker: i32,
    sequence: i32,
}

/// The fields of a Snowflake ID.
#[sql(immutable, strict, parallel_safe)]
fn snowflake_decode(id: i64, layout: Optional<Layout>) -> Result<Decoded> {
    let Parts { time, node, sequence } = layout.or_twitter().decode(id)?;
    // No field has more than 31 bits.
    let [dc, worker, sequence] = [node.dc, node.worker, sequence].map(|number| number as i32);
    Ok(Decoded { generated_at: time.try_into()?, dc, worker, sequence })
}

/// When a Snowflake ID was made.
#[sql(immutable, strict, parallel_safe)]
#[inline(always)]
fn snowflake_time(id: i64, layout: Optional<Layout>) -> Result<Timestamp> {
    Ok(layout.or_twitter().time(id)?.try_into()?)
}

/// The Snowflake ID with these fields.
#[sql(immutable, strict, parallel_safe)]
fn snowflake_encode(
    generated_at: Timestamp,
    dc: i32,
    worker: i32,
    sequence: i32,
    layout: Optional<Layout>,
) -> Result<i64> {
    let node = Node { dc: dc.into(), worker: worker.into() };
    let parts = Parts { time: generated_at.into(), node, sequence: sequence.into() };
    Ok(snowflake_bound(layout.or_twitter().encode(parts)?, layout.0.is_none()))
}

/// The smallest Snowflake ID of a time, as a bound for ranges and partitions.
///
/// Until a database is updated, 0.2.0's catalog also calls this as the planner's support function.
/// It then reads an address as a time before Twitter's epoch, and its 0 means "no answer".
#[sql(immutable, strict, parallel_safe)]
fn snowflake_floor(at: Timestamp, layout: Optional<Layout>) -> i64 {
    snowflake_bound(layout.or_twitter().floor(at.into()), layout.0.is_none())
}

/// The largest Snowflake ID of a time.
#[sql(immutable, strict, parallel_safe)]
fn snowflake_ceil(at: Timestamp, layout: Optional<Layout>) -> i64 {
    snowflake_bound(layout.or_twitter().ceil(at.into()), layout.0.is_none())
}
