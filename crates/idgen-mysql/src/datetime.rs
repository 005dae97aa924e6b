//! Instants as DATETIME text in UTC. A loadable function can pass times in no other way.

use idgen_core::UnixMs;
use idgen_core::uuid::Micros;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::fmt::temporal::Pieces;

use crate::error::Result;

const UNIX_EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const FIRST: UnixMs = UnixMs(-62_167_219_200_000);
const LAST: UnixMs = UnixMs(253_402_300_799_999);

/// The longest text that is read, in bytes.
const MAX_TEXT: usize = 64;

pub const EXPECTED: &str =
    "a valid time of up to 64 bytes with the year first, such as '2024-01-31 09:00:00' (UTC)";

/// `2020-07-02 17:00:17.149`
pub fn print_ms(time: UnixMs) -> Result<String> {
    Ok(format!("{:.3}", civil(time, 0)?).replace('T', " "))
}

/// `2020-07-02 17:00:17.149000`
pub fn print_micros(Micros(micros): Micros) -> Result<String> {
    let time = civil(UnixMs(micros.div_euclid(1000)), micros.rem_euclid(1000))?;
    Ok(format!("{time:.6}").replace('T', " "))
}

fn civil(time: UnixMs, micros: i64) -> Result<DateTime> {
    let UnixMs(ms) = time.within(FIRST, LAST, "DATETIME")?;
    Ok(UNIX_EPOCH + SignedDuration::from_micros(ms * 1000 + micros))
}

/// The millisecond that holds a date or an instant, which is in UTC unless it has an offset.
pub fn parse(text: &str) -> Option<UnixMs> {
    if text.len() > MAX_TEXT {
        return None;
    }
    let iso = to_iso(&text.trim().to_ascii_uppercase());
    let pieces = Pieces::parse(&iso).ok()?;
    let offset = match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        (Some(offset), _) => offset.seconds(),
        (None, None) => 0,
        (None, Some(_)) => return None,
    };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let ms = local.duration_since(UNIX_EPOCH).as_nanos().div_euclid(1_000_000) as i64;
    Some(UnixMs(ms - i64::from(offset) * 1000))
}

/// Respells what these servers take for a DATETIME, such as `2024/1/5 9:5:0` and
/// `20240105090500`, as ISO 8601.
fn to_iso(text: &str) -> String {
    let text = text.strip_suffix("UTC").or_else(|| text.strip_suffix("GMT")).unwrap_or(text);
    let (date, time) = match text.bytes().take_while(u8::is_ascii_digit).count() {
        14 => text.split_at(8),
        _ => text.split_once(|c: char| c == 'T' || c.is_whitespace()).unwrap_or((text, "")),
    };
    let date = match date.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 => format!("{year}-{month:0>2}-{day:0>2}"),
        _ => date.to_owned(),
    };
    let time: String = time.split_whitespace().collect();
    if time.is_empty() {
        return date;
    }
    let (clock, rest) = time.split_at(time.find(['.', '+', '-', 'Z', '[']).unwrap_or(time.len()));
    let clock: Vec<_> = clock.split(':').map(|number| format!("{number:0>2}")).collect();
    format!("{date}T{}{rest}", clock.join(":"))
}
