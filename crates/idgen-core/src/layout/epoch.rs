//! A layout's epoch as people write it: a date, an instant or Unix milliseconds.

use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::{Excerpt, UnixMs};

/// 0001-01-01 and 9999-01-01: every epoch prints as ISO 8601 with a four-digit year.
const FIRST: UnixMs = UnixMs(-62_135_596_800_000);
const LAST: UnixMs = UnixMs(253_370_764_800_000);

pub(super) fn check(epoch: UnixMs) -> Result<(), String> {
    if (FIRST..=LAST).contains(&epoch) {
        return Ok(());
    }
    Err(format!("epoch {epoch} is outside {FIRST} to {LAST}"))
}

/// Reads lower-case text.
pub(super) fn parse(text: &str) -> Result<UnixMs, String> {
    let refuse = |why: &str| Err(format!("epoch {} {why}", Excerpt::from(text)));

    if let Some(Ok(ms)) = text.strip_suffix("ms").map(|number| number.trim().parse()) {
        return Ok(UnixMs(ms));
    }
    if let Ok(ms) = text.parse() {
        if (1900..2200).contains(&ms) || (text.len() == 8 && text.parse::<Date>().is_ok()) {
            return refuse("could be a date or Unix milliseconds; write YYYY-MM-DD, or add ms");
        }
        return Ok(UnixMs(ms));
    }

    let iso = to_iso(text);
    let Ok(pieces) = Pieces::parse(&iso) else {
        return refuse("is not Unix milliseconds or a valid date with the year first (YYYY-MM-DD)");
    };
    let offset = pieces.to_numeric_offset();
    if offset.is_none() && pieces.time_zone_annotation().is_some() {
        return refuse("names a time zone; give an offset such as +01:00");
    }
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    match offset.unwrap_or(Offset::UTC).to_timestamp(civil) {
        Ok(instant) if instant.subsec_nanosecond() % 1_000_000 == 0 => {
            Ok(UnixMs(instant.as_millisecond()))
        }
        Ok(_) => refuse("is finer than a millisecond"),
        Err(_) => refuse(&format!("is outside {FIRST} to {LAST}")),
    }
}

/// Respells `2024/1/5 09:00 utc` and its like as `2024-01-05T09:00`. Only a four-digit year in
/// front makes the order of a date certain, so other dates stay as they are and fail to parse.
fn to_iso(text: &str) -> String {
    let text = text.strip_suffix("utc").or_else(|| text.strip_suffix("gmt")).unwrap_or(text);
    let (date, time) =
        text.split_once(|c: char| c == 't' || c.is_whitespace()).unwrap_or((text, ""));
    let date = match date.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 => format!("{year}-{month:0>2}-{day:0>2}"),
        _ => date.to_owned(),
    };
    let time: String = time.split_whitespace().collect();
    match time.find(':') {
        _ if time.is_empty() => date,
        Some(1) => format!("{date}T0{time}"),
        _ => format!("{date}T{time}"),
    }
}
