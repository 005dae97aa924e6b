//! Watching and repairing the Snowflake generator.

use idgen_core::{Error, Layout, State, Status, UnixMs};
use idgen_macros::udf;

use super::snowflake::DEFAULT_LAYOUT;
use crate::error::{Failure, Result};
use crate::host::{Server, log, state};
use crate::{catch_up, checks, datetime, files, mark};

/// The most that the server takes as a result.
const MAX_STATUS: usize = 255;

#[udf(volatile, text = 255)]
fn snowflake_status() -> Result<String> {
    let (mark, problem) = match mark::peek() {
        Ok(mark) => (mark, mark::check_writable(&Server).and_then(|()| catch_up::check()).err()),
        Err(failure) => (Default::default(), Some(failure)),
    };
    let Status { health, lead_ms, reservations, steps_back, waits, .. } =
        state().status(&Server, mark);
    let health = if problem.is_some() { "failing" } else { health };
    let mark = match mark.time() {
        UnixMs(0) => "null".into(),
        time => format!("\"{}\"", datetime::print_ms(time)?),
    };
    let mut json = format!(
        "{{\"state\": \"{health}\", \"lead_ms\": {lead_ms}, \"mark\": {mark}, \
         \"reservations\": {reservations}, \"steps_back\": {steps_back}, \"waits\": {waits}"
    );
    if let Some(problem) = problem {
        json += ", \"problem\": \"";
        let room = MAX_STATUS.saturating_sub(json.len() + "\"}".len());
        json.extend(first_sentence(&problem.to_string()).take(room));
        json += "\"";
    }
    Ok(json + "}")
}

/// The cause without its remedy, in the characters that JSON takes as they are.
fn first_sentence(message: &str) -> impl Iterator<Item = char> {
    let sentence = message.split_once(". ").map_or(message, |(first, _)| first);
    let is_plain = |c: &char| matches!(c, ' '..='~') && !matches!(c, '"' | '\\');
    sentence.trim_end_matches('.').chars().filter(is_plain)
}

#[udf(volatile, text = 255)]
fn snowflake_advance(id: i64, layout: Option<Layout>) -> Result<String> {
    let layout = layout.unwrap_or(DEFAULT_LAYOUT);
    let mark = files::ADVANCE.spend(|| {
        state().advance(&Server, &layout, id).map_err(|failure| match *failure {
            Failure::Core(Error::ClockBehind { what: State::GIVEN_ID, now, ahead, limit_ms }) => {
                Failure::IdAhead { id, ms: ahead.since(now), limit_ms }.into()
            }
            _ => failure,
        })
    })?;
    catch_up::forget();
    let report =
        format!("new IDs are later than {}; the mark is {}", layout.time(id)?, mark.time());
    log(&report);
    Ok(report)
}

#[udf(volatile, text = 255)]
fn snowflake_reset(force: Option<i64>) -> Result<String> {
    let force = force.is_some_and(|truth| truth != 0);
    let (before, after) = files::RESET.spend(|| state().reset(&Server, force))?;
    checks::forget();
    let report = format!(
        "the mark was {} and is now {}; new IDs may repeat any that were generated for a later time",
        before.time(),
        after.time()
    );
    log(&report);
    Ok(report)
}
