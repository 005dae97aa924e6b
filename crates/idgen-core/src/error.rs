//! What can go wrong, with the offending value and the valid range.

use std::fmt;

use crate::{Field, UnixMs};

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    #[error("{field} {value} is out of range")]
    Field { field: Field, value: i64, max: i64 },

    #[error("ID {id} is out of range")]
    Id { id: i64, max: i64 },

    #[error("the time of ID {0} is out of range")]
    TimeOfId(i64),

    #[error("time {time} is out of range for {holder}")]
    Time { time: UnixMs, first: UnixMs, last: UnixMs, holder: &'static str },

    #[error("the clock ({now}) is too far behind {what} ({ahead})")]
    ClockBehind { now: UnixMs, ahead: UnixMs, what: &'static str, limit_ms: i64 },

    #[error("invalid layout {text}: {reason}")]
    LayoutText { text: Excerpt, reason: String },

    #[error("invalid binary layout: {0}")]
    LayoutBytes(String),

    #[error("unknown namespace {0}")]
    Namespace(Excerpt),

    #[error("unknown domain {0}")]
    Domain(Excerpt),

    #[error("local id {0} is out of range")]
    LocalId(i64),

    #[error("{id} is not a version {expected} UUID")]
    Version { id: crate::uuid::Uuid, expected: u8 },
}

impl Error {
    /// What would have been valid, as a sentence.
    pub fn hint(&self) -> String {
        match self {
            Self::Field { field, max: 0, .. } => {
                format!("This layout has no {field} field and allows only 0.")
            }
            Self::Field { max, .. } | Self::Id { max, .. } => {
                format!("This layout allows 0 to {max}.")
            }
            Self::TimeOfId(_) => "It is beyond 2^63 Unix milliseconds. Check the layout.".into(),
            Self::Time { first, last, .. } => format!("The valid range is {first} to {last}."),
            Self::ClockBehind { limit_ms, .. } => {
                format!("The clock may be at most {limit_ms} ms behind.")
            }
            Self::LayoutText { .. } | Self::LayoutBytes(_) => format!(
                "Give a preset ({}) or fields from high to low, \
                 as in 'epoch=2024-01-01 tick=10ms time=39 sequence=8 worker=16'.",
                crate::Layout::PRESETS.map(|(name, _)| name).join(", ")
            ),
            Self::Namespace(_) => "Use dns, url, oid, x500 or a UUID.".into(),
            Self::Domain(_) => "Use person, group or org.".into(),
            Self::LocalId(_) => format!("A local id is 0 to {}.", u32::MAX),
            Self::Version { expected, .. } => {
                format!("Only version {expected} of the RFC 9562 variant converts this way.")
            }
        }
    }
}

/// Users' text, made fit for a message: quoted, short, and ASCII, which every server and
/// client encoding can carry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt(String);

impl From<&str> for Excerpt {
    fn from(text: &str) -> Self {
        let mut rest = text.chars();
        let shown: String = rest.by_ref().take(100).flat_map(char::escape_default).collect();
        Self(if rest.next().is_some() { shown + "..." } else { shown })
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0)
    }
}
