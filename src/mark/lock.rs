//! The locks on the mark.
#![allow(unsafe_code)]

use std::thread::panicking;

use idgen_core::UnixMs;
use idgen_core::snowflake::{Mark, MarkStore};
use pgrx::pg_sys::{self, InvalidOid, LOCKMODE, Oid};

use super::sequence::Sequence;
use super::{all_databases, standby};
use crate::error::{Failure, Result};

/// Keeps DDL away from the mark, and so keeps the extension from being dropped. While it is held,
/// [`LockedMark::acquire`] waits for no DDL. Its lock is released when it is dropped.
pub struct HeldMark(Sequence);

impl HeldMark {
    pub fn acquire() -> Result<Self> {
        Sequence::open(pg_sys::RowExclusiveLock).map(Self)
    }

    /// The schema of the mark, whatever its name.
    pub fn schema(&self) -> Oid {
        self.0.class().relnamespace
    }
}

/// Sole access to the mark.
///
/// Its locks are released when it is dropped, not at commit. No SQL command takes the two private
/// ones, so nobody waits for those longer than the holder's flush takes.
pub struct LockedMark {
    sequence: Sequence,
    server_lock: LOCKMODE,
}

/// The class, object and sub-object of both private locks. No extension has the OID 0. Backends of
/// two releases run side by side during an update, so these are frozen.
const LOCK: (Oid, Oid, u16) = (pg_sys::ExtensionRelationId, InvalidOid, 0x1d6e);
const EXCLUSIVE: LOCKMODE = pg_sys::ExclusiveLock as LOCKMODE;

impl LockedMark {
    /// With `whole_server`, it also keeps every other database from locking its mark.
    pub fn acquire(whole_server: bool) -> Result<Self> {
        // A slow disk can bring a call here again and again, with no wait that would notice a cancel.
        pgrx::check_for_interrupts!();
        // This lock keeps DDL away. It comes first, since it may wait for a whole transaction.
        let HeldMark(sequence) = HeldMark::acquire()?;
        let server_lock = if whole_server { EXCLUSIVE } else { pg_sys::ShareLock as LOCKMODE };
        let _patient = NoLockTimeout::begin();
        // SAFETY: called within a transaction, whose abort releases the locks after an ERROR.
        unsafe {
            pg_sys::LockSharedObject(LOCK.0, LOCK.1, LOCK.2, server_lock);
            pg_sys::LockDatabaseObject(LOCK.0, LOCK.1, LOCK.2, EXCLUSIVE);
        }
        Ok(Self { sequence, server_lock })
    }

    /// Changes 0.2.0's list of owners, and returns once that is on disk.
    pub fn edit_owner_list(&self, edit: impl FnOnce(&mut [u8])) {
        self.sequence.page().edit_owner_list(edit);
        self.read_durably();
    }

    /// Returns once all that this transaction has logged is on disk.
    pub fn flush_own_wal(&self) {
        // SAFETY: reads a variable of this process.
        make_durable(unsafe { pg_sys::XactLastRecEnd });
    }

    /// At the commit, makes every connection forget what it knows of the mark.
    pub fn announce_change(&self) {
        // SAFETY: the relation exists, since it is locked.
        unsafe { pg_sys::CacheInvalidateRelcacheByRelid(self.sequence.class().oid) }
    }

    fn read_durably(&self) -> Mark {
        let contents = self.sequence.page().read();
        make_durable(contents.wal_position);
        contents.mark
    }
}

/// Flushes WAL up to a position, which the next wait for the standbys then covers.
fn make_durable(wal_position: pg_sys::XLogRecPtr) {
    flush(wal_position);
    standby::also_await(wal_position);
}

impl Drop for LockedMark {
    fn drop(&mut self) {
        if !panicking() {
            // SAFETY: `acquire` took both locks. After an ERROR, the abort releases them.
            unsafe {
                pg_sys::UnlockDatabaseObject(LOCK.0, LOCK.1, LOCK.2, EXCLUSIVE);
                pg_sys::UnlockSharedObject(LOCK.0, LOCK.1, LOCK.2, self.server_lock);
            }
        }
    }
}

impl MarkStore for LockedMark {
    type Error = Box<Failure>;

    fn database(&self) -> u32 {
        // SAFETY: reads a variable of this process.
        unsafe { pg_sys::MyDatabaseId }.into()
    }

    fn read(&mut self) -> Result<Mark> {
        Ok(self.read_durably())
    }

    fn write(&mut self, mark: Mark) -> Result<()> {
        self.sequence.check_bounds(mark)?;
        all_databases::raise(self.database(), mark.time()).map_err(marks_file)?;
        // The IDs under this mark stay generated if the transaction rolls back or the server
        // crashes. So every page that could then be the mark's must cover them too.
        for page in self.sequence.replaced_pages() {
            if page.read().mark.time() < mark.time() {
                page.write(mark.disowned());
            }
            flush(page.read().wal_position);
        }
        self.sequence.page().write(mark);
        self.read().map(drop)
    }

    fn other_marks(&mut self) -> Result<Vec<UnixMs>> {
        all_databases::read().map_err(marks_file)
    }

    fn lower_other_marks(&mut self, ceiling: UnixMs) -> Result<()> {
        all_databases::lower(ceiling).map_err(marks_file)
    }
}

fn marks_file(error: std::io::Error) -> Box<Failure> {
    Failure::DataFile(all_databases::FILE, error).into()
}

/// A lock on the whole server that no SQL command takes. It is released when it is dropped.
pub struct PrivateLock(u16);

impl PrivateLock {
    /// The turn to ask the former primary, which takes a second at most.
    pub fn former_primary() -> Self {
        let (_patient, number) = (NoLockTimeout::begin(), LOCK.2 + 1);
        // SAFETY: called within a transaction, whose abort releases the lock after an ERROR.
        unsafe { pg_sys::LockSharedObject(LOCK.0, LOCK.1, number, EXCLUSIVE) };
        Self(number)
    }
}

impl Drop for PrivateLock {
    fn drop(&mut self) {
        if !panicking() {
            // SAFETY: this lock is held.
            unsafe { pg_sys::UnlockSharedObject(LOCK.0, LOCK.1, self.0, EXCLUSIVE) }
        }
    }
}

fn flush(wal_position: pg_sys::XLogRecPtr) {
    // SAFETY: the position is that of a record already written. If flushed, this is a no-op.
    unsafe { pg_sys::XLogFlush(wal_position) }
}

/// Suspends `lock_timeout` until it is dropped. A wait for the private locks is really a wait for
/// the disk, which that setting limits nowhere else. A cancel and `statement_timeout` still end it.
struct NoLockTimeout(i32);

impl NoLockTimeout {
    fn begin() -> Self {
        // SAFETY: changes a variable of this process.
        Self(unsafe { (&raw mut pg_sys::LockTimeout).replace(0) })
    }
}

impl Drop for NoLockTimeout {
    fn drop(&mut self) {
        // SAFETY: as above. After an ERROR this runs before the abort resets any setting.
        unsafe { pg_sys::LockTimeout = self.0 }
    }
}
