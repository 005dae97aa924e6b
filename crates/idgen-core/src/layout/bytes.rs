//! The stored form of a layout. Tables and column defaults hold these bytes, so they are frozen.
//!
//! | Bytes | Meaning |
//! |---|---|
//! | 0 | Format, 1 |
//! | 1 | Bits of time |
//! | 2-4 | The other fields from high to low, then zeros: `kind << 5 \| bits`, with kind 1 dc, 2 worker, 3 sequence |
//! | 5 | 0 |
//! | 6-7 | Tick in ms, big-endian |
//! | 8-15 | Epoch in Unix ms, big-endian, signed |

use super::{Field, Layout};
use crate::Error;

const FORMAT: u8 = 1;

impl Layout {
    /// The stored form. Equal layouts have equal bytes.
    pub fn to_bytes(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        bytes[0] = FORMAT;
        bytes[1] = self.time_bits;
        for (byte, (field, bits)) in bytes[2..5].iter_mut().zip(self.fields()) {
            *byte = (field as u8 + 1) << 5 | bits;
        }
        bytes[6..8].copy_from_slice(&self.tick_ms.to_be_bytes());
        bytes[8..].copy_from_slice(&self.epoch.0.to_be_bytes());
        bytes
    }

    /// Reads the stored form, and accepts only what [`Layout::to_bytes`] can write.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        read(bytes).map_err(Error::LayoutBytes)
    }
}

fn read(bytes: &[u8]) -> Result<Layout, String> {
    let Ok([format, time, high, middle, low, _, tick_high, tick_low, epoch @ ..]) =
        <[u8; 16]>::try_from(bytes)
    else {
        return Err(format!("it has {} bytes instead of 16", bytes.len()));
    };
    if format != FORMAT {
        return Err(format!("its format is {format} instead of {FORMAT}"));
    }
    let field =
        |byte: u8| Some((*Field::ALL.get(usize::from(byte >> 5).checked_sub(1)?)?, byte & 31));
    let fields: Vec<_> = [high, middle, low].into_iter().filter_map(field).collect();
    let tick_ms = u16::from_be_bytes([tick_high, tick_low]);
    let layout = Layout::new(i64::from_be_bytes(epoch), tick_ms.into(), time, &fields)?;
    if layout.to_bytes() != bytes {
        return Err(format!("bytes 2 to 5 ({:02x?}) are not a list of fields", &bytes[2..6]));
    }
    Ok(layout)
}
