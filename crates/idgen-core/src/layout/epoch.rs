//! A layout's epoch as people write it: a date, an instant or Unix milliseconds.

use jiff::civil::Date;

use crate::{Excerpt, UnixMs, parse_instant};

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

    match parse_instant(text) {
        Ok((epoch, 0)) => Ok(epoch),
        Ok(_) => refuse("is finer than a millisecond"),
        Err(why) => refuse(why),
    }
}
