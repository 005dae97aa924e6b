mod common;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use common::{DAY, Failure, START, TestHost, layout, new_run, seeded};
use idgen_core::snowflake::{Generator, RESERVATION_MS};
use idgen_core::uuid::{self, Uuid};
use idgen_core::{Clock, Error, Field, Layout, Node, State, UnixMs};
use proptest::prelude::*;

struct Connection<'s>(Generator<'s>);

impl<'s> Connection<'s> {
    fn new(state: &'s State) -> Self {
        Self(Generator::new(state))
    }

    fn generate(&mut self, host: &TestHost, layout: Layout, worker: i64) -> Result<i64, Failure> {
        self.0.generate(host, (layout, Node { dc: 0, worker }))
    }
}

#[derive(Clone, Debug)]
enum Event {
    Generate { connection: usize, layout: usize, worker: i64, count: usize },
    Advance { micros: i64 },
    Freeze(bool),
    BreakDisk(bool),
}

fn generates() -> impl Strategy<Value = Event> {
    let count = prop_oneof![1..4_usize, 1..40_usize];
    (0..3_usize, 0..3_usize, 0..2_i64, count).prop_map(|(connection, layout, worker, count)| {
        Event::Generate { connection, layout, worker, count }
    })
}

fn advance(range: std::ops::Range<i64>) -> impl Strategy<Value = Event> {
    range.prop_map(|micros| Event::Advance { micros })
}

fn any_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        8 => generates(),
        3 => advance(-3000..3000),
        2 => advance(-3_000_000..3_000_000),
        1 => advance(-DAY * 1200..DAY * 1200),
        1 => any::<bool>().prop_map(Event::Freeze),
        1 => prop::bool::weighted(0.2).prop_map(Event::BreakDisk),
    ]
}

/// Short sequences, so that ticks run out; several tick lengths, phases and field orders.
fn small_layouts() -> impl Strategy<Value = [Layout; 3]> {
    let tick = prop::sample::select(vec![1, 1, 7, 10, 1000]);
    prop::array::uniform3((0..3, tick, 0..6, any::<bool>()).prop_map(
        |(epoch, tick, bits, last)| {
            let fields = if last {
                format!("worker=1 sequence={bits}")
            } else {
                format!("sequence={bits} worker=1")
            };
            layout(&format!("epoch={epoch}ms tick={tick}ms time=43 {fields}"))
        },
    ))
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Every server run has the same run ID, which is the worst that chance can do.
    #[test]
    fn ids_rise_and_stay_below_the_mark_under_any_clock_and_any_crashes(
        layouts in small_layouts(),
        max_lead in prop::sample::select(vec![0, 5, 1000]),
        runs in prop::collection::vec(prop::collection::vec(any_event(), 0..60), 1..4),
    ) {
        let host = TestHost::new(max_lead);
        let mut last = HashMap::new();
        for events in runs {
            let state = new_run(7);
            let mut connections = [(); 3].map(|()| Connection::new(&state));
            for event in events {
                match event {
                    Event::Advance { micros } => host.advance(micros),
                    Event::Freeze(frozen) => host.frozen.set(frozen),
                    Event::BreakDisk(broken) => host.disk.broken.set(broken),
                    Event::Generate { connection, layout, worker, count } => for _ in 0..count {
                        let layout = layouts[layout];
                        host.longest_sleep.take();
                        match connections[connection].generate(&host, layout, worker) {
                            Ok(id) => {
                                let before = last.insert((layout.to_bytes(), worker), id);
                                prop_assert!(before < Some(id));
                                let parts = layout.decode(id).unwrap();
                                prop_assert_eq!(parts.node.worker, worker);
                                prop_assert!(parts.time < host.disk.mark.get().time());
                            }
                            Err(Failure::Disk) => prop_assert!(host.disk.broken.get()),
                            Err(Failure::Core(error)) => {
                                let behind = host.disk.mark.get().time().since(host.now().ms);
                                prop_assert!(behind > DAY, "{error}");
                            }
                        }
                        let tick = Duration::from_millis(layout.tick_ms() as u64);
                        prop_assert!(host.longest_sleep.get() <= tick);
                    }
                }
            }
        }
    }

    #[test]
    fn with_a_sound_clock_mixed_layouts_keep_the_lead_within_its_bound(
        layouts in small_layouts(),
        max_lead in prop::sample::select(vec![0, 5, 1000]),
        events in prop::collection::vec(prop_oneof![generates(), advance(0..3000)], 0..100),
    ) {
        let (host, state) = (TestHost::new(max_lead), new_run(1));
        let mut connections = [(); 3].map(|()| Connection::new(&state));
        for event in events {
            match event {
                Event::Generate { connection, layout, worker, count } => for _ in 0..count {
                    let id = connections[connection].generate(&host, layouts[layout], worker).unwrap();
                    let lead = layouts[layout].time(id).unwrap().since(host.now().ms);
                    prop_assert!((1 - layouts[layout].tick_ms()..=max_lead).contains(&lead));
                }
                Event::Advance { micros } => host.advance(micros),
                _ => unreachable!(),
            }
        }
    }

    #[test]
    fn within_the_rate_of_the_format_an_id_has_the_time_of_the_clock(
        name in prop::sample::select(vec!["twitter", "js53", "sonyflake", "instagram"]),
        ticks in prop::collection::vec((1..4_i64, prop_oneof![0.0..0.02, 0.9..1.0]), 1..8),
    ) {
        let (host, state, layout) = (TestHost::new(1000), new_run(1), layout(name));
        let mut connection = Connection::new(&state);
        for (gap, share) in ticks {
            host.set(host.now().ms.0 + gap * layout.tick_ms());
            for _ in 0..=(layout.max(Field::Sequence) as f64 * share) as i64 {
                let id = connection.generate(&host, layout, 1).unwrap();
                prop_assert_eq!(layout.floor(layout.time(id).unwrap()), layout.floor(host.now().ms));
            }
        }
    }
}

