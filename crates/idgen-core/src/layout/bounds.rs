//! The IDs at which a span of time begins and ends.

use super::Layout;
use crate::UnixMs;

impl Layout {
    /// The smallest ID of the tick that holds `time`: 0 before the epoch, and `i64::MAX` after
    /// the last instant, so that any time is a valid bound.
    pub fn floor(&self, time: UnixMs) -> i64 {
        self.tick_at(time).map_or(self.beyond(time), |tick| tick.floor)
    }

    /// The largest ID of the tick that holds `time`. Outside the layout it equals [`Self::floor`].
    pub fn ceil(&self, time: UnixMs) -> i64 {
        let below_time = (1 << self.time_shift) - 1;
        self.tick_at(time).map_or(self.beyond(time), |tick| tick.floor | below_time)
    }

    fn beyond(&self, time: UnixMs) -> i64 {
        if time < self.epoch { 0 } else { i64::MAX }
    }

    /// The largest ID whose time is `time` or earlier, if there is one.
    pub fn last_until(&self, time: UnixMs) -> Option<i64> {
        (time >= self.epoch).then(|| self.ceil(time).min(self.max_id()))
    }

    /// The smallest ID whose time is later than `time`, if there is one.
    pub fn first_after(&self, time: UnixMs) -> Option<i64> {
        self.last_until(time).map_or(Some(0), |last| (last < self.max_id()).then(|| last + 1))
    }

    /// The smallest ID that is taken to hold a time. A smaller one may be a sequence's number.
    ///
    /// That is 2^40, which few sequences reach. A layout whose IDs rise slowly gives up its first
    /// week at most, but always the range of a 32-bit integer. An epoch before 2020 is long
    /// past, so such a layout can spare its first 30 days, which in Twitter's hold all below 2^53.
    pub fn first_timed_id(&self) -> i64 {
        const YEAR_2020: UnixMs = UnixMs(1_577_836_800_000);
        let after = |days: i64| self.floor(self.epoch.plus(days * 86_400_000));
        let long_past = if self.epoch < YEAR_2020 { after(30) } else { 0 };
        after(7).clamp(1 << 31, 1 << 40).max(long_past)
    }

    /// Whether an ID that both layouts hold has the same time in each.
    pub fn tells_same_time(&self, other: &Self) -> bool {
        (self.epoch, self.tick_ms, self.time_shift)
            == (other.epoch, other.tick_ms, other.time_shift)
    }
}
