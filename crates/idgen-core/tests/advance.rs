mod common;

use common::{DAY, Failure, START, TestHost, layout, new_run, seeded};
use idgen_core::snowflake::Generator;
use idgen_core::{Clock, Error, Layout, Node, UnixMs};
use proptest::prelude::*;

const NODE: Node = Node { dc: 0, worker: 0 };

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn ids_pass_the_given_one_and_every_earlier_one(
        text in prop::sample::select(vec![
            "twitter",
            "sonyflake",
            "epoch=2020-01-01 tick=1s time=30 worker=2 sequence=31",
        ]),
        offsets in prop::collection::vec(prop_oneof![-3000..3000_i64, -DAY..DAY - 3000], 1..4),
        restarts: bool,
    ) {
        let (host, layout, state) = (TestHost::new(1000), layout(text), new_run(1));
        let mut generator = Generator::new(&state);
        let mut highest = generator.generate(&host, (layout, NODE)).unwrap();
        for offset in offsets {
            let (id, before) = (layout.ceil(UnixMs(START + offset)), host.disk.mark.get());
            prop_assert!(state.advance(&host, &layout, id).unwrap().time() >= before.time());
            highest = highest.max(id);
        }

        let next_run = new_run(2);
        if restarts {
            generator = Generator::new(&next_run);
        }
        prop_assert!(generator.generate(&host, (layout, NODE)).unwrap() > highest);
    }
}

#[test]
fn an_advance_that_fails_moves_nothing() {
    let (host, layout, state) = (TestHost::new(1000), Layout::TWITTER, new_run(1));
    let too_far = state.advance(&host, &layout, layout.floor(UnixMs(START + DAY)));
    assert!(matches!(too_far, Err(Failure::Core(Error::ClockBehind { .. }))));

    host.disk.broken.set(true);
    let unwritten = state.advance(&host, &layout, layout.floor(UnixMs(START + 5000)));
    assert_eq!(unwritten, Err(Failure::Disk));
    host.disk.broken.set(false);

    let id = Generator::new(&state).generate(&host, (layout, NODE)).unwrap();
    assert_eq!(layout.time(id), Ok(host.now().ms));
}
