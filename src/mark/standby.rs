//! Waiting until the mark has reached the synchronous standbys.
//!
//! A commit waits for them only if its transaction wrote rows. IDs can leave without that, for a
//! client or a foreign table, and a standby that lacked their mark would repeat them.
//!
//! A connection waits before it opens each window, and not only when it reserves. The mark may be
//! one whose wait was cancelled, or one that was written with `synchronous_commit` off. Once the
//! standbys have the mark, the wait returns at once.
#![allow(unsafe_code)]

use std::cell::Cell;

use pgrx::pg_sys::{self, XLogRecPtr};

use crate::error::{Failure, Result};
use crate::postgres::Local;
use crate::postgres::internals::log_min_messages;
use crate::postgres::report::holding_interrupts;

/// Where the WAL ends that holds the mark which this connection last reserved under.
static AWAITED: Local<Cell<XLogRecPtr>> = Local::new(Cell::new(0));
static GAVE_UP: Local<Cell<bool>> = Local::new(Cell::new(false));

fn is_requested() -> bool {
    // SAFETY: reads a variable of this process.
    let level = unsafe { pg_sys::synchronous_commit } as u32;
    level > pg_sys::SyncCommitLevel::SYNCHRONOUS_COMMIT_LOCAL_FLUSH
}

/// Makes the next wait cover WAL up to `position`, which is flushed.
pub fn also_await(position: XLogRecPtr) {
    AWAITED.set(AWAITED.get().max(position));
}

/// Waits, wherever a commit would, until the standbys have the mark that this connection uses.
pub fn await_standbys() -> Result<()> {
    if !is_requested() {
        return Ok(());
    }
    let position = own_position(AWAITED.get());
    // SAFETY: interrupts are held, as the function requires. The record is no commit.
    let gave_up = gives_up(|| unsafe { pg_sys::SyncRepWaitForLSN(position, false) });
    // SAFETY: reads and changes variables of this process.
    unsafe {
        if !gave_up && pg_sys::ProcDiePending == 0 {
            return Ok(());
        }
        // The wait has used up the cancel. Served again, it gives the server's own error.
        pg_sys::QueryCancelPending = gave_up.into();
        pg_sys::InterruptPending = 1;
    }
    pgrx::check_for_interrupts!();
    Err(Failure::StandbyWaitCancelled.into())
}

/// A flushed position at or after `position`, for which no other connection can be queued.
///
/// The server's queue is made for commits, and asserts that no two in it wait for the same record.
/// So a connection that must wait for another's mark writes a no-op record, and waits for that.
fn own_position(position: XLogRecPtr) -> XLogRecPtr {
    // SAFETY: IDs are generated only in a transaction that may write WAL. A record needs some data,
    // which outlives the insert.
    unsafe {
        if position == pg_sys::XactLastRecEnd || !would_queue(position) {
            return position;
        }
        let mut filler = 0u8;
        pg_sys::XLogBeginInsert();
        pg_sys::XLogRegisterData((&raw mut filler).cast(), 1);
        let end = pg_sys::XLogInsert(pg_sys::RmgrIds::RM_XLOG_ID as _, pg_sys::XLOG_NOOP as _);
        pg_sys::XLogFlush(end);
        end
    }
}

/// Whether there are synchronous standbys that have yet to confirm `position`.
fn would_queue(position: XLogRecPtr) -> bool {
    // SAFETY: the setting is always a C string, and every server has the senders' shared memory. A
    // confirmed position only rises, so a read without its lock can at worst say yes needlessly.
    unsafe {
        let mode = match pg_sys::synchronous_commit as u32 {
            pg_sys::SyncCommitLevel::SYNCHRONOUS_COMMIT_REMOTE_WRITE => pg_sys::SYNC_REP_WAIT_WRITE,
            _ => pg_sys::SYNC_REP_WAIT_FLUSH,
        };
        pg_sys::max_wal_senders > 0
            && *pg_sys::SyncRepStandbyNames != 0
            && (&raw const (*pg_sys::WalSndCtl).lsn[mode as usize]).read_volatile() < position
    }
}

/// Runs the wait, and tells whether a cancel ended it.
///
/// `SyncRepWaitForLSN` was written for commits, which cannot fail any more. It returns after a
/// cancel as it does after success, and only warns that "the transaction has already committed
/// locally". That warning is the one sign of the cancel, and is untrue here, so it is caught.
fn gives_up(wait: impl FnOnce()) -> bool {
    unsafe extern "C-unwind" fn catch(message: *mut pg_sys::ErrorData) {
        // SAFETY: the server passes the message that it is about to send.
        let message = unsafe { &mut *message };
        if message.elevel == pg_sys::WARNING as i32 {
            (message.output_to_server, message.output_to_client) = (false, false);
            GAVE_UP.set(true);
        }
    }

    /// What is changed for the length of the wait.
    struct Saved(pg_sys::emit_log_hook_type, i32, pg_sys::CommandDest::Type);

    impl Drop for Saved {
        fn drop(&mut self) {
            // SAFETY: changes variables of this process back.
            unsafe {
                pg_sys::emit_log_hook = self.0;
                *log_min_messages() = self.1;
                pg_sys::whereToSendOutput = self.2;
            }
        }
    }

    GAVE_UP.set(false);
    // SAFETY: changes variables of this process. The hook sees only what would be logged.
    let _saved = unsafe {
        Saved(
            (&raw mut pg_sys::emit_log_hook).replace(Some(catch)),
            log_min_messages().replace(pg_sys::WARNING as i32),
            pg_sys::whereToSendOutput,
        )
    };
    holding_interrupts(wait);
    GAVE_UP.get()
}
