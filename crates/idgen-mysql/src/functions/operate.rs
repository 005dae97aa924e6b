//! Watching and repairing the Snowflake generator.

use idgen_core::snowflake::{Host, RESERVATION_MS};
use idgen_core::{Clock, Status, UnixMs};

use crate::error::Result;
use crate::host::{Server, log, state};
use crate::server::Call;
use crate::{datetime, mark};

pub fn status(_: &Call) -> Result<Option<String>> {
    let Status { latest, reservations, steps_back, waits, .. } = state().status();
    let (mark, now) = (mark::peek()?.time(), Server.now().ms);

    // Until the first ID after a start, only the mark tells how far IDs have come.
    let lead = latest.unwrap_or_default().since(now).max(mark.since(now) - RESERVATION_MS).max(0);
    let state = match lead {
        _ if lead > Server.max_clock_skew() => "failing",
        _ if lead > Server.max_lead() + RESERVATION_MS => "clock behind",
        _ => "ok",
    };
    let mark = match mark {
        UnixMs(0) => "null".into(),
        time => format!("\"{}\"", datetime::print_ms(time)?),
    };
    Ok(Some(format!(
        "{{\"state\": \"{state}\", \"lead_ms\": {lead}, \"mark\": {mark}, \
         \"reservations\": {reservations}, \"steps_back\": {steps_back}, \"waits\": {waits}}}"
    )))
}

pub fn reset(_: &Call) -> Result<Option<String>> {
    mark::take_reset_permission()?;
    let (before, after) = state().reset(&Server)?;
    let report = format!(
        "the mark was {} and is now {}; new IDs may repeat any that were drawn for a later time",
        before.time(),
        after.time()
    );
    log(&report);
    Ok(Some(report))
}
