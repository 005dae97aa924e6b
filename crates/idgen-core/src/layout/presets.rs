//! The layouts that have a name. Stored IDs depend on these numbers: never change one.

use super::Field::{Dc, Sequence, Worker};
use super::Layout;

impl Layout {
    /// The default layout.
    pub const TWITTER: Self =
        Self::arrange(1288834974657, 1, 41, &[(Dc, 5), (Worker, 5), (Sequence, 12)]);

    pub(crate) const TSID: Self = Self::arrange(1577836800000, 1, 41, &[(Sequence, 22)]);

    /// Every preset, with its name.
    pub const PRESETS: [(&str, Self); 8] = [
        ("twitter", Self::TWITTER),
        ("discord", Self::arrange(1420070400000, 1, 41, &[(Dc, 5), (Worker, 5), (Sequence, 12)])),
        ("instagram", Self::arrange(1314220021721, 1, 40, &[(Worker, 13), (Sequence, 10)])),
        ("sonyflake", Self::arrange(1409529600000, 10, 39, &[(Sequence, 8), (Worker, 16)])),
        ("mastodon", Self::arrange(0, 1, 47, &[(Sequence, 16)])),
        ("pgedge", Self::arrange(1672531200000, 1, 41, &[(Worker, 10), (Sequence, 12)])),
        ("js53", Self::arrange(1735689600000, 1, 41, &[(Worker, 4), (Sequence, 8)])),
        ("tsid", Self::TSID),
    ];

    /// The name of this layout, if it is a preset.
    pub fn preset_name(&self) -> Option<&'static str> {
        Self::PRESETS.iter().find(|(_, preset)| preset == self).map(|(name, _)| *name)
    }
}
