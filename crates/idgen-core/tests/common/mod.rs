//! Strategies, and a host whose clock the test moves.
#![allow(dead_code, reason = "each test file uses a part")]

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use idgen_core::snowflake::{Host, Mark, MarkStore};
use idgen_core::{Clock, Error, Layout, Now, State, UnixMs};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// 2030-01-01, in Unix ms.
pub const START: i64 = 1_893_456_000_000;
pub const DAY: i64 = 86_400_000;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(9562), failure_persistence: None, ..Config::default() }
}

pub fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

pub fn new_run(seed: u128) -> Box<State> {
    let state = Box::<State>::default();
    state.seed(seed);
    state
}

/// Any valid layout: every order of fields, and the extremes of each limit.
pub fn any_layout() -> impl Strategy<Value = Layout> {
    let (first, last) = (-62_135_596_800_000_i64, 253_370_764_800_000);
    let epoch = prop_oneof![Just(first), Just(last), Just(0), first..=last];
    let tick = prop_oneof![Just(1), Just(1000), 1..=1000];
    let names = Just(vec!["dc", "worker", "sequence"]).prop_shuffle();
    let bits = prop::array::uniform3(prop_oneof![Just(0), Just(31), 0..=31_u8]);
    (epoch, tick, 1..=63_u8, names, bits).prop_map(|(epoch, tick, time, names, bits)| {
        let (mut text, mut left) =
            (format!("epoch={epoch}ms tick={tick}ms time={time}"), 63 - time);
        for (name, bits) in names.into_iter().zip(bits) {
            text += &format!(" {name}={}", left.min(bits));
            left -= left.min(bits);
        }
        layout(&text)
    })
}

pub struct TestHost {
    pub nanos: Rc<Cell<i128>>,
    pub frozen: Cell<bool>,
    pub max_lead: i64,
    pub fingerprint: u64,
    pub disk: Disk,
    pub longest_sleep: Cell<Duration>,
}

#[derive(Clone, Default)]
pub struct Disk {
    pub mark: Rc<Cell<Mark>>,
    pub broken: Rc<Cell<bool>>,
    pub write_ms: i128,
    clock: Rc<Cell<i128>>,
}

#[derive(Debug, PartialEq)]
pub enum Failure {
    Core(Error),
    Disk,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl TestHost {
    pub fn new(max_lead: i64) -> Self {
        let (frozen, disk, longest_sleep): (_, Disk, _) = Default::default();
        let (nanos, fingerprint) = (disk.clock.clone(), 0x9e37_79b9_7f4a_7c15);
        let host = Self { nanos, frozen, max_lead, fingerprint, disk, longest_sleep };
        host.set(START);
        host
    }

    pub fn set(&self, ms: i64) {
        self.nanos.set(i128::from(ms) * 1_000_000);
    }

    pub fn advance(&self, micros: i64) {
        self.nanos.set(self.nanos.get() + i128::from(micros) * 1000);
    }
}

impl Clock for TestHost {
    type Error = Failure;

    fn now(&self) -> Now {
        let nanos = self.nanos.get();
        Now {
            ms: UnixMs(nanos.div_euclid(1_000_000) as i64),
            nanos: nanos.rem_euclid(1_000_000_000) as u32,
        }
    }

    fn max_lead(&self) -> i64 {
        self.max_lead
    }

    fn sleep(&self, duration: Duration) -> Result<(), Failure> {
        self.longest_sleep.set(self.longest_sleep.get().max(duration));
        if !self.frozen.get() {
            self.nanos.set(self.nanos.get() + duration.as_nanos() as i128);
        }
        Ok(())
    }
}

impl Host for TestHost {
    fn max_clock_skew(&self) -> i64 {
        DAY
    }

    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn lock_mark(&self) -> Result<impl MarkStore<Error = Failure>, Failure> {
        Ok(self.disk.clone())
    }
}

impl MarkStore for Disk {
    type Error = Failure;

    fn database(&self) -> u32 {
        0
    }

    fn read(&mut self) -> Result<Mark, Failure> {
        Ok(self.mark.get())
    }

    fn write(&mut self, mark: Mark) -> Result<(), Failure> {
        if self.broken.get() {
            return Err(Failure::Disk);
        }
        self.mark.set(mark);
        self.clock.set(self.clock.get() + self.write_ms * 1_000_000);
        Ok(())
    }
}
