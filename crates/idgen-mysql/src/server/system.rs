//! The clock, the host's name, the allocator and the disk.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::{alloc, io, ptr};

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

pub fn host_name() -> String {
    let mut name = [0; 256];
    // SAFETY: writes no more than it is told to, which leaves the last zero in place.
    unsafe {
        libc::gethostname(name.as_mut_ptr(), name.len() - 1);
        CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned()
    }
}

/// The default state, made directly on the heap. `Box::new` may build it on the stack first, where
/// it would take half of what a server thread has.
pub fn blank_state() -> Box<State> {
    let layout = alloc::Layout::new::<State>();
    // SAFETY: the layout is not empty.
    let memory = ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
    let memory = memory.unwrap_or_else(|| alloc::handle_alloc_error(layout));
    // SAFETY: this is the global allocator's memory for one `State`, and all zeros is a valid one.
    unsafe { Box::from_raw(memory.cast().as_ptr()) }
}

/// Fails as a write would if the server's working directory is read-only or its disk is full.
pub fn check_data_directory() -> io::Result<()> {
    let mut disk = MaybeUninit::<libc::statvfs>::uninit();
    // SAFETY: the path is a C string, and `disk` is read only after the call has filled it.
    let disk = unsafe {
        if libc::access(c".".as_ptr(), libc::R_OK | libc::W_OK) != 0
            || libc::statvfs(c".".as_ptr(), disk.as_mut_ptr()) != 0
        {
            return Err(io::Error::last_os_error());
        }
        disk.assume_init()
    };
    // A file system that does not count its blocks or its files reports a total of zero.
    let is_full = disk.f_blocks > 0 && disk.f_bavail == 0 || disk.f_files > 0 && disk.f_favail == 0;
    if is_full { Err(io::Error::from_raw_os_error(libc::ENOSPC)) } else { Ok(()) }
}
