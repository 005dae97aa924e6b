mod common;

use std::collections::HashSet;

use common::{Failure, START, TestHost, new_run, seeded};
use idgen_core::uuid::{self, ByteOrder, Domain, Micros, Uuid};
use idgen_core::{Clock, Error, Moment, UnixMs};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn time_based_versions_never_repeat_under_any_clock(
        steps in prop::collection::vec(prop_oneof![Just(0), -5..5_i64, -4_000_000_000..4_000_000_000_i64], 0..200),
        random: u64,
    ) {
        let (host, state) = (TestHost::new(0), new_run(random.into()));
        let (mut v6, mut v7, mut seen) = (Uuid::nil(), Uuid::nil(), HashSet::new());
        for micros in steps {
            host.advance(micros);
            let next = (uuid::v6(&state, &host, None).unwrap(), uuid::v7(&state, &host, random).unwrap());
            prop_assert!(next.0 > v6 && next.1 > v7);
            (v6, v7) = next;
            prop_assert!(seen.insert(uuid::v1(&state, &host, None).unwrap()));
            prop_assert!(seen.insert(uuid::v2(&state, &host, Domain(0), 501).unwrap()));
        }
    }

    /// The `uuid` crate is the second opinion.
    #[test]
    fn any_128_bits_decode(bits: u128, version in 0..16_u128) {
        let id = Uuid::from_u128(bits & !(0xf << 76) | version << 76);
        let decoded = uuid::decode(id);
        prop_assert_eq!(decoded.version.is_some(), bits >> 62 & 3 == 2);
        prop_assert_eq!(decoded.time.is_some(), matches!(decoded.version, Some(1 | 2 | 6 | 7)));
        if let Some(1 | 6) = decoded.version {
            let (ticks, sequence) = id.get_timestamp().unwrap().to_gregorian();
            prop_assert_eq!(decoded.time, Some(Micros((ticks / 10) as i64 - 12_219_292_800_000_000)));
            prop_assert_eq!(decoded.clock_sequence, Some(sequence));
            prop_assert_eq!(decoded.node, id.get_node_id());
        }
        match uuid::v1_to_v6(id) {
            Ok(v6) => prop_assert_eq!((uuid::v6_to_v1(v6), uuid::time(v6)), (Ok(id), decoded.time)),
            Err(_) => prop_assert_ne!(decoded.version, Some(1)),
        }
    }

    #[test]
    fn a_backfilled_v7_has_its_time_and_lies_between_floors(
        ms in 0..1_i64 << 48, micros in 0..1000_u32, random: u64,
    ) {
        let id = uuid::v7_at(Moment::new(UnixMs(ms), micros), random).unwrap();
        prop_assert_eq!(uuid::time(id), Some(Micros(ms * 1000)));
        prop_assert!(uuid::v7_floor(UnixMs(ms)) <= id && id <= uuid::v7_floor(UnixMs(ms + 1)));
    }

    #[test]
    fn a_backfilled_v1_or_v6_has_its_microsecond(
        ms in -12_219_292_800_000..103_072_857_660_684_i64, micros in 0..1000_u32, random: u64,
    ) {
        let [time, next] = [micros, micros + 1].map(|micros| Moment::new(UnixMs(ms), micros));
        let (v1, v6) = (uuid::v1_at(time, random).unwrap(), uuid::v6_at(time, random).unwrap());
        prop_assert_eq!(uuid::time(v1), Some(Micros(ms * 1000 + i64::from(micros))));
        prop_assert_eq!(uuid::v1_to_v6(v1), Ok(v6));
        prop_assert!(uuid::v6_floor(time) <= v6 && v6 < uuid::v6_floor(next));
    }

    #[test]
    fn each_byte_order_reads_what_it_writes(bits: u128) {
        let id = Uuid::from_u128(bits);
        for order in [ByteOrder::Rfc, ByteOrder::MySql, ByteOrder::Microsoft] {
            prop_assert_eq!(order.read(&order.write(id)), Ok(id));
        }
    }
}

#[test]
fn a_backfilled_v7_rises_with_each_microsecond_whatever_its_random_bits() {
    let at = |micros, random| uuid::v7_at(Moment::new(UnixMs(START), micros), random).unwrap();
    for micros in 0..1000 {
        assert!(at(micros, u64::MAX) < at(micros + 1, 0), "{micros}");
    }
}

#[test]
fn v7_rises_across_every_carry_of_its_counter() {
    let (host, state) = (TestHost::new(0), new_run(1));
    host.frozen.set(true);
    let mut last = Uuid::nil();
    for count in 0..140_000 {
        // Random bits that fall as often as they rise cannot be what keeps the order.
        let id = uuid::v7(&state, &host, if count % 2 == 0 { u64::MAX } else { 0 }).unwrap();
        assert!(id > last && uuid::decode(id).version == Some(7));
        last = id;
    }
    assert_eq!(uuid::time(last), Some(Micros((START + 2) * 1000)));
}

#[test]
fn a_burst_of_v1_is_held_to_its_lead() {
    let (host, state) = (TestHost::new(3), new_run(1));
    for _ in 0..100_000 {
        let Micros(time) = uuid::time(uuid::v1(&state, &host, None).unwrap()).unwrap();
        assert!(UnixMs(time / 1000).since(host.now().ms) <= 3);
    }
}

#[test]
fn a_clock_beyond_a_version_is_refused_and_leaves_no_trace() {
    let (host, state) = (TestHost::new(0), new_run(1));
    for ms in [i64::MIN, -20_000_000_000_000, 1 << 48, i64::MAX] {
        host.set(ms);
        for refused in [uuid::v1(&state, &host, None), uuid::v7(&state, &host, 0)] {
            assert!(matches!(refused, Err(Failure::Core(Error::Time { .. }))), "{ms}");
        }
    }
    host.set(START);
    for id in [uuid::v1(&state, &host, None), uuid::v7(&state, &host, 0)] {
        assert_eq!(uuid::time(id.unwrap()), Some(Micros(START * 1000)));
    }
}
