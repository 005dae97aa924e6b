//! Results that go to the server as text.

use idgen_core::uuid::Uuid;

/// Writes itself straight into the server's buffer, since a copy shows in a UUID's cost.
pub trait Text {
    fn length(&self) -> usize;

    /// Fills `buffer`, which has [`Self::length`] bytes.
    fn write(&self, buffer: &mut [u8]);
}

impl Text for String {
    fn length(&self) -> usize {
        self.len()
    }

    fn write(&self, buffer: &mut [u8]) {
        buffer.copy_from_slice(self.as_bytes());
    }
}

impl Text for Uuid {
    #[inline]
    fn length(&self) -> usize {
        36
    }

    #[inline]
    fn write(&self, buffer: &mut [u8]) {
        self.hyphenated().encode_lower(buffer);
    }
}
