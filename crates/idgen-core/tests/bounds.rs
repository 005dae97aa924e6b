mod common;

use common::{any_layout, seeded};
use idgen_core::UnixMs;
use idgen_core::uuid::{self, Micros, Uuid};
use proptest::prelude::*;

/// Mostly within a tick or two of `time`, where a bound is off by one if it is off at all.
fn around(time: UnixMs, offset: i64) -> [UnixMs; 7] {
    let near = [-1, 0, 1, offset].map(|step| UnixMs(time.0.saturating_add(step)));
    [near[0], near[1], near[2], near[3], UnixMs(0), UnixMs::NEG_INFINITY, UnixMs::INFINITY]
}

/// Any bits, and as often all zeros or all ones from some place down.
fn edgy_bits() -> impl Strategy<Value = u128> {
    (any::<u128>(), 0..128_u32, 0..3_usize).prop_map(|(bits, place, fill)| {
        let low = u128::MAX >> place;
        [bits, bits & !low, bits | low][fill]
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn snowflake_bounds_part_the_ids_by_their_time(
        layout in any_layout(), bits in edgy_bits(), offset in -2000..2000_i64,
    ) {
        let id = (bits >> 64) as i64 & layout.max_id();
        let Ok(made) = layout.time(id) else { return Ok(()) };
        for time in around(made, offset) {
            let (last, first) = (layout.last_until(time), layout.first_after(time));
            prop_assert_eq!(last.is_some_and(|last| id <= last), made <= time);
            prop_assert_eq!(first.is_some_and(|first| id >= first), made > time);
            prop_assert!(last.into_iter().chain(first).all(|it| (0..=layout.max_id()).contains(&it)));
        }
        let ceil = layout.ceil(made);
        prop_assert_eq!(layout.time(ceil), Ok(made));
        prop_assert!(ceil == layout.max_id() || layout.time(ceil + 1) != Ok(made));
    }

    #[test]
    fn v7_bounds_part_the_values_by_their_time(bits in edgy_bits(), offset in -3..3_i64) {
        let id = Uuid::from_u128(bits & !(0xf << 76 | 3 << 62) | 7 << 76 | 2 << 62);
        let made = UnixMs((bits >> 80) as i64);
        prop_assert_eq!(uuid::v7_time(id), Some(Micros(made.0 * 1000)));
        for time in around(made, offset) {
            let (last, first) = (uuid::v7_last_until(time), uuid::v7_first_after(time));
            prop_assert_eq!(last.is_some_and(|last| id <= last), made <= time);
            prop_assert_eq!(first.is_some_and(|first| id >= first), made > time);
        }
        prop_assert_eq!(uuid::v7_time(uuid::v7_ceil(made)), uuid::v7_time(id));
    }

    #[test]
    fn only_version_7_has_a_v7_time(bits: u128) {
        let is_v7 = bits >> 76 & 0xf == 7 && bits >> 62 & 3 == 2;
        prop_assert_eq!(uuid::v7_time(Uuid::from_u128(bits)).is_some(), is_v7);
    }
}

#[test]
fn a_sequences_numbers_lie_below_the_first_timed_id() {
    let first_timed = |text: &str| {
        idgen_core::Layout::from_text(text.as_bytes()).expect("a valid layout").first_timed_id()
    };
    assert!(first_timed("twitter") > 1 << 53);
    assert_eq!(first_timed("js53"), 1 << 40);
    assert_eq!(first_timed("epoch=2024-01-01 time=41 sequence=8"), (7 * 86_400_000) << 8);
    assert_eq!(first_timed("epoch=2024-01-01 tick=1s time=32 sequence=8"), 1 << 31);
}
