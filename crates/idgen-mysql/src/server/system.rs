//! The clock and the allocator.

use std::mem::MaybeUninit;
use std::{alloc, ptr};

use idgen_core::{Now, State};

#[inline]
pub fn now() -> Now {
    let mut time = MaybeUninit::<libc::timespec>::uninit();
    // SAFETY: given this clock and a valid pointer, the call cannot fail and fills `time`.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_REALTIME, time.as_mut_ptr());
        time.assume_init()
    };
    Now::from_timespec(time.tv_sec, time.tv_nsec as u32)
}

/// The default state, made on the heap: it would take half of a server thread's stack.
pub fn blank_state() -> Box<State> {
    let layout = alloc::Layout::new::<State>();
    // SAFETY: the layout is not empty.
    let memory = ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
    let memory = memory.unwrap_or_else(|| alloc::handle_alloc_error(layout));
    // SAFETY: this is the global allocator's memory for one `State`, and all zeros is a valid one.
    unsafe { Box::from_raw(memory.cast().as_ptr()) }
}
