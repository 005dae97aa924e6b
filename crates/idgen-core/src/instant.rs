//! Dates and instants as people write them.

use jiff::civil::date;
use jiff::fmt::temporal::Pieces;

use crate::UnixMs;

/// Reads an ISO 8601 date or instant, which is in UTC unless it has an offset. Gives its
/// millisecond and the nanoseconds beyond that, or what is wrong, to follow the text in a message.
///
/// ```
/// use idgen_core::{UnixMs, parse_instant};
///
/// assert_eq!(parse_instant("1970/1/1 1:00:00.0015 +01:00"), Ok((UnixMs(1), 500_000)));
/// ```
pub fn parse_instant(text: &str) -> Result<(UnixMs, u32), &'static str> {
    let iso = to_iso(&text.trim().to_ascii_uppercase());
    let pieces =
        Pieces::parse(&iso).or(Err("is not a valid date with the year first (YYYY-MM-DD)"))?;
    let offset = match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        (Some(offset), _) => offset.seconds(),
        (None, None) => 0,
        (None, Some(_)) => return Err("names a time zone; give an offset such as +01:00"),
    };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let nanos = local.duration_since(date(1970, 1, 1).into()).as_nanos();
    let ms = nanos.div_euclid(1_000_000) as i64 - i64::from(offset) * 1000;
    Ok((UnixMs(ms), nanos.rem_euclid(1_000_000) as u32))
}

/// Respells `2024/1/5 9:5:0 UTC`, `20240105090500` and their like as ISO 8601. Only a four-digit
/// year in front makes the order of a date certain, so other dates stay as they are and fail.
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
