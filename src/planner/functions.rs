//! What the planner puts into plans. A role needs no `USAGE` on `idgen_private` for these calls.
//!
//! A key's time is a whole millisecond. So it is at or after an instant just when it is after the
//! last millisecond before that instant. A bound that no key can meet is NULL.

use idgen_core::Layout;
use idgen_core::uuid::{self, Uuid};
use idgen_macros::sql;
use pgrx::pg_sys::Oid;

use crate::error::{Failure, Result};
use crate::postgres::{Date, LocalTimestamp, Optional, Timestamp, table_as_literal};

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

/// True, or an error if a Snowflake key that is being deleted by its time holds none.
#[sql(name = "require_time", private, stable, parallel_safe, strict)]
fn require_snowflake_time(tbl: Oid, key: i64, first_timed: i64) -> Result<bool> {
    if key >= first_timed { Ok(true) } else { Err(no_time(tbl, key)) }
}

/// True, or an error if a UUID that is being deleted by its time is not of version 7.
#[sql(name = "require_time", private, stable, parallel_safe, strict)]
fn require_uuid_time(tbl: Oid, key: Uuid) -> Result<bool> {
    if uuid::v7_time(key).is_some() { Ok(true) } else { Err(no_time(tbl, key)) }
}

#[cold]
fn no_time(table: Oid, key: impl ToString) -> Box<Failure> {
    Failure::KeyWithoutTime { table: table_as_literal(table), key: key.to_string() }.into()
}
