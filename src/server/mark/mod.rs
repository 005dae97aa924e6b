//! The durable mark, kept in a sequence: that is outside transactions, WAL takes it to standbys
//! and archives, and `pg_extension_config_dump` takes it into dumps.
//!
//! `sequence` finds and opens it, `page` reads and writes it, `lock` gives sole access, `recheck`
//! tells that nothing has changed, `standby` waits for its replication, and `all_databases` shares
//! it within the server. This file tracks whether a connection can still trust what it remembers.

pub mod all_databases;
mod lock;
mod page;
mod recheck;
mod sequence;
mod standby;

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use idgen_core::snowflake::Mark;
use pgrx::pg_guard;
use pgrx::pg_sys::{self, Datum};

pub use self::lock::{LockedMark, PrivateLock};
use self::sequence::Sequence;
use super::{Local, citus};
use crate::clones;
use crate::error::Result;

/// Whether this transaction has looked at the sequence as it now is.
static CHECKED: Local<Cell<bool>> = Local::new(Cell::new(false));
/// Whether the check that is under way must not count.
static KEEP_CHECKING: Local<Cell<bool>> = Local::new(Cell::new(false));
/// The sequence's tuple as it was then.
static SEEN: Local<RefCell<Vec<u8>>> = Local::new(RefCell::new(Vec::new()));
/// Whether all that the generator remembers still holds as long as that tuple is the same.
static MAY_RECHECK: Local<Cell<bool>> = Local::new(Cell::new(false));
/// Where the WAL ends that holds the mark which this connection last reserved under.
static RESERVED_AT: Local<Cell<pg_sys::XLogRecPtr>> = Local::new(Cell::new(0));

pub fn register() {
    #[pg_guard]
    extern "C-unwind" fn relation_changed(_argument: Datum, relation: pg_sys::Oid) {
        if sequence::forget_if_changed(relation) {
            check_again();
            clones::forget_admitted();
        }
    }
    // A restore's setval sends no invalidation, so each transaction looks again.
    extern "C-unwind" fn transaction_ends(_: pg_sys::XactEvent::Type, _: *mut c_void) {
        CHECKED.set(false);
    }
    // SAFETY: the library is never unloaded, and the callbacks use no argument of ours.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(relation_changed), Datum::null());
        pg_sys::RegisterXactCallback(Some(transaction_ends), std::ptr::null_mut());
    }
}

#[inline]
pub fn is_checked() -> bool {
    CHECKED.get()
}

/// Spares a transaction the full check if nothing has changed since the last one.
#[inline(always)]
pub fn recheck() {
    // The full check also ends the generator's window, and so leads to the wait for the standbys.
    #[inline(never)]
    fn is_unchanged() -> bool {
        // Taking the sequence's lock can itself bring news of a change.
        !standby::may_wait() && recheck::holds(&SEEN.borrow()) && MAY_RECHECK.get()
    }
    if !CHECKED.get() && MAY_RECHECK.get() {
        CHECKED.set(is_unchanged());
    }
}

/// Makes the next ID go through the full check.
pub fn check_again() {
    CHECKED.set(false);
    MAY_RECHECK.set(false);
}

/// Like [`check_again`], from within a draw: the check that follows it does not undo it.
pub fn keep_checking() {
    check_again();
    KEEP_CHECKING.set(true);
}

/// The stored mark, which may not be on disk yet.
pub fn peek() -> Result<Mark> {
    Ok(Sequence::open(pg_sys::AccessShareLock)?.page().read().mark)
}

/// The roster that 0.2.0 left beside the mark.
pub fn peek_roster() -> Result<Vec<u8>> {
    Ok(Sequence::open(pg_sys::AccessShareLock)?.page().read_roster())
}

/// The schema of the mark, whatever its name.
pub fn schema() -> Result<pg_sys::Oid> {
    Ok(Sequence::open(pg_sys::AccessShareLock)?.class().relnamespace)
}

/// Like [`peek`], for a transaction that is about to draw IDs.
pub fn check() -> Result<Mark> {
    // SAFETY: passes a C string. A parallel worker shares its leader's locks, so the mark's
    // would not keep the two apart. Only a mislabelled function can get here in one.
    unsafe { pg_sys::PreventCommandIfParallelMode(c"snowflake_next()".as_ptr()) };
    // This is `nextval`'s lock. A weaker one would not wait for `ALTER SEQUENCE`, whose commit
    // removes the file that is about to be read.
    let contents = Sequence::open(pg_sys::RowExclusiveLock)?.page().read();
    SEEN.replace(contents.tuple);
    CHECKED.set(!KEEP_CHECKING.take() && sequence::is_remembered());
    // What a Citus node may draw depends on the statement.
    MAY_RECHECK.set(CHECKED.get() && !citus::is_loaded());
    Ok(contents.mark)
}

/// Waits, wherever a commit would, until the standbys have the mark that this connection uses.
pub fn await_standbys() -> Result<()> {
    standby::wait_for(RESERVED_AT.get())
}
