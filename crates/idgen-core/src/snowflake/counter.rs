//! The shared counters, and which node uses which.

use super::{RESERVATION_MS, scramble};
use crate::atomic::{AtomicU64, Line, SeqCst};
use crate::{Field, Layout, Node, UnixMs};

/// A point on a time line of 2^20 positions per millisecond.
///
/// Each layout reads a position as a tick and a sequence number, the distance from the tick's
/// start. A later position is a greater ID in every layout, so any layouts can share a counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position(pub u64);

impl Position {
    pub const BITS: u32 = 20;

    /// The last tick start that a counter and the mark above it have room for, in September 2248.
    pub const LAST: UnixMs = UnixMs((1 << 43) - 1 - 2 * RESERVATION_MS);

    /// The first position of `time`, which is between 1970 and the limit of a mark.
    pub fn at(time: UnixMs) -> Self {
        Self((time.0 as u64) << Self::BITS)
    }

    pub fn time(self) -> UnixMs {
        UnixMs((self.0 >> Self::BITS) as i64)
    }
}

/// A counter's value. Its upper 63 bits are the last position taken. Its lowest bit tells of a
/// late start: that the first ID of that tick had a sequence number above 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reading(pub u64);

impl Reading {
    pub fn new(position: Position, late_start: bool) -> Self {
        Self(position.0 << 1 | u64::from(late_start))
    }

    #[inline]
    pub fn position(self) -> Position {
        Position(self.0 >> 1)
    }

    pub fn late_start(self) -> bool {
        self.0 & 1 == 1
    }

    /// The value of a counter that was raised to `time`. No ID gives one like it at the start of a
    /// tick, since a start at sequence number 0 is not late.
    pub fn raised(time: UnixMs) -> Self {
        Self::new(Position::at(time), true)
    }

    /// The next position of the same tick.
    #[inline]
    pub fn successor(self) -> Self {
        Self(self.0.wrapping_add(2))
    }
}

/// The counters in each half of the table. The model checker, loom, tracks every atomic, so its
/// build has few.
const BANK: usize = if cfg!(feature = "model") { 2 } else { 1024 };

/// A table of fixed size, which no number of nodes can fill. Nodes that land on one counter share
/// its rate, and still never repeat.
#[repr(C)]
pub(crate) struct Counters([Line; 2 * BANK]);

impl Default for Counters {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Line::default()))
    }
}

impl Counters {
    /// The counter of `node`, which `layout` has checked.
    ///
    /// Layouts with the same ticks and sequence width fit on one counter at no cost, and share it.
    /// Others would push each other ahead of the clock, so they start elsewhere in the table, and
    /// ticks over 1 ms have a bank of their own.
    pub(super) fn of(&self, layout: &Layout, node: Node) -> &AtomicU64 {
        let tick_ms = layout.tick_ms();
        // The cadence is all that decides which positions a layout uses: how long its ticks are,
        // where they begin, and how many sequence numbers each has.
        let phase = layout.epoch().0.rem_euclid(tick_ms);
        let cadence = (tick_ms << 20 | phase << 8) as u64 | u64::from(layout.bits(Field::Sequence));
        let number = layout.node_number(node) as u64;
        let index = number.wrapping_add(scramble(cadence)) as usize % BANK;
        &self.0[if tick_ms == 1 { index } else { BANK + index }].0
    }

    fn all(&self) -> impl Iterator<Item = &AtomicU64> {
        self.0.iter().map(|line| &line.0)
    }

    /// Brings every counter up to `floor`.
    pub(super) fn raise(&self, floor: UnixMs) {
        for counter in self.all() {
            counter.fetch_max(Reading::raised(floor).0, SeqCst);
        }
    }

    /// Brings every counter that is beyond `ceiling` back to it.
    pub(super) fn lower(&self, ceiling: UnixMs) {
        for counter in self.all() {
            counter.fetch_min(Reading::new(Position::at(ceiling), false).0, SeqCst);
        }
    }

    pub(crate) fn latest(&self) -> Option<UnixMs> {
        Some(self.latest_until(UnixMs::INFINITY)).filter(|time| *time > UnixMs(0))
    }

    /// How far the furthest counter has come, of those that are not beyond `limit`.
    pub(super) fn latest_until(&self, limit: UnixMs) -> UnixMs {
        let times = self.all().map(|counter| Reading(counter.load(SeqCst)).position().time());
        times.filter(|time| *time <= limit).max().unwrap_or_default()
    }
}
