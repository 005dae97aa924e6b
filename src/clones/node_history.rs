//! Reading and adding the rows of `idgen_private.node_history`.
//!
//! An ID stays generated when its transaction rolls back, and so must its record. A row is
//! therefore written frozen, straight into the last page. It needs no transaction ID, and every
//! snapshot sees it at once. No row is ever changed or deleted.
#![allow(unsafe_code)]

use std::collections::BTreeSet;

use idgen_core::Node;
use idgen_core::ownership::{Event, Files, History, Place, Record, Server};
use pgrx::pg_sys::{self, Datum, ItemIdData, LOCKMODE, Oid, PageHeaderData};
use pgrx::{IntoDatum, PgRelation};

use crate::error::{Failure, Result};
use crate::mark::{HeldMark, LockedMark};
use crate::postgres::catalog::{Lookup, Row};
use crate::postgres::internals::{self, POSTGRES_EPOCH_MICROS as EPOCH};

/// The types of the columns of sql/extension/node_history.sql.
const COLUMNS: [Oid; 13] = {
    use pg_sys::{INT4OID as INT, INT8OID as BIG, TEXTOID as TEXT, TIMESTAMPTZOID as TIME};
    [INT, INT, INT, TIME, TEXT, TEXT, INT, TEXT, BIG, TIME, BIG, BIG, BIG]
};

const LOCK: LOCKMODE = pg_sys::AccessShareLock as LOCKMODE;

/// The open relation. Its lock keeps it from being replaced or cut short, and is released when this
/// is dropped. Writers keep apart by the mark's lock.
pub struct NodeHistory {
    heap: PgRelation,
    index: Oid,
    _mark: HeldMark,
}

impl NodeHistory {
    /// `None` in a database whose extension is older than 0.3.0.
    ///
    /// `DROP EXTENSION` locks both this relation and the mark, in the order of their rows in
    /// `pg_depend`. So this never waits for one of the two while it holds the other.
    pub fn open() -> Result<Option<Self>> {
        loop {
            let mark = HeldMark::acquire()?;
            // SAFETY: passes a C string, within a transaction. Each lock is released once.
            unsafe {
                let heap = pg_sys::get_relname_relid(c"node_history".as_ptr(), mark.schema());
                if heap == pg_sys::InvalidOid {
                    return Ok(None);
                }
                if pg_sys::ConditionalLockRelationOid(heap, LOCK) {
                    let opened = PgRelation::with_lock(heap, LOCK);
                    pg_sys::UnlockRelationOid(heap, LOCK);
                    return Self::checked(opened, mark).map(Some);
                }
                drop(mark);
                pg_sys::LockRelationOid(heap, LOCK);
                pg_sys::UnlockRelationOid(heap, LOCK);
            }
        }
    }

    /// Refuses a relation that is not what the extension made.
    fn checked(heap: PgRelation, mark: HeldMark) -> Result<Self> {
        // SAFETY: passes a C string, within a transaction.
        let (index, heap_method) = unsafe {
            let index = pg_sys::get_relname_relid(c"node_history_node".as_ptr(), mark.schema());
            (index, pg_sys::GetHeapamTableAmRoutine())
        };
        let is_sound = heap.is_matview()
            && heap.rd_tableam == heap_method
            && heap.tuple_desc().iter().map(|column| column.atttypid).eq(COLUMNS)
            && index != pg_sys::InvalidOid;
        let history = Self { heap, index, _mark: mark };
        is_sound.then_some(history).ok_or(Failure::NodeHistoryAltered.into())
    }

    pub fn nodes(&self) -> BTreeSet<Node> {
        // SAFETY: `open` has checked the columns' types.
        let node = |row: &Row| unsafe {
            Some(Node { dc: row.get::<i32>(1)?.into(), worker: row.get::<i32>(2)?.into() })
        };
        Lookup::every_row(self.heap.oid()).in_any_state(node).into_iter().collect()
    }

    pub fn read(&self, node: Node) -> History {
        let rows = Lookup::by_integers(self.heap.oid(), self.index, key(node));
        // SAFETY: `open` has checked the columns' types. A timestamptz is stored as a bigint is.
        let mut records = rows.in_any_state(|row| unsafe {
            let place =
                || Some(Place { host: row.get(6)?, port: row.get(7)?, directory: row.get(8)? });
            let born = row.get::<i64>(10).map(|micros| micros + EPOCH);
            let server = Server {
                place: place(),
                files: Files { inode: row.get::<i64>(9)? as u64, born },
                system: row.get::<i64>(11)? as u64,
                timeline: row.get::<i64>(12)? as u32,
                fingerprint: row.get::<i64>(13)? as u64,
            };
            let event = Event::named(&row.get::<String>(5)?)?;
            Some((row.get::<i32>(3)?, Record { event, server }))
        });
        records.sort_by_key(|(number, _)| *number);
        History(records.into_iter().map(|(_, record)| record).collect())
    }

