//! The stored masking keys, read from `idgen_keys.mask` for a role that may use its schema. The
//! role needs no privilege on the table, and so never sees a key.
//!
//! `id_mask_new_key()` makes that table at its first call, and it is no part of the extension. So a
//! database without keys dumps as if there were no such thing, and `DROP EXTENSION` loses no key.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ffi::c_void;
use std::rc::Rc;

use idgen_core::mask::{Cipher, Key};
use pgrx::{PgRelation, pg_sys};

use crate::error::{Failure, Result};
use crate::postgres::catalog::Lookup;
use crate::postgres::internals::{self, ActiveSnapshotSet, GetActiveSnapshot, GetUserId};
use crate::postgres::{Local, names};

/// Each key costs a connection about a kilobyte, and each forged ID one decryption.
const MOST_KEYS: usize = 1000;

/// Tells a transaction's snapshots apart. With one `xmax`, transactions can only leave the lists of
/// those in progress, so equal counts mean equal lists. The role is the one that was allowed the keys.
#[derive(PartialEq)]
struct View {
    xmax: pg_sys::TransactionId,
    in_progress: (u32, i32),
    own_command: pg_sys::CommandId,
    role: pg_sys::Oid,
}

type Ciphers = Rc<[Cipher]>;

static REMEMBERED: Local<RefCell<Option<(View, Ciphers)>>> = Local::new(RefCell::new(None));

pub fn register() {
    // A rollback takes keys away without changing what a snapshot looks like.
    extern "C-unwind" fn transaction_ends(_: pg_sys::XactEvent::Type, _: *mut c_void) {
        REMEMBERED.take();
    }
    extern "C-unwind" fn savepoint_event(
        event: pg_sys::SubXactEvent::Type,
        _: pg_sys::SubTransactionId,
        _: pg_sys::SubTransactionId,
        _: *mut c_void,
    ) {
        if event == pg_sys::SubXactEvent::SUBXACT_EVENT_ABORT_SUB {
            REMEMBERED.take();
        }
    }
    // SAFETY: the library is never unloaded, and the callbacks use no argument of ours.
    unsafe {
        pg_sys::RegisterXactCallback(Some(transaction_ends), std::ptr::null_mut());
        pg_sys::RegisterSubXactCallback(Some(savepoint_event), std::ptr::null_mut());
    }
}

/// The keys that the running query sees, newest first. There is at least one.
#[inline]
pub fn visible() -> Result<Ciphers> {
    if !ActiveSnapshotSet() {
        // The scan then takes a snapshot of its own.
        return read(std::ptr::null_mut());
    }
    // SAFETY: there is an active snapshot, which outlives the call.
    let snapshot = unsafe { &mut *GetActiveSnapshot() };
    let in_progress = (snapshot.xcnt, snapshot.subxcnt);
    let view =
        View { xmax: snapshot.xmax, in_progress, own_command: snapshot.curcid, role: GetUserId() };
    if let Some((_, ciphers)) = REMEMBERED.borrow().as_ref().filter(|(last, _)| *last == view) {
        return Ok(ciphers.clone());
    }
    let ciphers = read(snapshot)?;
    REMEMBERED.replace(Some((view, ciphers.clone())));
    Ok(ciphers)
}

#[cold]
fn read(snapshot: pg_sys::Snapshot) -> Result<Ciphers> {
    let table = open()?;
    let mut room = 0..=MOST_KEYS;
    let mut keys = Lookup::every_row(table.oid()).as_of(snapshot, |row| {
        room.next()?;
        // SAFETY: `open` has checked the types of both columns.
        let (number, bytes) = unsafe { (row.get::<i32>(1), row.bytes(2).unwrap_or_default()) };
        Some((number, <[u8; 16]>::try_from(bytes).ok(), Key::new(bytes)))
    });
    if keys.len() > MOST_KEYS {
        return Err(Failure::MaskKeyTable("has over 1,000 keys", "Delete the oldest.").into());
    }
    // Two servers can each make a key of one number. Its bytes then pick the same one on both.
    keys.sort_by_key(|(number, bytes, _)| Reverse((*number, *bytes)));
    let ciphers: Result<Ciphers> =
        keys.into_iter().map(|(.., key)| Ok(Cipher::new(key?))).collect();
    Ok(Some(ciphers?).filter(|ciphers| !ciphers.is_empty()).ok_or(Failure::NoMaskKey)?)
}

/// The table, if it is what `id_mask_new_key()` makes. Any role that may create schemas could have
/// made one of that name first, with a key that it knows.
fn open() -> Result<PgRelation> {
    // SAFETY: passes C strings, within a transaction. The relation is open while it is read.
    unsafe {
        let schema = pg_sys::get_namespace_oid(c"idgen_keys".as_ptr(), true);
        let table = pg_sys::get_relname_relid(c"mask".as_ptr(), schema);
        if table == pg_sys::InvalidOid {
            return Err(Failure::NoMaskKey.into());
        }
        let table = PgRelation::with_lock(table, pg_sys::AccessShareLock as pg_sys::LOCKMODE);
        let owner = (*table.rd_rel).relowner;
        if !pg_sys::has_privs_of_role(owner, pg_sys::ROLE_PG_DATABASE_OWNER.into()) {
            let remedy = "If its keys are yours, give the schema and then the table to \
                          pg_database_owner, with ALTER ... OWNER TO. Otherwise drop the schema.";
            let problem = "belongs to a role that does not own the database";
            return Err(Failure::MaskKeyTable(problem, remedy).into());
        }
        let types: Vec<_> = table.tuple_desc().iter().take(2).map(|it| it.atttypid).collect();
        let is_heap = table.is_table() && table.rd_tableam == pg_sys::GetHeapamTableAmRoutine();
        if !is_heap || types != [pg_sys::INT4OID, pg_sys::BYTEAOID] {
            let remedy = "It must be a heap table that starts with number integer, key bytea.";
            return Err(Failure::MaskKeyTable("has been altered", remedy).into());
        }
        require_usage(GetUserId(), schema)?;
        Ok(table)
    }
}

fn require_usage(role: pg_sys::Oid, schema: pg_sys::Oid) -> Result<()> {
    if internals::may_use_schema(role, schema) {
        return Ok(());
    }
    Err(Failure::MaskingNotGranted(names::role(role)).into())
}
