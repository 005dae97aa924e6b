//! The one page of the mark's sequence, read and written directly.
//!
//! `setval` would give the transaction an ID, and lock the sequence until it commits. DDL that
//! queued behind that lock would hold up every generator. Nor does any function of the server tell
//! how far WAL must be flushed for a value to be durable.
//!
//! A write is logged as a page image, which recovery and standbys replay with no code of ours.
#![allow(unsafe_code)]

use idgen_core::snowflake::Mark;
use pgrx::pg_sys::{self, Oid, XLogRecPtr};

use crate::postgres::internals::{self, SequenceColumns as Columns};

/// What a page holds.
pub struct Contents {
    pub mark: Mark,
    /// The page is durable once WAL is flushed up to here.
    pub wal_position: XLogRecPtr,
}

pub struct Page<'r> {
    relation: &'r pg_sys::RelationData,
    /// Another file of the same database and tablespace, to use instead of the relation's own.
    file: Option<Oid>,
}

impl<'r> Page<'r> {
    /// # Safety
    ///
    /// The relation is an open, logged sequence, and `file` is the file of one.
    pub unsafe fn of(relation: &'r pg_sys::RelationData, file: Option<Oid>) -> Self {
        Self { relation, file }
    }

    pub fn read(&self) -> Contents {
        self.look(|tuple, columns, wal_position| {
            let place = tuple[columns..][..size_of::<Columns>()].as_ptr().cast::<Columns>();
            // SAFETY: the place is as long as the columns, which need no alignment.
            Contents { mark: Mark(unsafe { (*place).last_value }), wal_position }
        })
    }

    /// Stores the mark as `setval` would.
    pub fn write(&self, Mark(last_value): Mark) {
        self.change(|tuple, columns| {
            let place = tuple[columns..][..size_of::<Columns>()].as_mut_ptr().cast::<Columns>();
            // SAFETY: the place is as long as the columns, which need no alignment.
            unsafe { place.write(Columns { last_value, log_cnt: 0, is_called: true }) };
        });
    }

    pub fn read_owner_list(&self) -> Vec<u8> {
        self.look(|tuple, columns, _| owner_list(&mut tuple.to_vec(), columns).to_vec())
    }

    pub fn edit_owner_list(&self, edit: impl FnOnce(&mut [u8])) {
        self.change(|tuple, columns| edit(owner_list(tuple, columns)));
    }

    /// Shows `read` the tuple, where its columns start, and the page's position in WAL.
    fn look<T>(&self, read: impl FnOnce(&[u8], usize, XLogRecPtr) -> T) -> T {
        // SAFETY: the tuple is read under the buffer's lock.
        unsafe {
            let buffer = self.lock(internals::BUFFER_LOCK_SHARE);
            let (tuple, columns) = tuple(pg_sys::BufferGetPage(buffer));
            let result = read(tuple, columns, pg_sys::BufferGetLSNAtomic(buffer));
            pg_sys::UnlockReleaseBuffer(buffer);
            result
        }
    }

    /// Lets `edit` change the tuple, given where its columns start. It then logs an image of the
    /// page, which without its free space is about 200 bytes. It does not flush.
    fn change(&self, edit: impl FnOnce(&mut [u8], usize)) {
        // SAFETY: these are the steps of access/transam/README, "Write-Ahead Log Coding": lock,
        // then change, mark dirty and log within a critical section. All that can fail is done to
        // a copy of the tuple before that.
        unsafe {
            // With wal_level = minimal, a file that this transaction made must not be logged: the
            // commit syncs it, and replaying an earlier image would undo that.
            let needs_wal = !internals::skips_wal(self.locator());
            let buffer = self.lock(internals::BUFFER_LOCK_EXCLUSIVE);
            let page = pg_sys::BufferGetPage(buffer);
            let (old, columns) = tuple(page);
            let (mut new, start) = (old.to_vec(), old.as_ptr().byte_offset_from(page));
            edit(&mut new, columns);

            pg_sys::CritSectionCount += 1;
            page.byte_offset(start).cast::<u8>().copy_from_nonoverlapping(new.as_ptr(), new.len());
            pg_sys::MarkBufferDirty(buffer);
            if needs_wal {
                pg_sys::log_newpage_buffer(buffer, true);
            }
            pg_sys::CritSectionCount -= 1;
            pg_sys::UnlockReleaseBuffer(buffer);
        }
    }

    /// Pins and locks the page. After an ERROR, the abort releases both.
    fn lock(&self, mode: u32) -> pg_sys::Buffer {
        // SAFETY: the file exists, and has a block 0.
        unsafe {
            let buffer = match self.file {
                None => pg_sys::ReadBuffer(std::ptr::from_ref(self.relation).cast_mut(), 0),
                Some(_) => {
                    // PostgreSQL 14 allows `ReadBufferWithoutRelcache` only in recovery.
                    let stand_in = pg_sys::CreateFakeRelcacheEntry(self.locator());
                    let buffer = pg_sys::ReadBuffer(stand_in, 0);
                    pg_sys::FreeFakeRelcacheEntry(stand_in);
                    buffer
                }
            };
            internals::lock_buffer(buffer, mode);
            buffer
        }
    }

    fn locator(&self) -> internals::FileLocator {
        internals::file_locator(self.relation, self.file)
    }
}

/// 0.2.0 kept its list of owners behind the last column, after its length in two little-endian bytes.
fn owner_list(tuple: &mut [u8], columns: usize) -> &mut [u8] {
    match tuple[columns + size_of::<Columns>()..].split_first_chunk_mut() {
        Some((length, rest)) => &mut rest[..u16::from_le_bytes(*length).into()],
        None => &mut [],
    }
}

/// The page's one tuple, and where its columns start.
///
/// # Safety
///
/// The page is a sequence's, and stays locked for `'p`.
unsafe fn tuple<'p>(page: pg_sys::Page) -> (&'p [u8], usize) {
    // SAFETY: by the caller's promise, the page has a first tuple.
    unsafe {
        let item = *(*page.cast::<pg_sys::PageHeaderData>()).pd_linp.as_ptr();
        let start = page.byte_add(item.lp_off() as usize);
        let columns = (*start.cast::<pg_sys::HeapTupleHeaderData>()).t_hoff;
        (std::slice::from_raw_parts(start.cast(), item.lp_len() as usize), columns.into())
    }
}