    /// Adds a record after the node's `earlier` ones. It does not flush.
    pub fn append(&self, _: &LockedMark, node: Node, earlier: usize, record: &Record) {
        let (Record { event, server }, [dc, worker]) = (record, key(node));
        let place = server.place.as_ref();
        let row: [Option<Datum>; COLUMNS.len()] = [
            dc.into_datum(),
            worker.into_datum(),
            (earlier as i32 + 1).into_datum(),
            // SAFETY: has no precondition.
            unsafe { pg_sys::GetCurrentTimestamp() }.into_datum(),
            event.name().into_datum(),
            place.map(|place| place.host.as_str()).into_datum(),
            place.map(|place| place.port).into_datum(),
            place.map(|place| place.directory.as_str()).into_datum(),
            (server.files.inode as i64).into_datum(),
            server.files.born.map(|micros| micros - EPOCH).into_datum(),
            (server.system as i64).into_datum(),
            i64::from(server.timeline).into_datum(),
            (server.fingerprint as i64).into_datum(),
        ];
        let mut values = row.map(|value| value.unwrap_or(Datum::null()));
        let mut nulls = row.map(|value| value.is_none());
        let (heap, values, nulls) = (self.heap.as_ptr(), values.as_mut_ptr(), nulls.as_mut_ptr());
        // SAFETY: the values have the columns' types, and the index is on the first two of them.
        unsafe {
            let index = PgRelation::with_lock(self.index, pg_sys::RowExclusiveLock as LOCKMODE);
            let tuple = pg_sys::heap_form_tuple(self.heap.rd_att, values, nulls);
            let mut address = add_frozen(heap, tuple);
            let unchecked = pg_sys::IndexUniqueCheck::UNIQUE_CHECK_NO;
            let (index, about) = (index.as_ptr(), pg_sys::BuildIndexInfo(index.as_ptr()));
            pg_sys::index_insert(index, values, nulls, &mut address, heap, unchecked, false, about);
        }
    }
}

/// A layout has checked that both numbers fit.
fn key(node: Node) -> [i32; 2] {
    [node.dc as i32, node.worker as i32]
}

/// Stores a tuple, and gives its address. A frozen tuple leaves the visibility map true.
///
/// # Safety
///
/// `heap` is open and has no other writer. The tuple is one of its, and fits an empty page.
unsafe fn add_frozen(heap: pg_sys::Relation, tuple: pg_sys::HeapTuple) -> pg_sys::ItemPointerData {
    // SAFETY: these are the steps of the manual's "Generic WAL Records", under the buffer's lock.
    unsafe {
        let (header, length) = ((*tuple).t_data, (*tuple).t_len as usize);
        let (buffer, is_empty) = page_with_room(heap, length);
        let change = pg_sys::GenericXLogStart(heap);
        let flags = if is_empty { pg_sys::GENERIC_XLOG_FULL_IMAGE } else { 0 };
        let page = pg_sys::GenericXLogRegisterBuffer(change, buffer, flags as i32);
        if is_empty {
            pg_sys::PageInit(page, pg_sys::BLCKSZ as usize, 0);
        }

        // The line pointers lie between the page's header and `pd_lower`, and count from 1.
        let lower = usize::from((*page.cast::<PageHeaderData>()).pd_lower);
        let offset = ((lower - size_of::<PageHeaderData>()) / size_of::<ItemIdData>()) as u16 + 1;
        let mut address = Default::default();
        let block = pg_sys::BufferGetBlockNumber(buffer);
        pgrx::itemptr::item_pointer_set_all(&mut address, block, offset);
        (*header).t_ctid = address;
        (*header).t_choice.t_heap = Default::default();
        (*header).t_choice.t_heap.t_xmin = pg_sys::FrozenTransactionId;
        (*header).t_infomask &= !(pg_sys::HEAP_XACT_MASK as u16);
        (*header).t_infomask |= (pg_sys::HEAP_XMIN_FROZEN | pg_sys::HEAP_XMAX_INVALID) as u16;
        let is_heap = pg_sys::PAI_IS_HEAP as i32;
        let added = pg_sys::PageAddItemExtended(page, header.cast(), length, offset, is_heap);
        assert_eq!(added, offset, "the page has room");
        pg_sys::GenericXLogFinish(change);
        pg_sys::UnlockReleaseBuffer(buffer);
        address
    }
}

/// The last page or a new one, pinned and locked, and whether it has yet to be initialized.
///
/// # Safety
///
/// As for [`add_frozen`].
unsafe fn page_with_room(heap: pg_sys::Relation, length: usize) -> (pg_sys::Buffer, bool) {
    // SAFETY: by the caller's promise. The invalid block number asks for a new page.
    unsafe {
        let blocks =
            pg_sys::RelationGetNumberOfBlocksInFork(heap, pg_sys::ForkNumber::MAIN_FORKNUM);
        let mut block = blocks.checked_sub(1).unwrap_or(pg_sys::InvalidBlockNumber);
        loop {
            let buffer = pg_sys::ReadBuffer(heap, block);
            internals::lock_buffer(buffer, internals::BUFFER_LOCK_EXCLUSIVE);
            let page = pg_sys::BufferGetPage(buffer);
            let is_empty = (*page.cast::<PageHeaderData>()).pd_upper == 0;
            if is_empty || pg_sys::PageGetHeapFreeSpace(page) >= length.next_multiple_of(8) {
                return (buffer, is_empty);
            }
            pg_sys::UnlockReleaseBuffer(buffer);
            block = pg_sys::InvalidBlockNumber;
        }
    }
}
