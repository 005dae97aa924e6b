//! Instants, and the clock that a server supplies.

use std::fmt;
use std::time::{Duration, SystemTime};

use crate::Error;

const NANOS_PER_MS: u32 = 1_000_000;

/// The longest that a cancel goes unnoticed in a wait.
const NAP: Duration = Duration::from_millis(5);

/// An instant in whole milliseconds since 1970-01-01 UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnixMs(pub i64);

impl UnixMs {
    /// Later than every instant.
    pub const INFINITY: Self = Self(i64::MAX);
    /// Earlier than every instant.
    pub const NEG_INFINITY: Self = Self(i64::MIN);

    /// This instant, if it lies in `first..=last`, the range of `holder`.
    #[inline]
    pub fn within(self, first: Self, last: Self, holder: &'static str) -> Result<Self, Error> {
        if (first..=last).contains(&self) {
            return Ok(self);
        }
        Err(Error::Time { time: self, first, last, holder })
    }

    /// How many milliseconds this instant lies after `other`; negative if before.
    #[inline]
    pub fn since(self, other: Self) -> i64 {
        self.0.saturating_sub(other.0)
    }

    /// This many milliseconds later, or as late as there is.
    #[inline]
    pub fn plus(self, ms: i64) -> Self {
        Self(self.0.saturating_add(ms))
    }
}

impl fmt::Display for UnixMs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, jiff::Timestamp::from_millisecond(self.0)) {
            (Self::INFINITY, _) => f.write_str("infinity"),
            (Self::NEG_INFINITY, _) => f.write_str("-infinity"),
            (_, Ok(instant)) => write!(f, "{instant:.3}"),
            (_, Err(_)) => write!(f, "{} (Unix ms)", self.0),
        }
    }
}

/// An instant to the microsecond, as a database stores it. It has the range of [`UnixMs`], with
/// the infinities, which one 64-bit count of microseconds since 1970 has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub(crate) ms: UnixMs,
    /// Microseconds into that millisecond, below 1,000.
    pub(crate) micros: u32,
}

impl Moment {
    /// The instant `micros` microseconds after `ms`.
    #[inline]
    pub fn new(ms: UnixMs, micros: u32) -> Self {
        Self { ms: ms.plus((micros / 1000).into()), micros: micros % 1000 }
    }

    /// The millisecond that holds it.
    #[inline]
    pub fn ms(self) -> UnixMs {
        self.ms
    }
}

impl From<UnixMs> for Moment {
    fn from(ms: UnixMs) -> Self {
        Self { ms, micros: 0 }
    }
}

/// One reading of the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    /// The millisecond.
    pub ms: UnixMs,
    /// Nanoseconds into the second. Their whole milliseconds are in `ms` too.
    pub nanos: u32,
}

impl Now {
    /// The reading that a `timespec` stands for.
    #[inline]
    pub fn from_timespec(seconds: i64, nanos: u32) -> Self {
        let seconds = seconds.clamp(i64::MIN / 2000, i64::MAX / 2000);
        Self { ms: UnixMs(seconds * 1000 + i64::from(nanos / NANOS_PER_MS)), nanos }
    }

    /// The start of the second.
    #[inline]
    pub(crate) fn second(self) -> UnixMs {
        UnixMs(self.ms.0 - i64::from(self.nanos / NANOS_PER_MS))
    }

    /// Reads the system's clock. A time before 1970 reads as 1970.
    pub fn system() -> Self {
        let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self::from_timespec(elapsed.as_secs() as i64, elapsed.subsec_nanos())
    }

    /// How long to wait before a counter may enter the tick that begins at `start`, if at all.
    ///
    /// The wait is never longer than one tick. That is enough to keep the lead from growing,
    /// because the counter then gains one tick for each tick that really passes. Waiting for the
    /// clock itself would stall every caller when it is far behind or stands still.
    pub(crate) fn wait_for(self, start: UnixMs, max_lead: i64, tick_ms: i64) -> Option<Duration> {
        let excess = start.since(self.ms).saturating_sub(max_lead);
        let whole = |ms: i64| Duration::from_millis(ms.unsigned_abs());
        let passed = Duration::from_nanos((self.nanos % NANOS_PER_MS).into());
        (excess > 0).then(|| whole(excess).saturating_sub(passed).min(whole(tick_ms)))
    }
}

/// What every time-based generator needs from its server.
pub trait Clock {
    /// The server's error, which a cancelled wait is one case of.
    type Error: From<Error>;

    /// Reads the precise wall clock.
    fn now(&self) -> Now;

    /// How many milliseconds a burst may borrow ahead of the clock.
    fn max_lead(&self) -> i64;

    /// Sleeps for a few milliseconds at most. A server that can cancel its callers fails here
    /// when it has done so.
    fn nap(&self, duration: Duration) -> Result<(), Self::Error> {
        std::thread::sleep(duration);
        Ok(())
    }

    /// Lets at least `duration` of real time pass, whatever the wall clock does, in naps that are
    /// short enough for a cancel to be noticed.
    fn sleep(&self, mut duration: Duration) -> Result<(), Self::Error> {
        while !duration.is_zero() {
            let nap = duration.min(NAP);
            self.nap(nap)?;
            duration -= nap;
        }
        Ok(())
    }
}
