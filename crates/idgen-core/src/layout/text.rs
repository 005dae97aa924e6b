//! Layouts as people write them.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;

use super::{Field, Layout, epoch};
use crate::{Error, Excerpt};

impl Layout {
    /// The longest text that is read, in bytes.
    pub const MAX_TEXT: usize = 256;
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).map_err(|reason| Error::LayoutText { text: text.into(), reason })
    }
}

/// Prints explicit fields and UTC, so that a dump depends on no preset and no setting.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "epoch={} tick={}ms time={}", self.epoch, self.tick_ms, self.time_bits)?;
        self.fields().try_for_each(|(field, bits)| write!(f, " {field}={bits}"))
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

fn parse(text: &str) -> Result<Layout, String> {
    if text.len() > Layout::MAX_TEXT {
        return Err(format!("it has {} bytes but may have {}", text.len(), Layout::MAX_TEXT));
    }
    let text = text.trim_matches(is_separator).to_ascii_lowercase();
    if !text.contains('=') {
        let preset = Layout::PRESETS.iter().find(|(name, _)| *name == text);
        return preset.map(|(_, layout)| *layout).ok_or_else(|| "no preset has this name".into());
    }

    let (mut epoch, mut tick_ms, mut time, mut fields) = (None, None, None, Vec::new());
    for (key, value) in pairs(&text)? {
        let repeated = match key {
            "epoch" => epoch.replace(epoch::parse(value)?).is_some(),
            "tick" => tick_ms.replace(parse_tick(value)?).is_some(),
            "time" => time.replace(parse_bits(key, value)?).is_some(),
            _ => {
                let Some(field) = Field::ALL.into_iter().find(|field| field.name() == key) else {
                    let key = Excerpt::from(key);
                    return Err(format!("{key} is not epoch, tick, time, dc, worker or sequence"));
                };
                if time.is_none() {
                    return Err(format!("time must come before {field}"));
                }
                fields.push((field, parse_bits(key, value)?));
                false
            }
        };
        if repeated {
            return Err(format!("{key} is given twice"));
        }
    }
    let (epoch, time) = (epoch.ok_or("epoch is missing")?, time.ok_or("time is missing")?);
    Layout::new(epoch.0, tick_ms.unwrap_or(1), time, &fields)
}

/// Splits at each `=`. The word before it is a key; a value runs up to the next key, so it may
/// hold spaces, as `2024-01-01 09:00` and `10 ms` do.
fn pairs(text: &str) -> Result<Vec<(&str, &str)>, String> {
    let (first, mut rest) = text.split_once('=').unwrap_or((text, ""));
    let (mut key, mut pairs) = (first.trim(), Vec::new());
    while let Some((between, after)) = rest.split_once('=') {
        let Some((value, next_key)) = between.trim().rsplit_once(is_separator) else {
            let between = Excerpt::from(between);
            return Err(format!("{between} is not a value, a space or comma, and a name"));
        };
        pairs.push((key, value.trim_matches(is_separator)));
        (key, rest) = (next_key, after);
    }
    pairs.push((key, rest.trim()));
    Ok(pairs)
}

fn parse_bits(key: &str, value: &str) -> Result<u8, String> {
    let most = if key == "time" { 63 } else { 31 };
    value.parse().map_err(|_| {
        format!("{key} needs a number of bits up to {most}, not {}", Excerpt::from(value))
    })
}

fn parse_tick(value: &str) -> Result<i64, String> {
    value
        .parse::<SignedDuration>()
        .ok()
        .filter(|tick| tick.subsec_nanos() % 1_000_000 == 0)
        .and_then(|tick| i64::try_from(tick.as_millis()).ok())
        .ok_or_else(|| {
            let value = Excerpt::from(value);
            format!("tick needs whole milliseconds with a unit, from 1ms to 1s, not {value}")
        })
}
