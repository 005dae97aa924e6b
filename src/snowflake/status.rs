//! Watching and repairing the generator.

use idgen_core::UnixMs;
use idgen_core::snowflake::Host;
use idgen_macros::{sql, sql_row};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode};

use crate::error::{Failure, Result};
use crate::mark;
use crate::postgres::report::notify;
use crate::postgres::{self, Backend, Timestamp};

#[sql_row]
struct Status {
    state: &'static str,
    lead_ms: i64,
    last_id_at: Option<Timestamp>,
    mark: Option<Timestamp>,
    reservations: i64,
    clock_steps_back: i64,
    last_step_back_at: Option<Timestamp>,
    last_step_back_ms: Option<i64>,
    waits: i64,
    waited_us: i64,
}

/// The row behind `snowflake_status`.
#[sql(private, parallel_restricted)]
fn status() -> Result<Status> {
    let mark = mark::peek()?;
    let (status, mark) = (postgres::state()?.status(&Backend::Generating, mark), mark.time());

    let at = |time: UnixMs| time.try_into().ok();
    let (step_at, step_ms) = status.last_step_back.unzip();
    Ok(Status {
        state: if postgres::in_recovery() { "standby" } else { status.health },
        lead_ms: status.lead_ms,
        last_id_at: status.latest.and_then(at),
        mark: (mark > UnixMs(0)).then_some(mark).and_then(at),
        reservations: status.reservations as i64,
        clock_steps_back: status.steps_back as i64,
        last_step_back_at: step_at.and_then(at),
        last_step_back_ms: step_ms,
        waits: status.waits as i64,
        waited_us: status.waited.as_micros() as i64,
    })
}

/// Gives up a mark that a wrong clock left so far in the future that generation fails, at the risk
/// of repeats (superuser only).
#[sql]
fn snowflake_reset() -> Result<()> {
    snowflake_reset_by_force(false)
}

/// With force, gives up a mark in the future even while generation works (superuser only).
#[sql(name = "snowflake_reset", strict)]
fn snowflake_reset_by_force(force: bool) -> Result<()> {
    if !postgres::is_superuser() {
        return Err(Failure::NotSuperuser.into());
    }
    postgres::require_writable(c"snowflake_reset()");
    let (before, after) = postgres::state()?.reset(&Backend::Resetting, force)?;

    let (before, after) = (before.time(), after.time());
    let message = if before == after {
        format!("the durable mark stays at {after}, and any counter ahead of the clock was reset")
    } else {
        format!("the durable mark was moved back from {before} to {after}")
    };
    let warning = ErrorReport::new(PgSqlErrorCode::ERRCODE_WARNING, message, "pg_idgen")
        .set_detail(
            "New IDs are lower than those generated while the clock was ahead, \
             and may repeat them when the clock reaches their time.",
        )
        .set_hint(
            "Find those rows with id >= snowflake_floor(now() + interval '1 minute') and give them \
             new keys. Call snowflake_reset() in each database that generated IDs meanwhile.",
        );
    notify(PgLogLevel::WARNING, warning);
    Ok(())
}

/// Gives a new mark the value that it had before `DROP EXTENSION`. The install script calls this
/// once, and then drops it.
#[sql(private)]
fn restore_mark() -> Result<()> {
    postgres::state()?.restore_mark(&mut Backend::Generating.lock_mark()?)
}
