//! The durable mark, kept in a sequence: it is outside transactions, WAL takes it to standbys
//! and archives, and `pg_extension_config_dump` takes it into dumps.

use std::cell::Cell;
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::thread::panicking;

use idgen_core::snowflake::{Mark, MarkStore};
use pgrx::pg_sys::{self, Datum, InvalidOid, LOCKMODE, Oid};
use pgrx::{FromDatum, PgRelation, pg_guard};

use super::Local;
use crate::error::{Failure, Result};

/// The sequence, until it is dropped or altered.
static SEQUENCE: Local<Cell<Oid>> = Local::new(Cell::new(InvalidOid));

/// Whether this transaction has looked at the sequence as it now is.
static CHECKED: Local<Cell<bool>> = Local::new(Cell::new(false));

pub fn register() {
    #[pg_guard]
    extern "C-unwind" fn relation_changed(_argument: Datum, relation: Oid) {
        if relation == InvalidOid || relation == SEQUENCE.get() {
            SEQUENCE.set(InvalidOid);
            CHECKED.set(false);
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

/// The stored mark, which may not be on disk yet.
pub fn peek() -> Result<Mark> {
    Ok(Sequence::open(pg_sys::AccessShareLock)?.read().0)
}

/// Like [`peek`], for a transaction that is about to draw IDs.
pub fn check() -> Result<Mark> {
    // SAFETY: passes a C string. Without this, a mislabelled caller would fail once a second.
    unsafe { pg_sys::PreventCommandIfParallelMode(c"snowflake_next()".as_ptr()) };
    let mark = peek()?;
    CHECKED.set(SEQUENCE.get() != InvalidOid);
    Ok(mark)
}

/// The open sequence. Dropping it releases its lock.
struct Sequence {
    relation: pg_sys::Relation,
    lock: LOCKMODE,
}

impl Drop for Sequence {
    fn drop(&mut self) {
        if !panicking() {
            // SAFETY: the relation is open under this lock. After an ERROR, the abort closes it.
            unsafe { pg_sys::relation_close(self.relation, self.lock) }
        }
    }
}

impl Sequence {
    fn open(lock: u32) -> Result<Self> {
        let lock = lock as LOCKMODE;
        loop {
            if SEQUENCE.get() == InvalidOid {
                SEQUENCE.set(find().ok_or(Failure::MarkMissing)?);
            }
            // SAFETY: called within a transaction.
            let relation = unsafe { pg_sys::try_relation_open(SEQUENCE.get(), lock) };
            if relation.is_null() {
                // It was dropped while we waited for the lock, and may have been created anew.
                SEQUENCE.set(InvalidOid);
                pgrx::check_for_interrupts!();
                continue;
            }
            let sequence = Self { relation, lock };
            let class = sequence.class();
            if class.relkind as u8 != pg_sys::RELKIND_SEQUENCE
                || class.relpersistence as u8 != pg_sys::RELPERSISTENCE_PERMANENT
            {
                return Err(Failure::MarkNotDurable.into());
            }
            return Ok(sequence);
        }
    }

    fn class(&self) -> pg_sys::FormData_pg_class {
        // SAFETY: the relation is open.
        unsafe { *(*self.relation).rd_rel }
    }

    /// The value, and the WAL position up to which a flush makes it durable. No function of the
    /// server gives the second, so both come from the page.
    fn read(&self) -> (Mark, pg_sys::XLogRecPtr) {
        // SAFETY: a sequence is one tuple on block 0 whose first column is a bigint
        // (FormData_pg_sequence_data in commands/sequence.h), read here under the buffer's lock.
        unsafe {
            let buffer = pg_sys::ReadBuffer(self.relation, 0);
            pg_sys::LockBuffer(buffer, pg_sys::BUFFER_LOCK_SHARE as i32);
            let page = pg_sys::BufferGetPage(buffer).cast::<pg_sys::PageHeaderData>();
            let offset = (*(*page).pd_linp.as_ptr()).lp_off() as usize;
            let tuple = page.byte_add(offset).cast::<pg_sys::HeapTupleHeaderData>();
            let value = tuple.byte_add((*tuple).t_hoff.into()).cast::<i64>().read();
            let position = pg_sys::BufferGetLSNAtomic(buffer);
            pg_sys::UnlockReleaseBuffer(buffer);
            (Mark(value), position)
        }
    }
}

/// The extension's first configuration table, so that no name and no `search_path` is involved.
fn find() -> Option<Oid> {
    let column = NonZeroUsize::new(pg_sys::Anum_pg_extension_extconfig as usize)?;
    // SAFETY: an ordinary catalog scan within a transaction. The array is copied before it ends.
    unsafe {
        let catalog =
            PgRelation::with_lock(pg_sys::ExtensionRelationId, pg_sys::AccessShareLock as LOCKMODE);
        let mut key = pg_sys::ScanKeyData::default();
        pg_sys::ScanKeyInit(
            &raw mut key,
            pg_sys::Anum_pg_extension_extname as i16,
            pg_sys::BTEqualStrategyNumber as u16,
            Oid::from(pg_sys::F_NAMEEQ),
            c"pg_idgen".as_ptr().into(),
        );
        let index = Oid::from(pg_sys::ExtensionNameIndexId);
        let no_snapshot = std::ptr::null_mut();
        let scan =
            pg_sys::systable_beginscan(catalog.as_ptr(), index, true, no_snapshot, 1, &raw mut key);
        let tuple = pg_sys::systable_getnext(scan);
        let tables = (!tuple.is_null())
            .then(|| pgrx::heap_getattr_raw(tuple, column, catalog.rd_att))
            .flatten()
            .and_then(|array| Vec::<Oid>::from_datum(array, false));
        pg_sys::systable_endscan(scan);
        tables?.first().copied()
    }
}

/// Sole access to the mark. Its locks are released on drop, not at commit, and no SQL command
/// takes them, so nobody waits for longer than one flush.
pub struct LockedMark {
    sequence: Sequence,
    server_lock: LOCKMODE,
}

/// The class, object and sub-object of both private locks. No extension has the OID 0.
const LOCK: (Oid, Oid, u16) = (pg_sys::ExtensionRelationId, InvalidOid, 0x1d6e);
const EXCLUSIVE: LOCKMODE = pg_sys::ExclusiveLock as LOCKMODE;

impl LockedMark {
    pub fn acquire(whole_server: bool) -> Result<Self> {
        // A slow disk can bring a call here again and again, with no wait that would notice a cancel.
        pgrx::check_for_interrupts!();
        // The lock that setval needs comes first, since it may wait behind DROP EXTENSION.
        let sequence = Sequence::open(pg_sys::RowExclusiveLock)?;
        let server_lock = if whole_server { EXCLUSIVE } else { pg_sys::ShareLock as LOCKMODE };
        // SAFETY: called within a transaction, whose abort releases the locks after an ERROR.
        unsafe {
            pg_sys::LockSharedObject(LOCK.0, LOCK.1, LOCK.2, server_lock);
            pg_sys::LockDatabaseObject(LOCK.0, LOCK.1, LOCK.2, EXCLUSIVE);
        }
        Ok(Self { sequence, server_lock })
    }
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
        let (mark, position) = self.sequence.read();
        // SAFETY: the position is that of a record already written. If flushed, this is a no-op.
        unsafe { pg_sys::XLogFlush(position) };
        Ok(mark)
    }

    /// Uses `setval`, which unlike `nextval` leaves `lastval()` alone, but never flushes.
    fn write(&mut self, mark: Mark) -> Result<()> {
        let class = self.sequence.class();
        let (mut user, mut context) = (InvalidOid, 0);
        // SAFETY: setval takes a regclass and a bigint, and runs nobody's code. After an ERROR,
        // the abort of the transaction or subtransaction restores the caller's identity.
        unsafe {
            pg_sys::GetUserIdAndSecContext(&raw mut user, &raw mut context);
            let borrowed = context | pg_sys::SECURITY_LOCAL_USERID_CHANGE as i32;
            pg_sys::SetUserIdAndSecContext(class.relowner, borrowed);
            let arguments = [Some(class.oid.into()), Some(mark.0.into())];
            pgrx::direct_function_call_as_datum(pg_sys::setval_oid, &arguments);
            pg_sys::SetUserIdAndSecContext(user, context);
        }
        self.read().map(drop)
    }
}
