//! The durable mark: a time on disk that no issued ID has reached.

use super::counter::Position;
use super::{Host, check_skew, lead_limit};
use crate::atomic::{AtomicI64, AtomicU64, SeqCst};
use crate::{Error, State, UnixMs};

/// How far ahead of the IDs a mark is written, and so how often it is flushed.
pub const RESERVATION_MS: i64 = 1000;

const RUN_ID_BITS: u32 = 20;
const RUN_ID_MASK: u64 = (1 << RUN_ID_BITS) - 1;

/// A mark as it is stored: `Unix ms << 20 | run_id`, never negative. Dumps hold this number, so the
/// format is frozen. The run ID is a random number that stands for the server run that wrote it,
/// from one start of the server to its next. A database that has issued nothing has the mark 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark(pub i64);

impl Mark {
    fn new(time: UnixMs, run_id: u64) -> Self {
        Self(time.0 << RUN_ID_BITS | run_id as i64)
    }

    /// The time that no issued ID has reached.
    pub fn time(self) -> UnixMs {
        UnixMs(self.0.max(0) >> RUN_ID_BITS)
    }

    /// The same time under a run ID that is not this mark's. Whoever finds it takes it for another
    /// server run's mark and starts above it, which is safe whatever it has replaced.
    pub fn disowned(self) -> Self {
        Self::new(self.time(), self.run_id().wrapping_sub(1) & RUN_ID_MASK)
    }

    fn run_id(self) -> u64 {
        self.0 as u64 & RUN_ID_MASK
    }
}

/// Sole access to one database's mark.
pub trait MarkStore {
    /// The server's error.
    type Error;

    /// A number for the database that is the same on every call.
    fn database(&self) -> u32;

    /// Returns the mark, which by then is on disk.
    fn read(&mut self) -> Result<Mark, Self::Error>;

    /// Replaces the mark, and returns once it is on disk.
    fn write(&mut self, mark: Mark) -> Result<(), Self::Error>;

    /// Times that the IDs of the server's other databases may have come up to before it started.
    fn other_marks(&mut self) -> Result<Vec<UnixMs>, Self::Error> {
        Ok(Vec::new())
    }

    /// Brings each of [`Self::other_marks`] that is beyond `ceiling` back to it.
    fn lower_other_marks(&mut self, _ceiling: UnixMs) -> Result<(), Self::Error> {
        Ok(())
    }
}

const DATABASES: usize = if cfg!(feature = "model") { 2 } else { 1024 };

/// What this server run knows of the marks that it wrote.
#[repr(C)]
pub(crate) struct OwnMarks {
    run_id: AtomicU64,
    writes: AtomicU64,
    /// The highest time written, by database number modulo the length. With it, an earlier server
    /// run's mark is told from ours even when the two random run IDs happen to be equal.
    highest: [AtomicI64; DATABASES],
}

impl Default for OwnMarks {
    fn default() -> Self {
        let highest = std::array::from_fn(|_| AtomicI64::default());
        Self { run_id: AtomicU64::default(), writes: AtomicU64::default(), highest }
    }
}

impl OwnMarks {
    pub(crate) fn seed(&self, random: u64) {
        self.run_id.store(random & RUN_ID_MASK, SeqCst);
    }

    pub(crate) fn writes(&self) -> u64 {
        self.writes.load(SeqCst)
    }

    /// Whether `mark` bears the current run ID, which a reset changes.
    pub(super) fn is_current(&self, mark: Mark) -> bool {
        mark.run_id() == self.run_id.load(SeqCst)
    }

    fn highest(&self, store: &impl MarkStore) -> &AtomicI64 {
        &self.highest[store.database() as usize % DATABASES]
    }

    /// Writes a mark at `time`, or at the highest time written before, which DROP EXTENSION or a
    /// restore may have taken off the disk.
    fn write<S: MarkStore>(&self, store: &mut S, time: UnixMs) -> Result<Mark, S::Error> {
        let time = time.max(UnixMs(self.highest(store).load(SeqCst)));
        let mark = Mark::new(time, self.run_id.load(SeqCst));
        store.write(mark)?;
        self.highest(store).fetch_max(time.0, SeqCst);
        self.writes.fetch_add(1, SeqCst);
        Ok(mark)
    }
}

