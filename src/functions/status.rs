//! Watching and repairing the generator.

use idgen_core::UnixMs;
use idgen_core::snowflake::Host;
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode};

use crate::error::{Failure, Result};
use crate::server::{self, Backend, Call, Value, mark};

/// The row behind the view `snowflake_status`.
pub fn status(call: &Call) -> Result<Value> {
    let mark = mark::peek()?;
    let (status, mark) = (server::state()?.status(&Backend::Drawing, mark), mark.time());

    let at = |time: UnixMs| time.try_into().ok().map(Value::timestamp);
    let (step_at, step_ms) = status.last_step_back.unzip();
    let fields = [
        Value::of(if server::in_recovery() { "standby" } else { status.health }),
        Value::of(status.lead_ms),
        status.latest.and_then(at),
        (mark > UnixMs(0)).then_some(mark).and_then(at),
        Value::of(status.reservations as i64),
        Value::of(status.steps_back as i64),
        step_at.and_then(at),
        Value::of(step_ms),
        Value::of(status.waits as i64),
        Value::of(status.waited.as_micros() as i64),
    ];
    Ok(Value::row(call, fields))
}

pub fn snowflake_reset(_: &Call) -> Result<()> {
    if !server::is_superuser() {
        return Err(Failure::NotSuperuser.into());
    }
    server::require_writable(c"snowflake_reset()");
    let (before, after) = server::state()?.reset(&Backend::Resetting)?;

    let (before, after) = (before.time(), after.time());
    let message = if before == after {
        format!("the durable mark stays at {after}, and any counter ahead of the clock was reset")
    } else {
        format!("the durable mark was moved back from {before} to {after}")
    };
    ErrorReport::new(PgSqlErrorCode::ERRCODE_WARNING, message, "pg_idgen")
        .set_detail(
            "New IDs are lower than those drawn while the clock was ahead, \
             and may repeat them when the clock reaches their time.",
        )
        .set_hint(
            "Find those rows with id >= snowflake_floor(now() + interval '1 minute') and give them \
             new keys. Call snowflake_reset() in each database that drew IDs meanwhile.",
        )
        .report(PgLogLevel::WARNING);
    Ok(())
}

/// Run by CREATE EXTENSION, so that dropping and creating the extension does not lose the mark.
pub fn restore_mark(_: &Call) -> Result<()> {
    server::state()?.restore_mark(&mut Backend::Drawing.lock_mark()?)
}
