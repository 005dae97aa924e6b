//! Whether a connection can still trust the mark that it remembers.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;

use idgen_core::snowflake::Mark;
use pgrx::pg_guard;
use pgrx::pg_sys::{self, Datum};

use super::sequence::{self, Sequence};
use crate::error::Result;
use crate::postgres::Local;

/// Whether the next ID must go through [`check`], and with it through the generator's other checks.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    /// This transaction has read the sequence as it now is.
    Done,
    Due,
    /// The check is due, and will be due again once it has run.
    DueTwice,
}

static CHECK: Local<Cell<Check>> = Local::new(Cell::new(Check::Due));

pub fn register() {
    #[pg_guard]
    extern "C-unwind" fn relation_changed(_argument: Datum, relation: pg_sys::Oid) {
        if sequence::forget_if_changed(relation) {
            check_again();
        }
    }
    // A restore's setval sends no invalidation, so each transaction looks again.
    extern "C-unwind" fn transaction_ends(_: pg_sys::XactEvent::Type, _: *mut c_void) {
        check_again();
    }
    // SAFETY: the library is never unloaded, and the callbacks use no argument of ours.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(relation_changed), Datum::null());
        pg_sys::RegisterXactCallback(Some(transaction_ends), std::ptr::null_mut());
    }
}

#[inline]
pub fn is_checked() -> bool {
    CHECK.get() == Check::Done
}

/// Makes the next ID go through the checks.
pub fn check_again() {
    if is_checked() {
        CHECK.set(Check::Due);
    }
}

/// Like [`check_again`], while an ID is being generated: that ID's own check does not count.
pub fn check_twice() {
    CHECK.set(Check::DueTwice);
}

/// The stored mark, for a transaction that is about to generate IDs.
pub fn check() -> Result<Mark> {
    // SAFETY: passes a C string. A parallel worker shares its leader's locks, so the mark's
    // would not keep the two apart. Only a mislabelled function can get here in one.
    unsafe { pg_sys::PreventCommandIfParallelMode(c"snowflake_next()".as_ptr()) };
    // This is `nextval`'s lock. A weaker one would not wait for `ALTER SEQUENCE`, whose commit
    // removes the file that is about to be read.
    let mark = Sequence::open(pg_sys::RowExclusiveLock)?.page().read().mark;
    // Taking the sequence's lock can itself bring news of a change.
    let counts = CHECK.get() != Check::DueTwice && sequence::is_remembered();
    CHECK.set(if counts { Check::Done } else { Check::Due });
    Ok(mark)
}
