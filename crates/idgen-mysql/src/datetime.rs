//! Instants as DATETIME text in UTC. A loadable function can pass times in no other way.

use idgen_core::uuid::Micros;
use idgen_core::{Moment, UnixMs, parse_instant};
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use crate::error::Result;

const UNIX_EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// The start of the year 0 and the end of the year 9999, which are the limits of a DATETIME.
const FIRST: UnixMs = UnixMs(-62_167_219_200_000);
const LAST: UnixMs = UnixMs(253_402_300_799_999);

/// The longest text that is read, in bytes.
const MAX_TEXT: usize = 64;

/// What [`parse`] accepts, in the words of an error message.
pub const EXPECTED: &str =
    "a valid time of up to 64 bytes with the year first, such as '2024-01-31 09:00:00' (UTC)";

/// Prints a time as `2020-07-02 17:00:17.149`.
pub fn print_ms(time: UnixMs) -> Result<String> {
    Ok(format!("{:.3}", civil(time, 0)?).replace('T', " "))
}

/// Prints a time as `2020-07-02 17:00:17.149000`.
pub fn print_micros(Micros(micros): Micros) -> Result<String> {
    let time = civil(UnixMs(micros.div_euclid(1000)), micros.rem_euclid(1000))?;
    Ok(format!("{time:.6}").replace('T', " "))
}

fn civil(time: UnixMs, micros: i64) -> Result<DateTime> {
    let UnixMs(ms) = time.within(FIRST, LAST, "DATETIME")?;
    Ok(UNIX_EPOCH + SignedDuration::from_micros(ms * 1000 + micros))
}

/// The microsecond that holds a date, an instant or a result of `UNIX_TIMESTAMP`. An instant is in
/// UTC unless it has an offset.
pub fn parse(text: &str) -> Option<Moment> {
    if text.len() > MAX_TEXT {
        return None;
    }
    unix_seconds(text)
        .or_else(|| parse_instant(text).ok().map(|(ms, nanos)| Moment::new(ms, nanos / 1000)))
}

/// Whether text that [`parse`] accepts tells its own time zone, or needs none.
pub fn has_zone(text: &str) -> bool {
    let has_offset = |(_, rest): (&str, &str)| rest.contains(['+', '-', 'z', 'Z', 'u', 'U']);
    unix_seconds(text).is_some() || text.split_once(':').is_some_and(has_offset)
}

/// Seconds since 1970 have 9 or 10 digits from 1973 to 2286. A date as a number has 8 or 14.
fn unix_seconds(text: &str) -> Option<Moment> {
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    let is_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    if !is_digits || !matches!(whole.len(), 9 | 10) {
        return None;
    }
    let micros: i64 = format!("{whole}{fraction:0<6.6}").parse().ok()?;
    Some(Moment::new(UnixMs(micros / 1000), (micros % 1000) as u32))
}
