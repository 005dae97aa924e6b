//! `timestamptz`: microseconds since 2000-01-01 UTC, with the extremes of `i64` for infinities.

use idgen_core::uuid::Micros;
use idgen_core::{Error, Moment, UnixMs};

use super::internals::{self, END_TIMESTAMP, MIN_TIMESTAMP, POSTGRES_EPOCH_MICROS};

const EPOCH: UnixMs = UnixMs(POSTGRES_EPOCH_MICROS / 1000);
const FIRST: UnixMs = UnixMs(MIN_TIMESTAMP / 1000 + EPOCH.0);
const LAST: UnixMs = UnixMs(END_TIMESTAMP / 1000 - 1 + EPOCH.0);

#[derive(Clone, Copy)]
pub struct Timestamp(pub(super) i64);

/// A `timestamp` without time zone.
pub struct LocalTimestamp(pub(super) i64);

/// A `date`.
pub struct Date(pub(super) i32);

impl Timestamp {
    /// The last whole millisecond that is before this instant, or with `or_equal` not after it.
    /// Infinity gives the last that a `timestamptz` can hold.
    pub fn last_ms_before(self, or_equal: bool) -> UnixMs {
        UnixMs::from(Self(self.0.saturating_sub((!or_equal).into()))).min(LAST)
    }
}

// These two convert in the session's time zone, as a comparison with a `timestamptz` does. Unlike a
// cast they cannot fail: what is out of range becomes an infinity.

impl From<LocalTimestamp> for Timestamp {
    fn from(LocalTimestamp(local): LocalTimestamp) -> Self {
        Self(internals::timestamp_to_timestamptz(local))
    }
}

impl From<Date> for Timestamp {
    fn from(Date(date): Date) -> Self {
        Self(internals::date_to_timestamptz(date))
    }
}

impl From<Timestamp> for UnixMs {
    /// Rounds down.
    fn from(at: Timestamp) -> Self {
        match at.0 {
            i64::MIN => Self::NEG_INFINITY,
            i64::MAX => Self::INFINITY,
            micros => Self(micros.div_euclid(1000) + EPOCH.0),
        }
    }
}

impl From<Timestamp> for Moment {
    fn from(at: Timestamp) -> Self {
        Self::new(at.into(), at.0.rem_euclid(1000) as u32)
    }
}

impl TryFrom<UnixMs> for Timestamp {
    type Error = Error;

    #[inline]
    fn try_from(time: UnixMs) -> Result<Self, Error> {
        Ok(Self(time.within(FIRST, LAST, "timestamptz")?.since(EPOCH) * 1000))
    }
}

impl From<Micros> for Timestamp {
    fn from(time: Micros) -> Self {
        Self(time.0 - EPOCH.0 * 1000)
    }
}
