//! One connection's view of the shared counters.

use super::counter::{Position, Reading};
use super::step::{self, Step};
use super::{Host, Mark, RESERVATION_MS, check_skew, lead_limit};
use crate::atomic::{AtomicU64, SeqCst};
use crate::{Field, Layout, Node, State, UnixMs};

/// A jump of the clock during a flush looks like a slow flush. Counting no flush as slower than
/// this limits how far such a jump can move the mark.
const SLOWEST_FLUSH_MS: i64 = 30_000;

/// Names the layout and the node of an ID. Most callers pass a `(Layout, Node)`.
///
/// A server can pass its arguments as they arrive instead. The generator resolves a request at
/// most once a millisecond while it stays the same, so checking it costs next to nothing.
pub trait Request<H: Host>: Copy + PartialEq {
    /// The layout and node that are asked for, or why the call is refused.
    fn resolve(self, host: &H) -> Result<(Layout, Node), H::Error>;

    /// Lets the server note or refuse what [`Self::resolve`] gave, before an ID is generated under
    /// it. It is called after the mark has been checked, with no lock held.
    fn admit(self, _layout: &Layout, _node: Node) -> Result<(), H::Error> {
        Ok(())
    }
}

impl<H: Host> Request<H> for (Layout, Node) {
    fn resolve(self, _: &H) -> Result<Self, H::Error> {
        Ok(self)
    }
}

/// Generates IDs for one connection. Its size is fixed, and it holds no lock between calls.
pub struct Generator<'s, R = (Layout, Node)> {
    state: &'s State,
    /// A mark known to be on disk.
    mark: Option<Mark>,
    window: Option<Window<'s, R>>,
}

/// The positions of the tick in which the last ID was generated, as far as they lie below the mark.
///
/// While the request is the same and the clock reads the same millisecond, every check that the
/// last call passed holds for all of them. Taking one then needs only the compare-and-swap.
struct Window<'s, R> {
    request: R,
    counter: &'s AtomicU64,
    clock: UnixMs,
    start: Position,
    length: u64,
    /// The ID with sequence 0.
    base: i64,
    /// How many bits of an ID lie below its sequence.
    shift: u8,
}

impl<R> Window<'_, R> {
    #[inline]
    fn id(&self, position: Position) -> i64 {
        self.base | ((position.0 - self.start.0) << self.shift) as i64
    }

    /// The next ID, unless the counter has left the window.
    #[inline]
    fn take(&self) -> Option<i64> {
        let mut last = Reading(self.counter.load(SeqCst));
        loop {
            let next = last.successor();
            if !(1..self.length).contains(&next.position().0.wrapping_sub(self.start.0)) {
                return None;
            }
            match self.counter.compare_exchange(last.0, next.0, SeqCst, SeqCst) {
                Ok(_) => return Some(self.id(next.position())),
                Err(seen) => last = Reading(seen),
            }
        }
    }
}

impl<'s, R> Generator<'s, R> {
    /// A generator that has read no mark yet.
    pub const fn new(state: &'s State) -> Self {
        Self { state, mark: None, window: None }
    }

    /// Whether the counters are known to be above the mark, which any ID makes sure of.
    pub fn has_read_mark(&self, host: &impl Host) -> bool {
        self.mark.is_some() && !host.mark_may_have_changed()
    }

    /// The next ID of a layout and node. A call that fails has used up no ID.
    #[inline(always)]
    pub fn generate<H: Host>(&mut self, host: &H, request: R) -> Result<i64, H::Error>
    where
        R: Request<H>,
    {
        if let Some(window) = &self.window
            && window.request == request
            && !host.mark_may_have_changed()
            && window.clock == host.now().ms
            && let Some(id) = window.take()
        {
            return Ok(id);
        }
        self.generate_with_checks(host, request)
    }

    /// Checks the request, the clock and the mark, takes a position and opens its window.
    #[cold]
    #[inline(never)]
    fn generate_with_checks<H: Host>(&mut self, host: &H, request: R) -> Result<i64, H::Error>
    where
        R: Request<H>,
    {
        self.window = None;
        let (ref layout, node) = request.resolve(host)?;
        let node_bits = layout.node_bits(node)?;
        if host.mark_may_have_changed() {
            let stored = host.peek_mark()?;
            self.mark = self.mark.filter(|remembered| *remembered == stored);
        }
        request.admit(layout, node)?;
        if self.mark.is_some() {
            host.await_standbys()?;
        }

        let counter = self.state.counters.of(layout, node);
        let max_lead = lead_limit(host);
        let mut reserved_at = UnixMs::INFINITY;
        let mut waited_for = UnixMs::NEG_INFINITY;
        loop {
            // The counter is read first. Another connection could move it past a reading of the
            // clock that was taken earlier, and that clock would then seem to be behind.
            let last = Reading(counter.load(SeqCst));
            let now = self.state.watch_clock(host);
            self.mark = self.mark.filter(|mark| self.state.own_marks.is_current(*mark));
            let bound = self.mark.unwrap_or_default().time();

            let step = step::step(layout, last, now, max_lead, waited_for, host.fingerprint())?;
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
                    self.mark =
                        Some(self.state.reserve(host, next.position().time().plus(margin))?);

                    // So it does for a slow standby, but only from its second delay. The first
                    // may be an outage, which says nothing of the next write.
                    let flushed_at = host.now().ms;
                    host.await_standbys()?;
                    let is_first = reserved_at == UnixMs::INFINITY;
                    let outage = if is_first { host.now().ms.since(flushed_at) } else { 0 };
                    reserved_at = now.ms.plus(outage);
                }
                Step::Take(next, tick) => {
                    if counter.compare_exchange(last.0, next.0, SeqCst, SeqCst).is_err() {
                        continue;
                    }
                    let start = Position::at(tick.start);
                    let end = step::end_of(layout, tick).min(Position::at(bound));
                    let window = self.window.insert(Window {
                        request,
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
