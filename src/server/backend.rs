//! This backend as the core's clock and host.

use std::ffi::CStr;
use std::time::Duration;

use idgen_core::snowflake::{Host, Mark, MarkStore};
use idgen_core::{Clock, Now};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode, pg_sys};

use super::mark::{self, LockedMark};
use super::report::notify;
use super::{identity, settings};
use crate::error::{Failure, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    /// Locks the mark of its own database.
    Drawing,
    /// Also keeps every other database from locking its mark.
    Resetting,
}

impl Clock for Backend {
    type Error = Box<Failure>;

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

impl Host for Backend {
    fn max_clock_skew(&self) -> i64 {
        settings::max_clock_skew_ms()
    }

    fn lock_mark(&self) -> Result<impl MarkStore<Error = Box<Failure>>> {
        LockedMark::acquire(*self == Self::Resetting)
    }

    #[inline]
    fn mark_may_have_changed(&self) -> bool {
        !mark::is_checked()
    }

    fn peek_mark(&self) -> Result<Mark> {
        mark::check()
    }

    fn fingerprint(&self) -> u64 {
        identity::fingerprint()
    }

    fn await_standbys(&self) -> Result<()> {
        mark::await_standbys()
    }

    fn clock_stepped_back(&self, ms: i64) {
        let message = format!("pg_idgen: the clock stepped back by {ms} ms");
        let report =
            ErrorReport::new(PgSqlErrorCode::ERRCODE_SUCCESSFUL_COMPLETION, message, "pg_idgen")
                .set_detail("Up to pg_idgen.max_clock_skew, IDs carry on from the last one.");
        notify(PgLogLevel::LOG_SERVER_ONLY, report);
    }
}

/// What `pgstat_report_wait_start` does, which is inline in C.
fn report_wait(event: u32) {
    // SAFETY: the pointer is always valid, to this process's own word.
    unsafe { pg_sys::my_wait_event_info.write_volatile(event) }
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
