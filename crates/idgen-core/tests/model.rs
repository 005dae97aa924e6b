//! The real step and reservation under loom, which tries each interleaving of their atomics and
//! locks with up to three preemptions.

use std::collections::HashSet;
use std::time::Duration;

use idgen_core::snowflake::{Generator, Host, Mark, MarkStore};
use idgen_core::{Clock, Error, Layout, Node, Now, State, UnixMs, uuid};
use loom::sync::{Mutex, MutexGuard};

const NOW: i64 = 1_893_456_000_000;
const HOUR: i64 = 3_600_000;

/// A connection to one database, with its clock standing still.
#[derive(Clone, Copy)]
struct Backend {
    database: u32,
    disk: &'static Mutex<Mark>,
    max_lead: i64,
}

struct Locked(u32, MutexGuard<'static, Mark>);

impl Clock for Backend {
    type Error = Error;

    fn now(&self) -> Now {
        Now { ms: UnixMs(NOW), nanos: 0 }
    }

    fn max_lead(&self) -> i64 {
        self.max_lead
    }

    fn sleep(&self, _: Duration) -> Result<(), Error> {
        Ok(())
    }
}

impl Host for Backend {
    fn max_clock_skew(&self) -> i64 {
        24 * HOUR
    }

    fn lock_mark(&self) -> Result<impl MarkStore<Error = Error>, Error> {
        Ok(Locked(self.database, self.disk.lock().unwrap()))
    }
}

impl MarkStore for Locked {
    type Error = Error;

    fn database(&self) -> u32 {
        self.0
    }

    fn read(&mut self) -> Result<Mark, Error> {
        Ok(*self.1)
    }

    fn write(&mut self, mark: Mark) -> Result<(), Error> {
        *self.1 = mark;
        Ok(())
    }
}

impl Backend {
    fn new(database: u32, mark: i64) -> Self {
        Self { database, disk: Box::leak(Box::new(Mutex::new(Mark(mark << 20)))), max_lead: 0 }
    }

    /// Generates rising IDs, each below the mark that is on disk when it is returned.
    fn generate(self, state: &State, count: usize) -> Vec<i64> {
        let (layout, mut generator) = (tiny(), Generator::new(state));
        let mut next = |_| {
            let id = generator.generate(&self, (layout, Node::default())).unwrap();
            assert!(layout.time(id).unwrap() < self.disk.lock().unwrap().time());
            id
        };
        let ids: Vec<_> = (0..count).map(&mut next).collect();
        assert!(ids.is_sorted_by(|a, b| a < b));
        ids
    }
}

/// Two IDs a second, so that a few calls use up a tick and a reservation.
fn tiny() -> Layout {
    "epoch=0 tick=1s time=41 sequence=1 worker=1".parse().unwrap()
}

fn check(model: fn(&'static State)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(move || {
        let state: &State = Box::leak(Box::default());
        state.seed(1);
        model(state);
    });
}

fn in_parallel<T: Eq + std::hash::Hash + Clone + 'static>(
    first: impl FnOnce() -> Vec<T> + 'static,
    second: impl FnOnce() -> Vec<T>,
) -> Vec<T> {
    let thread = loom::thread::spawn(first);
    let all = [second(), thread.join().unwrap()].concat();
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len(), "a value was repeated");
    all
}

#[test]
fn racing_connections_never_share_an_id_or_pass_the_mark() {
    check(|state| {
        let backend = Backend::new(0, 0);
        let ids = in_parallel(move || backend.generate(state, 2), || backend.generate(state, 2));
        assert!(ids.iter().max() < backend.generate(state, 1).first());
    });
}

#[test]
fn racing_first_calls_after_a_crash_start_above_the_old_mark() {
    check(|state| {
        let backend = Backend::new(0, NOW + HOUR);
        for id in in_parallel(move || backend.generate(state, 1), || backend.generate(state, 1)) {
            let beyond = tiny().time(id).unwrap().since(UnixMs(NOW + HOUR));
            assert!((0..=1000).contains(&beyond));
        }
    });
}

#[test]
fn one_database_raising_the_counter_never_carries_another_past_its_own_mark() {
    check(|state| {
        let (ahead, fresh) = (Backend::new(0, NOW + HOUR), Backend::new(1, 0));
        in_parallel(move || ahead.generate(state, 1), || fresh.generate(state, 2));
    });
}

#[test]
fn a_reset_never_makes_a_sound_node_repeat() {
    check(|state| {
        // With room to borrow, nothing waits, so a clock that stands still is a sound one.
        let backend = Backend { max_lead: 5000, ..Backend::new(0, 0) };
        let before = backend.generate(state, 1);
        let reset = move || state.reset(&backend, true).map(|_| before).unwrap();
        in_parallel(reset, || backend.generate(state, 2));
    });
}

#[test]
fn racing_connections_never_share_a_time_based_uuid() {
    check(|state| {
        let backend = Backend::new(0, 0);
        let generate = move || (0..2).map(|_| uuid::v7(state, &backend, 0).unwrap()).collect();
        in_parallel(generate, generate);
    });
}
