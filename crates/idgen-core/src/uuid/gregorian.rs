//! Versions 1, 2 and 6 (sections 5.1, 5.2 and 5.6), which count 100 ns since 1582-10-15.

use super::ticker::Scale;
use super::{Uuid, short_name, stamp, version};
use crate::atomic::SeqCst;
use crate::{Clock, Error, Moment, State, UnixMs};

pub(super) const SCALE: Scale = Scale {
    name: "UUID versions 1, 2 and 6",
    epoch: UnixMs(-12_219_292_800_000),
    per_ms: 10_000,
    max: (1 << 60) - 1,
};

const NODE: u64 = (1 << 48) - 1;
/// No network card has this bit set, so a random node never equals a real one (section 6.10).
const MULTICAST: u64 = 1 << 40;

/// The node field.
pub type Mac = [u8; 6];

/// What the local id of a version 2 UUID names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain(pub u8);

impl Domain {
    const NAMES: [&str; 3] = ["person", "group", "org"];

    /// Reads a domain's name. Letter case and spaces around it make no difference.
    pub fn from_text(text: &[u8]) -> Result<Self, Error> {
        let given = short_name(text);
        let index = Self::NAMES.iter().position(|name| name.eq_ignore_ascii_case(given));
        index.map(|index| Self(index as u8)).ok_or_else(|| Error::Domain(text.into()))
    }
}

/// A domain that DCE does not name prints as its number.
impl std::fmt::Display for Domain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Self::NAMES.get(usize::from(self.0)) {
            Some(name) => f.write_str(name),
            None => write!(f, "{}", self.0),
        }
    }
}

/// The next count, and the lower half of its UUID: this server run's clock sequence, then the node.
#[inline(always)]
fn take<C: Clock>(state: &State, clock: &C, node: Option<Mac>) -> Result<(u64, u64), C::Error> {
    let count = SCALE.take(state, &state.tickers.gregorian, clock)?;
    let random = state.tickers.random.load(SeqCst) | MULTICAST;
    let given = |[a, b, c, d, e, f]: Mac| u64::from_be_bytes([0, 0, a, b, c, d, e, f]);
    Ok((count, node.map_or(random, |node| random & !NODE | given(node))))
}

#[inline]
fn pack_v1(count: u64, low: u64, version: u8) -> Uuid {
    let high = count << 32 | (count >> 32 & 0xffff) << 16 | count >> 48;
    stamp(u128::from(high) << 64 | u128::from(low), version)
}

#[inline]
fn pack_v6(count: u64, low: u64) -> Uuid {
    let high = count >> 12 << 16 | count & 0xfff;
    stamp(u128::from(high) << 64 | u128::from(low), 6)
}

pub(super) fn count_of_v1(id: Uuid) -> u64 {
    let high = id.as_u64_pair().0;
    (high & 0xfff) << 48 | (high >> 16 & 0xffff) << 32 | high >> 32
}

pub(super) fn count_of_v6(id: Uuid) -> u64 {
    let high = id.as_u64_pair().0;
    high >> 16 << 12 | high & 0xfff
}

/// Version 1. With no `node`, this server run's random one.
#[inline]
pub fn v1<C: Clock>(state: &State, clock: &C, node: Option<Mac>) -> Result<Uuid, C::Error> {
    take(state, clock, node).map(|(count, low)| pack_v1(count, low, 1))
}

/// Version 6: version 1 with the time in sorting order.
#[inline]
pub fn v6<C: Clock>(state: &State, clock: &C, node: Option<Mac>) -> Result<Uuid, C::Error> {
    take(state, clock, node).map(|(count, low)| pack_v6(count, low))
}

/// The first count of a microsecond.
fn count_at(time: Moment) -> Result<u64, Error> {
    let count = SCALE.count(time.ms)? + u64::from(time.micros) * 10;
    // The counts run out in the middle of their last millisecond.
    if count > SCALE.max { Err(SCALE.exhausted()) } else { Ok(count) }
}

/// Version 1 of exactly `time`. Its clock sequence and node are 61 of the bits of `random`.
pub fn v1_at(time: Moment, random: u64) -> Result<Uuid, Error> {
    Ok(pack_v1(count_at(time)?, random | MULTICAST, 1))
}

/// Version 6 of exactly `time`. Its clock sequence and node are 61 of the bits of `random`.
pub fn v6_at(time: Moment, random: u64) -> Result<Uuid, Error> {
    Ok(pack_v6(count_at(time)?, random | MULTICAST))
}

/// The smallest version 6 value of the microsecond `time`. Outside the version's range, the
/// smallest or the largest value of all.
///
/// ```
/// use idgen_core::{UnixMs, uuid::v6_floor};
///
/// let floor = v6_floor(UnixMs(1_645_557_742_000).into());
/// assert_eq!(floor.to_string(), "1ec9414c-232a-6b00-8000-000000000000");
/// ```
pub fn v6_floor(time: Moment) -> Uuid {
    match count_at(time) {
        Ok(count) => pack_v6(count, 0),
        Err(_) => stamp(if time.ms < SCALE.epoch { 0 } else { u128::MAX }, 6),
    }
}

/// Version 2, DCE Security.
///
/// The local id takes the place of the count's lower 32 bits. They go into the random node
/// instead, so that no value repeats while the server runs.
pub fn v2<C: Clock>(state: &State, clock: &C, domain: Domain, id: i64) -> Result<Uuid, C::Error> {
    let local_id = u32::try_from(id).map_err(|_| Error::LocalId(id))?;
    let (count, low) = take(state, clock, None)?;
    let displaced = count & u64::from(u32::MAX);
    let low = (low ^ displaced) & !(0xff << 48) | u64::from(domain.0) << 48;
    Ok(pack_v1(count - displaced + u64::from(local_id), low, 2))
}

fn expect(id: Uuid, expected: u8) -> Result<(), Error> {
    if version(id) == Some(expected) { Ok(()) } else { Err(Error::Version { id, expected }) }
}

/// The version 6 UUID with the same fields.
///
/// ```
/// use idgen_core::uuid::v1_to_v6;
///
/// let v1 = "c232ab00-9414-11ec-b3c8-9f6bdeced846".parse().unwrap();
/// assert_eq!(v1_to_v6(v1).unwrap().to_string(), "1ec9414c-232a-6b00-b3c8-9f6bdeced846");
/// ```
pub fn v1_to_v6(id: Uuid) -> Result<Uuid, Error> {
    expect(id, 1).map(|()| pack_v6(count_of_v1(id), id.as_u64_pair().1))
}

/// The version 1 UUID with the same fields.
pub fn v6_to_v1(id: Uuid) -> Result<Uuid, Error> {
    expect(id, 6).map(|()| pack_v1(count_of_v6(id), id.as_u64_pair().1, 1))
}
