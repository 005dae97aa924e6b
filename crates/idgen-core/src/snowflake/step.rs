//! The step from one ID to the next, as a pure function.
//!
//! | The counter is | The next position is |
//! |---|---|
//! | Before the clock's tick | In that tick: at 0 after a busy tick, else at `quiet_start` |
//! | In that tick or a later one, with numbers left | The next one |
//! | At a tick's end, with the lead under `max_lead` | The start of the next tick |
//! | At a tick's end, with a greater lead | The same, after a wait of one tick at most |

use std::time::Duration;

use super::counter::{Position, Reading};
use super::scramble;
use crate::layout::Tick;
use crate::{Error, Field, Layout, Now, UnixMs};

pub(super) enum Step {
    /// Store this value in the counter. Its position lies in this tick.
    Take(Reading, Tick),
    /// Sleep; after that, the tick that starts at this time may be taken whatever the clock says.
    Wait(Duration, UnixMs),
}

/// Decides what follows `last`. `waited_for` is the tick of the caller's latest [`Step::Wait`], and
/// `server` is the host's fingerprint.
pub(super) fn step(
    layout: &Layout,
    last: Reading,
    now: Now,
    max_lead: i64,
    waited_for: UnixMs,
    server: u64,
) -> Result<Step, Error> {
    let clock = tick_at(layout, now.ms)?;
    if last.position() < Position::at(clock.start) {
        let is_busy = follows_busy_tick(layout, last, clock, server);
        let first = if is_busy { 0 } else { quiet_start(layout, clock.start, server) };
        let position = Position(Position::at(clock.start).0 + first);
        return Ok(Step::Take(Reading::new(position, first > 0), clock));
    }

    let tick = tick_at(layout, last.position().time())?;
    // Servers that were restored from one dump all begin at its mark, so they need their offsets.
    let first = quiet_start(layout, tick.start, server);
    if last == Reading::raised(tick.start) && first > 0 {
        return Ok(Step::Take(Reading::new(Position(last.position().0 + first), true), tick));
    }
    if last.position().0 + 1 < end_of(layout, tick).0 {
        return Ok(Step::Take(last.successor(), tick));
    }

    let next = tick_at(layout, tick.start.plus(layout.tick_ms()))?;
    // A tick that began late has run out early. Its caller may be within the format's rate, where
    // an ID's time must be the clock's, so it waits instead of borrowing.
    let max_lead = if last.late_start() && tick == clock { 0 } else { max_lead };
    Ok(match now.wait_for(next.start, max_lead, layout.tick_ms()) {
        Some(duration) if next.start > waited_for => Step::Wait(duration, next.start),
        _ => Step::Take(Reading::new(Position::at(next.start), false), next),
    })
}

/// The tick that holds `time`, if the layout and the counters both have room for it.
pub(super) fn tick_at(layout: &Layout, time: UnixMs) -> Result<Tick, Error> {
    let tick = layout.tick_at(time)?;
    tick.start.within(UnixMs(0), Position::LAST, "the generator")?;
    Ok(tick)
}

/// The position after the last one that `tick` has a sequence number for.
pub(super) fn end_of(layout: &Layout, tick: Tick) -> Position {
    Position(Position::at(tick.start).0 + capacity(layout))
}

/// How many IDs a tick holds: one for each sequence number, as far as it has positions for them.
fn capacity(layout: &Layout) -> u64 {
    (layout.max(Field::Sequence) + 1).min(layout.tick_ms() << Position::BITS) as u64
}

/// The first sequence number of a quiet tick.
fn quiet_start(layout: &Layout, start: UnixMs, server: u64) -> u64 {
    (spread(layout, start) + offset(layout, server)) % capacity(layout)
}

/// Keeps apart two servers that have one node number by mistake, while each makes fewer IDs in a
/// tick than their offsets differ by. One that varied by tick would make them meet sooner or later.
fn offset(layout: &Layout, server: u64) -> u64 {
    // As in `spread`, a long tick skips fewer numbers.
    let share = if layout.tick_ms() <= 10 { 2 } else { 16 };
    server % (capacity(layout) / share).max(1)
}

/// The part that all servers have in common. Without it, slow traffic would give the same sequence
/// number again and again, and `id % n` would fill one shard.
fn spread(layout: &Layout, start: UnixMs) -> u64 {
    // A tick that starts late may run out early, and its caller then waits for the next one. So a
    // long tick skips fewer numbers. Skipping is of no use unless the sequence is the lowest field.
    let range = match (layout.shift(Field::Sequence), layout.tick_ms()) {
        (0, 1) => capacity(layout),
        (0, _) => capacity(layout) / 16,
        _ => 1,
    };
    scramble(start.0 as u64) % range.clamp(1, 256)
}

/// Whether the tick just before `tick` used a sixteenth of its sequence, so that `tick` is likely
/// to need all of its own.
fn follows_busy_tick(layout: &Layout, last: Reading, tick: Tick, server: u64) -> bool {
    let previous = tick.start.plus(-layout.tick_ms()).max(UnixMs(0));
    let first = if last.late_start() { quiet_start(layout, previous, server) } else { 0 };
    last.position().0 >= Position::at(previous).0 + first + capacity(layout) / 16
}
