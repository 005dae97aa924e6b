//! Drawing Snowflake IDs.
//!
//! A connection's [`Generator`] moves a shared counter forward by one compare-and-swap, and only
//! to a position below a [`Mark`] that is already on disk.

mod counter;
mod generator;
mod mark;
mod step;

pub(crate) use counter::Counters;
pub use generator::Generator;
pub(crate) use mark::Ledger;
pub use mark::{Mark, MarkStore, RESERVATION_MS};

use crate::{Clock, Error, UnixMs};

/// What the Snowflake generator needs from its server, beyond the clock.
pub trait Host: Clock {
    /// Sole access to the durable mark, until it is dropped.
    type Store: MarkStore<Error = Self::Error>;

    /// How many milliseconds the clock may be behind the last ID or the mark.
    fn max_clock_skew(&self) -> i64;

    /// Waits for sole access to the mark of the caller's database.
    fn lock_mark(&self) -> Result<Self::Store, Self::Error>;

    /// Called once for each step back of the clock, with no lock held.
    fn clock_stepped_back(&self, ms: i64);
}

/// Borrowing must never be what puts a sound clock beyond the skew.
fn lead_limit(host: &impl Host) -> i64 {
    host.max_lead().min(host.max_clock_skew())
}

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
