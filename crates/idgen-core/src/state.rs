//! All that a server's connections share. Nothing in it is ever locked.

use std::time::Duration;

use crate::atomic::{AtomicI64, AtomicU64, SeqCst};
use crate::snowflake::{Counters, Host, Mark, OwnMarks, RESERVATION_MS};
use crate::uuid::Tickers;
use crate::{Clock, Now, UnixMs};

/// The generators' state for one server run, from a start until it stops or crashes. It is
/// about 137 kB of atomics with no pointers, so it can lie in memory that processes share. All zero
/// bytes are the default value.
///
/// Backends of two releases can be attached at once. Raise [`State::VERSION`] with any change to
/// its shape or meaning, including which counter a node uses.
#[derive(Default)]
#[repr(C)]
pub struct State {
    pub(crate) counters: Counters,
    pub(crate) tickers: Tickers,
    pub(crate) own_marks: OwnMarks,
    /// The last millisecond that anyone read from the clock.
    clock_seen: AtomicI64,
    steps_back: AtomicU64,
    last_step_at: AtomicI64,
    last_step_ms: AtomicI64,
    waits: AtomicU64,
    waited_micros: AtomicU64,
}

/// What an operator watches, counted over this server run.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    /// `ok`, `clock behind` when the lead is more than a sound clock explains, or `failing` when
    /// it is beyond the skew.
    pub health: &'static str,
    /// How many milliseconds the furthest node is ahead of the clock, or 0.
    pub lead_ms: i64,
    /// How far the furthest Snowflake counter has come, if any has moved.
    pub latest: Option<UnixMs>,
    /// How often the clock was seen to step back.
    pub steps_back: u64,
    /// What the clock read after its last step back, and the milliseconds that it lost.
    pub last_step_back: Option<(UnixMs, i64)>,
    /// How often a generator waited for the clock.
    pub waits: u64,
    /// The sum of those waits.
    pub waited: Duration,
    /// How often a durable mark was written.
    pub reservations: u64,
}

impl State {
    /// The version of the shape in memory.
    pub const VERSION: u32 = 1;

    /// Makes this server run differ from every other. Call it once, before any other use.
    pub fn seed(&self, random: u128) {
        self.own_marks.seed(random as u64);
        self.tickers.seed((random >> 64) as u64);
    }

    /// The figures as they stand, for the database whose stored mark is `mark`.
    pub fn status(&self, host: &impl Host, mark: Mark) -> Status {
        let latest = self.counters.latest();
        // Until the first ID after a start, only the mark tells how far IDs have come.
        let furthest = latest.unwrap_or_default().max(mark.time().plus(-RESERVATION_MS));
        let lead_ms = furthest.since(host.now().ms).max(0);
        let steps_back = self.steps_back.load(SeqCst);
        let step = (UnixMs(self.last_step_at.load(SeqCst)), self.last_step_ms.load(SeqCst));
        Status {
            health: match lead_ms {
                _ if lead_ms > host.max_clock_skew() => "failing",
                _ if lead_ms > host.max_lead() + RESERVATION_MS => "clock behind",
                _ => "ok",
            },
            lead_ms,
            latest,
            steps_back,
            last_step_back: (steps_back > 0).then_some(step),
            waits: self.waits.load(SeqCst),
            waited: Duration::from_micros(self.waited_micros.load(SeqCst)),
            reservations: self.own_marks.writes(),
        }
    }

    /// Reads the clock, and reports a step back once however many connections see it.
    pub(crate) fn watch_clock(&self, host: &impl Host) -> Now {
        // In this order, an earlier reading than `seen` can only mean that the clock went back.
        let seen = self.clock_seen.load(SeqCst);
        let now = host.now();
        let lost = UnixMs(seen).since(now.ms);
        if lost != 0
            && self.clock_seen.compare_exchange(seen, now.ms.0, SeqCst, SeqCst).is_ok()
            && lost > 0
        {
            self.last_step_at.store(now.ms.0, SeqCst);
            self.last_step_ms.store(lost, SeqCst);
            self.steps_back.fetch_add(1, SeqCst);
            host.clock_stepped_back(lost);
        }
        now
    }

    pub(crate) fn wait<C: Clock>(&self, clock: &C, duration: Duration) -> Result<(), C::Error> {
        self.waits.fetch_add(1, SeqCst);
        self.waited_micros.fetch_add(duration.as_micros() as u64, SeqCst);
        clock.sleep(duration)
    }
}
