//! Generating Snowflake IDs.
//!
//! A connection's [`Generator`] moves a shared counter forward by one compare-and-swap, which
//! keeps IDs apart while the server runs. It never moves the counter as far as the [`Mark`] on
//! disk, so after a restart it is safe to carry on from that mark.

mod advance;
mod counter;
mod generator;
mod latest;
mod mark;
mod mark_file;
mod step;

pub(crate) use counter::Counters;
pub use generator::{Generator, Request};
pub(crate) use mark::OwnMarks;
pub use mark::{Mark, MarkStore, RESERVATION_MS};
pub use mark_file::{FileError, MarkFile};

use crate::{Clock, Error, UnixMs};

/// The lead that a server allows unless it is told otherwise: one second.
pub const DEFAULT_MAX_LEAD_MS: i64 = 1000;
/// The clock skew that a server allows unless it is told otherwise: one day.
pub const DEFAULT_MAX_CLOCK_SKEW_MS: i64 = 24 * 60 * 60 * 1000;

/// What the Snowflake generator needs from its server, beyond the clock.
pub trait Host: Clock {
    /// How many milliseconds the clock may be behind the last ID or the mark.
    fn max_clock_skew(&self) -> i64;

    /// A number that looks random, stays the same across restarts, and differs from any other
    /// server's, as that of [`identify`](crate::ownership::identify) does. It sets where a quiet
    /// tick starts.
    fn fingerprint(&self) -> u64 {
        0
    }

    /// Waits for sole access to the mark of the caller's database, which lasts until the result
    /// is dropped.
    fn lock_mark(&self) -> Result<impl MarkStore<Error = Self::Error>, Self::Error>;

    /// Whether the mark may have been replaced, by a restore for example, since this connection
    /// last called [`Self::peek_mark`]. It is asked before every ID, so it must be cheap.
    fn mark_may_have_changed(&self) -> bool {
        false
    }

    /// The stored mark, for comparing with the one that a generator remembers. A host may read it
    /// without a lock, and it need not be on disk yet.
    fn peek_mark(&self) -> Result<Mark, Self::Error> {
        self.lock_mark()?.read()
    }

    /// Waits until the mark that this connection last read or wrote under the lock has reached
    /// the servers that could take over from this one. No lock is held meanwhile, and after an
    /// error it is called again before that mark is used.
    fn await_standbys(&self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Called once for each step back of the clock, with no lock held.
    fn clock_stepped_back(&self, _ms: i64) {}
}

/// The lead that a burst may build up. It is capped by the skew, or a burst could borrow so far
/// ahead that the next call would take a sound clock for one that is behind.
fn lead_limit(host: &impl Host) -> i64 {
    host.max_lead().min(host.max_clock_skew())
}

/// Fails if the clock is further behind `ahead` than the host allows. `what` names that time in
/// the error.
fn check_skew(
    host: &impl Host,
    now: UnixMs,
    ahead: UnixMs,
    what: &'static str,
) -> Result<(), Error> {
    let limit_ms = host.max_clock_skew();
    if ahead.since(now) > limit_ms {
        return Err(Error::ClockBehind { now, ahead, what, limit_ms });
    }
    Ok(())
}

/// SplitMix64's finalizer: each bit of the result depends on every bit of `x`.
fn scramble(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
