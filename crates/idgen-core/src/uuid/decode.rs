//! Reading the fields of any 128-bit value.

use ::uuid::Variant;

use super::gregorian::{SCALE, count_of_v1, count_of_v6};
use super::{Domain, Mac, Uuid, version};

/// An instant in microseconds since 1970-01-01 UTC. A UUID's lies in the years 1582 to 10889.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Micros(pub i64);

/// The fields of a UUID; `None` where its version has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// The version, for the RFC's variant alone.
    pub version: Option<u8>,
    /// `ncs`, `rfc9562`, `microsoft` or `future` (section 4.1).
    pub variant: &'static str,
    /// See [`time`].
    pub time: Option<Micros>,
    /// 14 bits in versions 1 and 6, and 6 bits in version 2.
    pub clock_sequence: Option<u16>,
    /// In versions 1, 2 and 6.
    pub node: Option<Mac>,
    /// The domain and local id of version 2.
    pub local: Option<(Domain, u32)>,
}

/// When a UUID of version 1, 2, 6 or 7 was made, rounded down. Version 2 keeps only steps of 429 s.
#[inline]
pub fn time(id: Uuid) -> Option<Micros> {
    let count = match version(id)? {
        1 => count_of_v1(id),
        2 => count_of_v1(id) >> 32 << 32,
        6 => count_of_v6(id),
        7 => return Some(Micros((id.as_u128() >> 80) as i64 * 1000)),
        _ => return None,
    };
    Some(Micros((count / 10) as i64 + SCALE.epoch.0 * 1000))
}

/// Every field that `id` has.
pub fn decode(id: Uuid) -> Decoded {
    let version = version(id);
    let (time_low, _, _, &[sequence_high, sequence_low, node @ ..]) = id.as_fields();
    let clock_sequence = match version {
        Some(1 | 6) => Some(u16::from_be_bytes([sequence_high & 0x3f, sequence_low])),
        Some(2) => Some(u16::from(sequence_high & 0x3f)),
        _ => None,
    };
    Decoded {
        version,
        variant: match id.get_variant() {
            Variant::NCS => "ncs",
            Variant::RFC4122 => "rfc9562",
            Variant::Microsoft => "microsoft",
            _ => "future",
        },
        time: time(id),
        clock_sequence,
        node: clock_sequence.map(|_| node),
        local: (version == Some(2)).then_some((Domain(sequence_low), time_low)),
    }
}
