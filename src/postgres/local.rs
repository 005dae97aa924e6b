//! Variables of one backend.
#![allow(unsafe_code)]

use std::ops::Deref;

/// A static that belongs to its process. Unlike a thread-local in a loaded library, it costs no
/// function call to reach.
pub struct Local<T>(T);

// SAFETY: a backend has one thread, and no signal handler runs this library's code.
unsafe impl<T> Sync for Local<T> {}

impl<T> Local<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Local<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}
