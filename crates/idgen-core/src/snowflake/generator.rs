//! One connection's view of the shared counters.

use super::counter::{Position, Reading};
use super::step::{self, Step};
use super::{Host, Mark, RESERVATION_MS, check_skew, lead_limit};
use crate::atomic::{AtomicU64, SeqCst};
use crate::{Field, Layout, Node, State, UnixMs};

/// Bounds how far a jump of the clock, mistaken for a slow flush, can move the mark.
const SLOWEST_FLUSH_MS: i64 = 30_000;

/// Draws IDs for one connection. Its size is fixed, and it holds no lock between calls.
pub struct Generator<'s> {
    state: &'s State,
    /// A mark known to be on disk.
    mark: Option<Mark>,
    window: Option<Window<'s>>,
}

/// The rest of the tick in which the last ID was drawn. While the clock reads the same
/// millisecond, every check of that draw holds for all these positions too.
struct Window<'s> {
    counter: &'s AtomicU64,
    clock: UnixMs,
    start: Position,
    length: u64,
    /// The ID with sequence 0.
    base: i64,
    shift: u8,
}

impl Window<'_> {
    #[inline]
    fn id(&self, position: Position) -> i64 {
        self.base | ((position.0 - self.start.0) << self.shift) as i64
    }
}

impl<'s> Generator<'s> {
    /// A generator that has read no mark yet.
    pub const fn new(state: &'s State) -> Self {
        Self { state, mark: None, window: None }
    }

    /// Drops the cached mark unless it equals `stored`, which the caller read without a lock.
    pub fn confirm_mark(&mut self, stored: Mark) {
        self.window = None;
        self.mark = self.mark.filter(|cached| *cached == stored);
    }

    /// The fast path: the next ID for the layout and node of the last call to [`Self::next`],
    /// or `None` if that call must be made again. It never waits, fails or panics.
    #[inline]
    pub fn again(&self, now: UnixMs) -> Option<i64> {
        let window = self.window.as_ref().filter(|window| window.clock == now)?;
        let mut last = Reading(window.counter.load(SeqCst));
        loop {
            let next = last.successor();
            if !(1..window.length).contains(&next.position().0.wrapping_sub(window.start.0)) {
                return None;
            }
            match window.counter.compare_exchange(last.0, next.0, SeqCst, SeqCst) {
                Ok(_) => return Some(window.id(next.position())),
                Err(seen) => last = Reading(seen),
            }
        }
    }

    /// The next ID of `node` in `layout`. A call that fails has taken no position.
    pub fn next<H: Host>(
        &mut self,
        host: &H,
        layout: &Layout,
        node: Node,
    ) -> Result<i64, H::Error> {
        self.window = None;
        let node_bits = layout.node_bits(node)?;
        let counter = self.state.counters.of(layout, node);
        let max_lead = lead_limit(host);
        let mut reserved_at = UnixMs::INFINITY;
        let mut waited_for = UnixMs::NEG_INFINITY;
        loop {
            // The counter first: a clock read before it could seem behind when it is only stale.
            let last = Reading(counter.load(SeqCst));
            let now = self.state.watch_clock(host);
            self.mark = self.mark.filter(|mark| self.state.ledger.is_current(*mark));
            let bound = self.mark.unwrap_or_default().time();

            let step = step::step(layout, last, now, max_lead, waited_for)?;
            check_skew(host, now.ms, last.position().time(), "the last ID")?;
            check_skew(host, now.ms, bound.plus(-RESERVATION_MS), "the durable mark")?;

            match step {
                Step::Wait(duration, tick) => {
                    self.state.wait(host, duration)?;
                    waited_for = tick;
                }
                // Reserving may raise the counter, so the step is taken anew after it.
                Step::Take(next, _) if next.position().time() >= bound => {
                    // A disk that is slower than the reservation lets each mark run out before
                    // it is flushed. The next one allows for the time that this one took.
                    let margin = 2 * now.ms.since(reserved_at).clamp(0, SLOWEST_FLUSH_MS);
                    reserved_at = now.ms;
                    self.mark =
                        Some(self.state.reserve(host, next.position().time().plus(margin))?);
                }
                Step::Take(next, tick) => {
                    if counter.compare_exchange(last.0, next.0, SeqCst, SeqCst).is_err() {
                        continue;
                    }
                    let start = Position::at(tick.start);
                    let end = step::end_of(layout, tick).min(Position::at(bound));
                    let window = self.window.insert(Window {
                        counter,
                        clock: now.ms,
                        start,
                        length: end.0 - start.0,
                        base: tick.floor | node_bits,
                        shift: layout.shift(Field::Sequence),
                    });
                    return Ok(window.id(next.position()));
                }
            }
        }
    }
}
