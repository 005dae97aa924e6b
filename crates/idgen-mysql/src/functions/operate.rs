//! Watching and repairing the Snowflake generator.

use idgen_core::{Status, UnixMs};

use crate::error::Result;
use crate::host::{Server, log, state};
use crate::server::Call;
use crate::{datetime, mark};

pub fn status(_: &Call) -> Result<Option<String>> {
    let mark = mark::peek()?;
    let Status { health, lead_ms, reservations, steps_back, waits, .. } =
        state().status(&Server, mark);
    let mark = match mark.time() {
        UnixMs(0) => "null".into(),
        time => format!("\"{}\"", datetime::print_ms(time)?),
    };
    Ok(Some(format!(
        "{{\"state\": \"{health}\", \"lead_ms\": {lead_ms}, \"mark\": {mark}, \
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
