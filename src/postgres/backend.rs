//! This backend: its clock, its role and whether it may write.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::time::Duration;

use idgen_core::{Clock, Now};
use pgrx::pg_sys;

use super::internals::report_wait;
use super::settings;
use crate::error::{Failure, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    /// Locks the mark of its own database.
    Generating,
    /// Also keeps every other database from locking its mark.
    Resetting,
}

impl Clock for Backend {
    type Error = Box<Failure>;

    /// The kernel's coarse clock is faster, but it lags, and could give an ID too early a tick.
    #[inline]
    fn now(&self) -> Now {
        let mut time = std::mem::MaybeUninit::<libc::timespec>::uninit();
        // SAFETY: given this clock and a valid pointer, the call cannot fail and fills `time`.
        let time = unsafe {
            libc::clock_gettime(libc::CLOCK_REALTIME, time.as_mut_ptr());
            time.assume_init()
        };
        Now::from_timespec(time.tv_sec, time.tv_nsec as u32)
    }

    fn max_lead(&self) -> i64 {
        settings::max_lead_ms()
    }

    /// A latch cannot serve here: its timeout is whole milliseconds, and most naps are shorter.
    fn nap(&self, duration: Duration) -> Result<()> {
        report_wait(pg_sys::PG_WAIT_EXTENSION);
        std::thread::sleep(duration);
        report_wait(0);
        pgrx::check_for_interrupts!();
        Ok(())
    }
}

/// Raises 25006 on a standby and in a read-only transaction, as `nextval` does.
#[inline]
pub fn require_writable(function: &CStr) {
    #[cold]
    #[inline(never)]
    fn refuse(function: &CStr) {
        // SAFETY: passes a C string.
        unsafe { pg_sys::PreventCommandIfReadOnly(function.as_ptr()) }
    }
    // SAFETY: reads a variable of this process.
    if unsafe { pg_sys::XactReadOnly } {
        refuse(function);
    }
}

pub fn is_superuser() -> bool {
    // SAFETY: called within a transaction.
    unsafe { pg_sys::superuser() }
}

/// Whether the current role is a superuser, or has the privileges of the database's owner.
pub fn owns_database() -> bool {
    // SAFETY: called within a transaction.
    unsafe { pg_sys::has_privs_of_role(pg_sys::GetUserId(), pg_sys::ROLE_PG_DATABASE_OWNER.into()) }
}

pub fn may_read_all_settings() -> bool {
    let role = pg_sys::ROLE_PG_READ_ALL_SETTINGS.into();
    // SAFETY: called within a transaction.
    unsafe { pg_sys::has_privs_of_role(pg_sys::GetUserId(), role) }
}

pub fn in_recovery() -> bool {
    // SAFETY: has no precondition in a backend.
    unsafe { pg_sys::RecoveryInProgress() }
}
