//! The server-wide state, made at first use, so that nothing needs preloading.
//!
//! The main shared memory has only about 100 kB to spare, so it holds just a handle to a pinned
//! dynamic segment. Both vanish when the server restarts or recovers from a crash.

use std::cell::Cell;
use std::ffi::CStr;

use idgen_core::State;
use pgrx::pg_sys;

use super::Local;
use crate::error::{Failure, Result};

/// The same in every release: two names would be two sets of counters, hence duplicates.
const NAME: &CStr = c"pg_idgen";

/// `AddinShmemInitLock`, a macro that the bindings lack (storage/lwlocknames.h, 14 to 18).
const INIT_LOCK: usize = 21;

/// Frozen, like [`NAME`].
#[repr(C)]
struct Header {
    /// [`State::VERSION`], or 0 until the state is ready.
    version: u32,
    handle: pg_sys::dsm_handle,
}

static STATE: Local<Cell<Option<&'static State>>> = Local::new(Cell::new(None));

#[inline]
pub fn state() -> Result<&'static State> {
    STATE.get().map_or_else(attach, Ok)
}

#[cold]
fn attach() -> Result<&'static State> {
    // SAFETY: the lock guards the header. After an ERROR, the abort releases the lock and a
    // segment that is not pinned yet. A pinned mapping lasts until this process exits.
    let state = unsafe {
        let lock = &raw mut (*pg_sys::MainLWLockArray.add(INIT_LOCK)).lock;
        pg_sys::LWLockAcquire(lock, pg_sys::LWLockMode::LW_EXCLUSIVE);
        let mut found = false;
        let header = pg_sys::ShmemInitStruct(NAME.as_ptr(), size_of::<Header>(), &raw mut found)
            .cast::<Header>();
        if !found {
            header.write(Header { version: 0, handle: 0 });
        }
        let segment = match (*header).version {
            0 => Ok(create(&mut *header)),
            State::VERSION => Ok(pg_sys::dsm_attach((*header).handle)),
            other => Err(Failure::StateVersion(other)),
        };
        pg_sys::LWLockRelease(lock);

        let segment = segment?;
        if segment.is_null() {
            return Err(Failure::StateGone.into());
        }
        pg_sys::dsm_pin_mapping(segment);
        &*pg_sys::dsm_segment_address(segment).cast::<State>()
    };
    STATE.set(Some(state));
    Ok(state)
}

fn create(header: &mut Header) -> *mut pg_sys::dsm_segment {
    // SAFETY: the segment is large enough and its alignment is checked; all zeros are a State.
    unsafe {
        let segment = pg_sys::dsm_create(size_of::<State>(), 0);
        let state = pg_sys::dsm_segment_address(segment).cast::<State>();
        assert!(state.is_aligned(), "a shared segment starts on a cache line");
        // A segment cut from min_dynamic_shared_memory may have been used before.
        state.write_bytes(0, 1);
        (*state).seed(rand::random());
        pg_sys::dsm_pin_segment(segment);
        *header = Header { version: State::VERSION, handle: pg_sys::dsm_segment_handle(segment) };
        segment
    }
}
