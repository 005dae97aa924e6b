//! The shared counters behind time-based UUIDs. Each holds the last time that was used, as a count
//! of its version's units. The next count is the clock's if that is higher, and otherwise one more.
//!
//! They have no high-water mark, so a call writes nothing and works on a standby.

use crate::atomic::{AtomicU64, Line, SeqCst};
use crate::{Clock, Error, Now, State, UnixMs};

#[derive(Default)]
#[repr(C)]
pub(crate) struct Tickers {
    /// For versions 1, 2 and 6.
    pub(super) gregorian: Line,
    /// For version 7.
    pub(super) unix: Line,
    /// This server run's clock sequence and node.
    pub(super) random: AtomicU64,
}

impl Tickers {
    pub(crate) fn seed(&self, random: u64) {
        self.random.store(random, SeqCst);
    }
}

/// How a UUID version counts time.
pub(super) struct Scale {
    pub name: &'static str,
    pub epoch: UnixMs,
    pub per_ms: u64,
    /// The last count that the version can hold.
    pub max: u64,
}

impl Scale {
    #[inline]
    pub fn time(&self, count: u64) -> UnixMs {
        self.epoch.plus((count / self.per_ms) as i64)
    }

    /// The first count of `time`.
    #[inline]
    pub fn count(&self, time: UnixMs) -> Result<u64, Error> {
        time.within(self.epoch, self.time(self.max), self.name)?;
        Ok(time.since(self.epoch) as u64 * self.per_ms)
    }

    /// The count of a clock reading. It is counted from the second, which spares a division. Each
    /// epoch is a whole second.
    #[inline(always)]
    fn count_now(&self, now: Now) -> Result<u64, Error> {
        now.ms.within(self.epoch, self.time(self.max), self.name)?;
        let whole = now.second().since(self.epoch) as u64 * self.per_ms;
        Ok(whole + u64::from(now.nanos) * self.per_ms / 1_000_000)
    }

    /// Takes a count above every earlier one of `counter`.
    #[inline(always)]
    pub fn take<C: Clock>(
        &self,
        state: &State,
        counter: &Line,
        clock: &C,
    ) -> Result<u64, C::Error> {
        let mut waited_for = UnixMs::NEG_INFINITY;
        loop {
            let now = clock.now();
            let present = self.count_now(now)?;
            let last = counter.0.load(SeqCst);
            if last.max(present) >= self.max {
                return Err(self.exhausted().into());
            }
            let next = present.max(last + 1);
            // Whenever the count enters a millisecond that the clock has not reached, the caller
            // waits once if the lead would be more than it may have.
            if next > present && next.is_multiple_of(self.per_ms) && self.time(next) > waited_for {
                waited_for = self.time(next);
                if let Some(duration) = now.wait_for(waited_for, clock.max_lead(), 1) {
                    state.wait(clock, duration)?;
                    continue;
                }
            }
            if counter.0.compare_exchange(last, next, SeqCst, SeqCst).is_ok() {
                return Ok(next);
            }
        }
    }

    #[cold]
    pub fn exhausted(&self) -> Error {
        let last = self.time(self.max);
        Error::Time { time: last.plus(1), first: self.epoch, last, holder: self.name }
    }
}
