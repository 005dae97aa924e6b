//! Where a node's IDs stand, for the guard of `id_feed`.

use super::Host;
use super::counter::{Position, Reading};
use super::step;
use crate::atomic::SeqCst;
use crate::{Error, Field, Layout, Node, State, UnixMs};

impl State {
    /// The last ID that `node` has generated, or a greater one that it has skipped. All of its later
    /// IDs are above this one. It is -1 before the first.
    ///
    /// Until the first ID of a server run, the counters know nothing of earlier runs.
    pub fn latest_id(&self, layout: &Layout, node: Node) -> Result<i64, Error> {
        let node_bits = layout.node_bits(node)?;
        let last = Reading(self.counters.of(layout, node).load(SeqCst)).position();
        if last.time() < layout.epoch().max(UnixMs(1)) {
            return Ok(-1);
        }
        let tick = step::tick_at(layout, last.time())?;
        let sequence = last.0.min(step::end_of(layout, tick).0 - 1) - Position::at(tick.start).0;
        Ok(tick.floor | node_bits | (sequence << layout.shift(Field::Sequence)) as i64)
    }

    /// Moves `node` to a later tick than the clock or any node has reached, and returns the time
    /// that it passed. A node beyond the skew generates nothing, and is not followed there.
    pub fn overtake<H: Host>(
        &self,
        host: &H,
        layout: &Layout,
        node: Node,
    ) -> Result<UnixMs, H::Error> {
        layout.node_bits(node)?;
        let now = host.now();
        let furthest = self.counters.latest_until(now.ms.plus(host.max_clock_skew())).max(now.ms);
        let tick = step::tick_at(layout, furthest)?;
        let next = step::tick_at(layout, tick.start.plus(layout.tick_ms()))?;
        // Without this wait, two nodes that take turns would drive each other ahead of the clock.
        if let Some(duration) = now.wait_for(next.start, 0, layout.tick_ms()) {
            self.wait(host, duration)?;
        }
        self.counters.of(layout, node).fetch_max(Reading::raised(next.start).0, SeqCst);
        Ok(furthest)
    }
}
