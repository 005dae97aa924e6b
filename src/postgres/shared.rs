//! State that all of a server's connections share. It is made at first use, so that nothing needs
//! preloading, and vanishes when the server restarts or recovers from a crash.
//!
//! The main shared memory has only about 100 kB to spare. So it holds just a small header for each
//! kind of state, under that state's name, which leads to a dynamic segment.
//!
//! Backends of two releases run side by side during an update. A released segment therefore keeps
//! its name, size and meaning, and new state gets a [`Segment`] of its own.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::CStr;
use std::panic::AssertUnwindSafe;

use idgen_core::State;
use pgrx::{PgSqlErrorCode, PgTryBuilder, pg_guard, pg_sys};

use super::Local;
use super::internals::ADDIN_SHMEM_INIT_LOCK;
use crate::error::{Failure, Result};

/// The generators' counters.
// SAFETY: a State is all atomics, and all zeros are its default value.
static COUNTERS: Segment<State> =
    unsafe { Segment::new(c"pg_idgen", State::VERSION, |state| state.seed(rand::random())) };

#[inline]
pub fn state() -> Result<&'static State> {
    COUNTERS.get()
}

/// A preloaded library makes its header as the server starts. Later there may be no room: the lock
/// table grows into the spare memory, and never gives it back.
pub fn register() {
    static NEXT: Local<Cell<pg_sys::shmem_startup_hook_type>> = Local::new(Cell::new(None));
    #[pg_guard]
    unsafe extern "C-unwind" fn make_header() {
        // SAFETY: the hook is another library's, and the server is not running anything else yet.
        unsafe {
            if let Some(next) = NEXT.get() {
                pg_sys::ffi::pg_guard_ffi_boundary(|| next());
            }
            COUNTERS.header();
        }
    }
    // SAFETY: reads and changes variables of this process.
    unsafe {
        if pg_sys::process_shared_preload_libraries_in_progress {
            NEXT.set((&raw mut pg_sys::shmem_startup_hook).replace(Some(make_header)));
        }
    }
}

/// What the main shared memory holds under a segment's name. It is the same in every release.
#[repr(C)]
struct Header {
    /// The version of the segment's contents, or 0 until they are ready.
    version: u32,
    handle: pg_sys::dsm_handle,
}

struct Segment<T: 'static> {
    /// Never holds the version. A release that changed the name would make a second set of
    /// counters beside the first, and the two would repeat each other's IDs.
    name: &'static CStr,
    /// Raised with any change to the shape or meaning of `T`. A library that finds another version
    /// refuses to use the segment.
    version: u32,
    /// Finishes a `T` that is all zeros, before anyone else sees it.
    prepare: fn(&T),
    attached: Local<Cell<Option<&'static T>>>,
}

impl<T: Sync> Segment<T> {
    /// # Safety
    ///
    /// All zero bytes are a valid `T`, and it holds no pointers.
    const unsafe fn new(name: &'static CStr, version: u32, prepare: fn(&T)) -> Self {
        assert!(version > 0, "0 stands for a segment that is not ready");
        Self { name, version, prepare, attached: Local::new(Cell::new(None)) }
    }

    #[inline]
    fn get(&self) -> Result<&'static T> {
        self.attached.get().map_or_else(|| self.attach(), Ok)
    }

    #[cold]
    fn attach(&self) -> Result<&'static T> {
        let name = self.name.to_str().unwrap_or_default();
        // SAFETY: the lock guards the header. After an ERROR, the abort releases the lock and a
        // segment that is not pinned yet. A pinned mapping lasts until this process exits.
        let contents = unsafe {
            let lock = &raw mut (*pg_sys::MainLWLockArray.add(ADDIN_SHMEM_INIT_LOCK)).lock;
            pg_sys::LWLockAcquire(lock, pg_sys::LWLockMode::LW_EXCLUSIVE);
            let header = PgTryBuilder::new(AssertUnwindSafe(|| Some(self.header())))
                .catch_when(PgSqlErrorCode::ERRCODE_OUT_OF_MEMORY, |_| None)
                .execute();
            // Raising the error has let interrupts in again, so only the abort can release the lock.
            let header = header.ok_or(Failure::NoSharedMemory)?;
            let segment = match (*header).version {
                0 => Ok(self.create(&mut *header)),
                found if found == self.version => Ok(pg_sys::dsm_attach((*header).handle)),
                found => Err(Failure::SegmentVersion { name, found, needed: self.version }),
            };
            pg_sys::LWLockRelease(lock);

            let segment = segment?;
            if segment.is_null() {
                return Err(Failure::SegmentGone(name).into());
            }
            pg_sys::dsm_pin_mapping(segment);
            &*pg_sys::dsm_segment_address(segment).cast::<T>()
        };
        self.attached.set(Some(contents));
        Ok(contents)
    }

    /// # Safety
    ///
    /// No other process looks for the header meanwhile.
    unsafe fn header(&self) -> *mut Header {
        let mut found = false;
        // SAFETY: passes a C string, and gets memory of that size.
        unsafe {
            let memory =
                pg_sys::ShmemInitStruct(self.name.as_ptr(), size_of::<Header>(), &mut found);
            if !found {
                memory.cast::<Header>().write(Header { version: 0, handle: 0 });
            }
            memory.cast()
        }
    }

    fn create(&self, header: &mut Header) -> *mut pg_sys::dsm_segment {
        // SAFETY: the segment is large enough and its alignment is checked; all zeros are a T.
        unsafe {
            let segment = pg_sys::dsm_create(size_of::<T>(), 0);
            let contents = pg_sys::dsm_segment_address(segment).cast::<T>();
            assert!(contents.is_aligned(), "a shared segment starts on a cache line");
            // A segment cut from min_dynamic_shared_memory may have been used before.
            contents.write_bytes(0, 1);
            (self.prepare)(&*contents);
            pg_sys::dsm_pin_segment(segment);
            *header = Header { version: self.version, handle: pg_sys::dsm_segment_handle(segment) };
            segment
        }
    }
}
