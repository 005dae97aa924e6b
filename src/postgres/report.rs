//! Errors and messages on their way to the server.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use pgrx::PgLogLevel;
use pgrx::pg_sys;
use pgrx::pg_sys::panic::{CaughtError, ErrorReport, pgrx_extern_c_guard};

/// Ends the statement with the error that a panic stands for.
///
/// # Safety
///
/// No Rust frame up to the server's has anything to drop: the ERROR jumps over them.
#[cold]
#[inline(never)]
pub(super) unsafe fn rethrow(panic: Box<dyn Any + Send>) -> ! {
    // SAFETY: by the caller's promise.
    unsafe { pgrx_extern_c_guard(|| resume_unwind(without_text_domain(panic))) }
}

/// Runs `work` for a hook, and turns its panic into the server's ERROR.
///
/// # Safety
///
/// As for [`rethrow`].
#[inline(never)]
pub unsafe fn guard(work: impl FnOnce()) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
        // SAFETY: by the caller's promise.
        unsafe { rethrow(panic) }
    }
}

/// An error that the server raised has a text domain. pgrx copies that to the heap as it
/// raises the error again, and never frees the copy. The message is translated by now, so the
/// domain can be left out.
fn without_text_domain(panic: Box<dyn Any + Send>) -> Box<dyn Any + Send> {
    let Some(CaughtError::PostgresError(error)) = panic.downcast_ref() else { return panic };
    let mut report =
        ErrorReport::new(error.sql_error_code(), error.message().to_owned(), "pg_idgen");
    if let Some(detail) = error.detail() {
        report = report.set_detail(detail);
    }
    if let Some(hint) = error.hint() {
        report = report.set_hint(hint);
    }
    Box::new(report)
}

/// Sends a message below ERROR.
pub fn notify(level: PgLogLevel, report: ErrorReport) {
    // A report ends by serving interrupts, and pgrx does not guard it. A cancel would jump over
    // the callers, leak what they own, and leave the generator borrowed for good.
    holding_interrupts(|| report.report(level));
}

/// `HOLD_INTERRUPTS` and `RESUME_INTERRUPTS` around `work`. An ERROR resets the count itself.
pub fn holding_interrupts(work: impl FnOnce()) {
    // SAFETY: changes a variable of this process.
    unsafe { pg_sys::InterruptHoldoffCount += 1 };
    work();
    // SAFETY: as above.
    unsafe { pg_sys::InterruptHoldoffCount -= 1 };
}
