mod common;

use common::{DAY, START, TestHost, layout, new_run, seeded};
use idgen_core::snowflake::Generator;
use idgen_core::{Clock, Layout, Node, UnixMs};
use proptest::prelude::*;

const LAYOUTS: [&str; 4] =
    ["twitter", "sonyflake", "js53", "epoch=2020-01-01 tick=1s time=30 worker=4 sequence=3"];

fn node(worker: i64) -> Node {
    Node { dc: 0, worker }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_latest_id_parts_past_ids_from_later_ones(
        text in prop::sample::select(LAYOUTS.to_vec()),
        steps in prop::collection::vec((-5000..5000_i64, 0..300_usize), 1..20),
    ) {
        let (host, layout, state) = (TestHost::new(1000), layout(text), new_run(1));
        let mut generator = Generator::new(&state);
        for (micros, count) in steps {
            host.advance(micros);
            for _ in 0..count {
                let floor = state.latest_id(&layout, node(3)).unwrap();
                let id = generator.generate(&host, (layout, node(3))).unwrap();
                prop_assert!(floor < id);
                prop_assert_eq!(state.latest_id(&layout, node(3)), Ok(id));
            }
        }
    }

    #[test]
    fn a_node_that_overtakes_passes_every_earlier_id(
        text in prop::sample::select(LAYOUTS.to_vec()),
        turns in prop::collection::vec((0..16_i64, -100_000..2000_i64), 1..20),
    ) {
        let (host, layout, state) = (TestHost::new(1000), layout(text), new_run(1));
        let mut generator = Generator::new(&state);
        let mut highest = 0;
        for (worker, micros) in turns {
            host.advance(micros);
            state.overtake(&host, &layout, node(worker)).unwrap();
            let floor = state.latest_id(&layout, node(worker)).unwrap();
            let id = generator.generate(&host, (layout, node(worker))).unwrap();
            prop_assert!(highest < floor && floor < id);
            highest = id;
        }
    }
}

#[test]
fn no_node_follows_one_that_is_beyond_the_skew() {
    let (host, layout, state) = (TestHost::new(1000), Layout::TWITTER, new_run(1));
    host.set(START + 2 * DAY);
    state.overtake(&host, &layout, node(9)).unwrap();
    host.set(START);
    assert_eq!(state.overtake(&host, &layout, node(3)), Ok(UnixMs(START)));
    let id = Generator::new(&state).generate(&host, (layout, node(3))).unwrap();
    assert_eq!(layout.time(id), Ok(host.now().ms));
}
