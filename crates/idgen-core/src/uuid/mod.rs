//! UUIDs as RFC 9562 defines them. Randomness is an argument.

mod decode;
mod gregorian;
mod name;
mod ticker;
mod v7;

pub use ::uuid::Uuid;
pub use decode::{Decoded, Micros, decode, time};
pub use gregorian::{Domain, Mac, v1, v1_to_v6, v2, v6, v6_to_v1};
pub use name::{namespace, v3, v5, v8};
pub(crate) use ticker::Tickers;
pub use v7::{v7, v7_at, v7_floor};

/// Version 4 (section 5.4): 122 of the bits of `random`.
#[inline]
pub fn v4(random: u128) -> Uuid {
    stamp(random, 4)
}

/// Overwrites the version and variant bits.
#[inline]
fn stamp(bits: u128, version: u8) -> Uuid {
    const VERSION_AND_VARIANT: u128 = 0xf << 76 | 0b11 << 62;
    Uuid::from_u128(bits & !VERSION_AND_VARIANT | u128::from(version) << 76 | 0b10 << 62)
}

/// The version, which only the RFC's own variant has.
fn version(id: Uuid) -> Option<u8> {
    (id.get_variant() == ::uuid::Variant::RFC4122).then(|| id.get_version_num() as u8)
}
