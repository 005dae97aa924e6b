//! What the planner puts into plans. `server::planner` tells how they are used.
//!
//! A key's time is a whole millisecond. So it is at or after an instant just when it is after the
//! last millisecond before that instant. A bound that no key can meet is NULL.

use idgen_core::Layout;
use idgen_core::uuid::{self, Uuid};
use idgen_macros::sql;

use crate::server::{Date, LocalTimestamp, Optional, Timestamp};

/// The smallest Snowflake ID whose time is after an instant, or with `inclusive` not before it.
#[sql(private, immutable, strict, parallel_safe)]
fn snowflake_from(at: Timestamp, inclusive: bool, layout: Optional<Layout>) -> Option<i64> {
    layout.or_twitter().first_after(at.last_ms_before(!inclusive))
}

/// The largest Snowflake ID whose time is before an instant, or with `inclusive` not after it.
#[sql(private, immutable, strict, parallel_safe)]
fn snowflake_to(at: Timestamp, inclusive: bool, layout: Optional<Layout>) -> Option<i64> {
    layout.or_twitter().last_until(at.last_ms_before(inclusive))
}

/// The smallest version 7 UUID whose time is after an instant, or with `inclusive` not before it.
#[sql(private, immutable, strict, parallel_safe)]
fn uuid_v7_from(at: Timestamp, inclusive: bool) -> Option<Uuid> {
    uuid::v7_first_after(at.last_ms_before(!inclusive))
}

/// The largest version 7 UUID whose time is before an instant, or with `inclusive` not after it.
#[sql(private, immutable, strict, parallel_safe)]
fn uuid_v7_to(at: Timestamp, inclusive: bool) -> Option<Uuid> {
    uuid::v7_last_until(at.last_ms_before(inclusive))
}

/// The instant that a `date` is compared as; an infinity where a cast would fail.
#[sql(name = "as_timestamptz", private, stable, strict, parallel_safe)]
fn date_as_timestamptz(at: Date) -> Timestamp {
    at.into()
}

/// The instant that a `timestamp` is compared as; an infinity where a cast would fail.
#[sql(name = "as_timestamptz", private, stable, strict, parallel_safe)]
fn timestamp_as_timestamptz(at: LocalTimestamp) -> Timestamp {
    at.into()
}
