//! `timestamptz`: microseconds since 2000-01-01 UTC, with the extremes of `i64` for infinities.

use idgen_core::uuid::Micros;
use idgen_core::{Error, UnixMs};

const EPOCH: UnixMs = UnixMs(946_684_800_000);
/// `MIN_TIMESTAMP` and the last millisecond before `END_TIMESTAMP` (datatype/timestamp.h).
const FIRST: UnixMs = UnixMs(-211_813_488_000_000 + EPOCH.0);
const LAST: UnixMs = UnixMs(9_223_371_331_200_000 - 1 + EPOCH.0);

#[derive(Clone, Copy)]
pub struct Timestamp(pub(super) i64);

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