#[test]
fn layouts_that_share_a_counter_never_repeat() {
    // Every worker of the first layout is used, so one of them has the other layouts'
    // counters.
    let layouts = [("10ms", 40, 3), ("7ms", 40, 0), ("1s", 22, 31)].map(|(tick, time, bits)| {
        layout(&format!("epoch=2029-12-31 tick={tick} time={time} worker=10 sequence={bits}"))
    });
    let (host, state) = (TestHost::new(1000), new_run(1));
    let mut connection = Connection::new(&state);
    let mut last = HashMap::new();
    for _ in 0..20 {
        host.advance(3000);
        let requests = (0..1024).map(|worker| (0, worker)).chain([(1, 0), (2, 0), (1, 0)]);
        for (index, worker) in requests {
            let id = connection.generate(&host, layouts[index], worker).unwrap();
            assert!(last.insert((index, worker), id) < Some(id));
            assert!(layouts[index].time(id).unwrap().since(host.now().ms) <= 1000);
        }
    }
}

#[test]
fn a_sustained_burst_uses_every_sequence_number() {
    for max_lead in [0, 1000] {
        let (host, state) = (TestHost::new(max_lead), new_run(1));
        let mut connection = Connection::new(&state);
        let ids: Vec<_> =
            (0..409_600).map(|_| connection.generate(&host, Layout::TWITTER, 0).unwrap()).collect();
        assert!(Layout::TWITTER.time(ids[ids.len() - 1]).unwrap() <= UnixMs(START + 100));
    }
}

#[test]
fn slow_traffic_spreads_evenly_over_shards() {
    for (name, gap) in
        [("twitter", 1000), ("twitter", 2000), ("twitter", 1_000_000), ("js53", 2000)]
    {
        let (host, state) = (TestHost::new(1000), new_run(1));
        let mut connection = Connection::new(&state);
        let mut shards = [0; 256];
        for _ in 0..256 * 200 {
            host.advance(gap);
            shards[connection.generate(&host, layout(name), 1).unwrap() as usize % 256] += 1;
        }
        assert!(shards.iter().all(|count| (140..260).contains(count)), "{name} {gap}: {shards:?}");
    }
}

/// Each makes up to five IDs in the same milliseconds as all the others.
#[test]
fn of_a_hundred_pairs_of_servers_with_one_node_ninety_nine_share_no_id() {
    let ids_of = |server: u64| -> HashSet<i64> {
        let (mut host, state) = (TestHost::new(1000), new_run(1));
        host.fingerprint = uuid::v8(Uuid::nil(), &server.to_le_bytes()).as_u64_pair().1;
        let mut connection = Connection::new(&state);
        let mut ids = HashSet::new();
        for tick in 0..40 {
            host.advance(1000);
            ids.extend(
                (0..=tick % 5).map(|_| connection.generate(&host, Layout::TWITTER, 3).unwrap()),
            );
        }
        ids
    };
    let servers: Vec<_> = (0..150).map(ids_of).collect();
    let pairs = (0..150).flat_map(|one| (0..one).map(move |other| (one, other)));
    let sharing = pairs.clone().filter(|(a, b)| !servers[*a].is_disjoint(&servers[*b])).count();
    assert!(sharing * 100 <= pairs.count(), "{sharing} pairs share an ID");
}

#[test]
fn quick_restarts_do_not_add_up_their_leads() {
    let host = TestHost::new(1000);
    for run in 0..50 {
        host.advance(100_000);
        let id = Connection::new(&new_run(run)).generate(&host, Layout::TWITTER, 0).unwrap();
        assert!(Layout::TWITTER.time(id).unwrap().since(host.now().ms) <= RESERVATION_MS);
    }
}

#[test]
fn a_disk_slower_than_the_reservation_still_gives_ids() {
    for write_ms in [1100, 20_000] {
        let (mut host, state) = (TestHost::new(1000), new_run(1));
        host.disk.write_ms = write_ms;
        let mut connection = Connection::new(&state);
        for _ in 0..100 {
            let id = connection.generate(&host, Layout::TWITTER, 0).unwrap();
            assert_eq!(Layout::TWITTER.time(id), Ok(host.now().ms));
        }
        assert_eq!(state.status(&host, host.disk.mark.get()).reservations, 2);
    }
}

#[test]
fn no_clock_reading_wraps() {
    let wide = layout("epoch=0001-01-01 time=50 sequence=12");
    let host = TestHost::new(1000);
    for ms in [i64::MIN, -1, 1 << 43, i64::MAX] {
        host.set(ms);
        let refused = Connection::new(&new_run(1)).generate(&host, wide, 0);
        assert!(matches!(refused, Err(Failure::Core(Error::Time { .. }))), "{ms}: {refused:?}");
    }
    assert_eq!(host.disk.mark.get().0, 0);
}