impl State {
    /// Returns a mark of this server run that is on disk and later than `needed`.
    pub(super) fn reserve<H: Host>(&self, host: &H, needed: UnixMs) -> Result<Mark, H::Error> {
        let mut store = host.lock_mark()?;
        let found = store.read()?;
        let now = host.now().ms;
        // The new mark is counted from the clock. That may have jumped ahead since the caller
        // checked it, so it is believed only up to one reservation beyond what is needed.
        let base = now.min(needed.plus(RESERVATION_MS));

        let ours = self.own_marks.is_current(found)
            && (1..=self.own_marks.highest(&store).load(SeqCst)).contains(&found.time().0);
        if ours && needed < found.time() {
            return Ok(found);
        }
        let time = if ours {
            needed.max(base).plus(RESERVATION_MS)
        } else {
            // Another server run or server wrote it, and any node may have issued IDs up to it. Our
            // own marks raise nothing, or each new connection would push IDs further ahead.
            check_skew(host, now, found.time(), "the durable mark")?;
            found.time().within(UnixMs(0), Position::LAST, "the generator")?;
            let floor = found.time().max(self.floor_of_other_databases(host, &mut store, now)?);
            self.counters.raise(floor);
            // A second is added to the clock, not to the old mark. Otherwise each of several quick
            // restarts would leave the IDs another second ahead.
            base.plus(RESERVATION_MS).max(needed.max(floor).plus(1))
        };
        self.own_marks.write(&mut store, time.min(Position::LAST.plus(2 * RESERVATION_MS)))
    }

    /// Databases share the counters, so the first one to generate after a start raises them for
    /// all. A mark beyond the skew is left out, since it must fail no database but its own.
    fn floor_of_other_databases<S: MarkStore>(
        &self,
        host: &impl Host,
        store: &mut S,
        now: UnixMs,
    ) -> Result<UnixMs, S::Error> {
        if self.own_marks.writes() > 0 {
            return Ok(UnixMs(0));
        }
        let limit = now.plus(host.max_clock_skew()).min(Position::LAST);
        Ok(store.other_marks()?.into_iter().filter(|time| *time <= limit).max().unwrap_or_default())
    }

    /// Gives a new, empty store the highest mark that this server run wrote for its database.
    pub fn restore_mark<S: MarkStore>(&self, store: &mut S) -> Result<(), S::Error> {
        if self.own_marks.highest(store).load(SeqCst) > 0 {
            self.own_marks.write(store, UnixMs(0))?;
        }
        Ok(())
    }

    /// Gives up what a wrong clock left in the future, and returns the marks before and after.
    /// The caller keeps every other database from locking its mark meanwhile.
    ///
    /// Counters and the mark come down only as far as a sound clock could have taken them, so
    /// nodes that the wrong clock never touched keep every promise.
    ///
    /// While IDs can be generated it takes `force`: the clock may be the one that is behind.
    pub fn reset<H: Host>(&self, host: &H, force: bool) -> Result<(Mark, Mark), H::Error> {
        let mut store = host.lock_mark()?;
        let found = store.read()?;
        // These are the times that a call checks against the skew.
        let reserved = if self.own_marks.is_current(found) { RESERVATION_MS } else { 0 };
        let furthest = self.counters.latest().unwrap_or_default().max(found.time().plus(-reserved));
        let lead_ms = furthest.since(host.now().ms).max(0);
        if !force && lead_ms <= host.max_clock_skew() {
            return Err(Error::NeedlessReset { lead_ms }.into());
        }
        let ceiling = host.now().ms.plus(lead_limit(host)).plus(RESERVATION_MS);
        ceiling.within(UnixMs(0), Position::LAST, "the generator")?;

        // Under the outgoing run ID, the next call takes the mark for another server run's and
        // starts above it.
        let run_id = self.own_marks.run_id.load(SeqCst);
        let kept = Mark::new(found.time().min(ceiling), run_id);
        store.write(kept)?;
        store.lower_other_marks(ceiling)?;
        // The run ID changes first. A connection that sees a lowered counter then also sees that the
        // mark which it remembers is out of date.
        self.own_marks.seed(run_id + 1);
        for highest in &self.own_marks.highest {
            highest.fetch_min(ceiling.0, SeqCst);
        }
        self.counters.lower(ceiling);
        Ok((found, kept))
    }
}
