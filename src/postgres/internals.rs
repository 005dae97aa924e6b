//! All that is borrowed from the server's source and that pgrx's bindings lack, or that differs
//! between major versions. The compiler cannot check most of it.
//!
//! # For a new major version
//!
//! 1. Add its feature to Cargo.toml, and its number to scripts/common.sh, the Makefile, .ci/run,
//!    the GitHub workflow and META.json. Each `feature = "pg19"` must take it in too.
//! 2. Compare each item below with the file that its comment names, in that version's source.
//! 3. Check that each function in an `extern` block is still exported, with `nm -D postgres`. One
//!    that has become inline still compiles here, and then keeps the library from loading.
//! 4. Read the server's side of each procedure that the library repeats or leans on:
//!    - `do_setval` (since 19 `SetSequence`) in commands/sequence.c, for mark/page.rs;
//!    - `SyncRepWaitForLSN` in replication/syncrep.c, for mark/standby.rs;
//!    - `heap_insert` in access/heap/heapam.c, for clones/node_history.rs;
//!    - `BeginCopyFrom` in commands/copyfrom.c, for planner/copy_from.rs;
//!    - the order in which the planner calls the three hooks of planner/mod.rs.
//! 5. Look in nodes/parsenodes.h for a new `RTEKind`, which planner/origin.rs must follow, and in
//!    the release notes for new ways to copy a sequence or to publish a table.
//! 6. Run `make test-all VERSIONS=NN`, and `make test` on a server built with `--enable-cassert`.
#![allow(unsafe_code)]

use std::ffi::CStr;

use pgrx::GucFlags;
use pgrx::pg_sys::{self, AclMode, AclResult, GucSource, LOCKMODE, List, Oid};

// Catalogs: their OIDs, their indexes and their column numbers, from catalog/NAME.h.

pub mod pg_attrdef {
    pub const TABLE: super::Oid = super::Oid::from_u32(2604);
}

pub mod pg_depend {
    pub const TABLE: super::Oid = super::Oid::from_u32(2608);
    pub const BY_REFERENCE: u32 = 2674;
    pub const CLASSID: u32 = 1;
    pub const OBJID: u32 = 2;
    pub const OBJSUBID: u32 = 3;
    pub const REFCLASSID: u32 = 4;
    pub const REFOBJID: u32 = 5;
}

pub mod pg_inherits {
    pub const TABLE: super::Oid = super::Oid::from_u32(2611);
    pub const BY_CHILD: u32 = 2680;
    pub const INHPARENT: u32 = 2;
}

pub mod pg_sequence {
    pub const TABLE: super::Oid = super::Oid::from_u32(2224);
    pub const BY_SEQUENCE: u32 = 5002;
    pub const SEQMAX: u32 = 5;
    pub const SEQMIN: u32 = 6;
}

// Other constants.

/// 2000-01-01, from which a `timestamptz` counts, in Unix microseconds (datatype/timestamp.h).
pub const POSTGRES_EPOCH_MICROS: i64 = 946_684_800_000_000;
/// The first `timestamptz`, and the one after the last (datatype/timestamp.h).
pub const MIN_TIMESTAMP: i64 = -211_813_488_000_000_000;
pub const END_TIMESTAMP: i64 = 9_223_371_331_200_000_000;

/// The place of `AddinShmemInitLock` in `MainLWLockArray` (storage/lwlocknames.h).
pub const ADDIN_SHMEM_INIT_LOCK: usize = 21;

/// From utils/guc.h. The minor releases before August 2024 lack it.
///
/// Defining a setting applies the value that was waiting for it. Without this flag, the server
/// refuses that when a parallel query is what loads the library, and the value is lost.
pub const GUC_ALLOW_IN_PARALLEL: GucFlags = GucFlags::from_bits_retain(if cfg!(feature = "pg14") {
    0x20_0000
} else if cfg!(feature = "pg15") {
    0x40_0000
} else {
    0x8000
});

/// The memory context in which `COPY FROM` plans its defaults (`BeginCopyFrom` in
/// commands/copyfrom.c).
pub const COPY_MEMORY_CONTEXT: &CStr = c"COPY";

/// The reason that a timeline's history file gives for a promotion, in every language
/// (`getRecoveryStopReason` in access/transam/xlogrecovery.c).
pub const NO_RECOVERY_TARGET: &str = "no recovery target specified";

/// How a line of `backup_label` begins (`build_backup_content` in access/transam/xlogbackup.c).
pub const BACKUP_LABEL_TIMELINE: &str = "START TIMELINE: ";

/// What the error of a server with no free WAL sender contains, in every language (`InitProcess` in
/// storage/lmgr/proc.c).
pub const NO_FREE_SENDER: &str = "max_wal_senders";

/// The columns of the one tuple on a sequence's block 0 (`FormData_pg_sequence_data` in
/// commands/sequence.h).
#[repr(C, packed)]
pub struct SequenceColumns {
    pub last_value: i64,
    /// How many values `nextval` may hand out before it writes WAL again.
    pub log_cnt: i64,
    pub is_called: bool,
}

// Functions and macros that the bindings lack.

unsafe extern "C-unwind" {
    /// From storage/pg_shmem.h.
    pub fn PGSharedMemoryDetach();
    /// From catalog/pg_inherits.h.
    fn find_all_inheritors(top: Oid, lock: LOCKMODE, parents: *mut *mut List) -> *mut List;
}

// The bindings have these three, each behind a guard against an ERROR that it cannot raise. With
// the guards, exporting 100,000 rows of `id_mask(id, 'user')` with COPY takes 18% longer.
unsafe extern "C" {
    /// From utils/snapmgr.h.
    pub safe fn ActiveSnapshotSet() -> bool;
    /// From utils/snapmgr.h.
    pub fn GetActiveSnapshot() -> pg_sys::Snapshot;
    /// From miscadmin.h.
    pub safe fn GetUserId() -> Oid;
}

/// `palloc` without pgrx's guard against an ERROR. That guard slows `uuid_v7()` by about 4%.
#[inline(always)]
pub fn allocate<const SIZE: usize>() -> *mut [u8; SIZE] {
    unsafe extern "C" {
        /// From utils/palloc.h.
        fn palloc_extended(size: usize, flags: i32) -> *mut std::ffi::c_void;
    }
    // SAFETY: the size is small. With this flag a lack of memory gives NULL and no ERROR, which the
    // guarded `palloc` then raises.
    unsafe {
        let place = palloc_extended(SIZE, pg_sys::MCXT_ALLOC_NO_OOM as i32);
        if place.is_null() { pg_sys::palloc(SIZE) } else { place }.cast()
    }
}

/// A table and all below it. They are not locked, so one may be attached or gone a moment later.
pub fn table_and_descendants(table: Oid) -> Vec<Oid> {
    // SAFETY: called within a transaction. The result is a list of OIDs that holds at least `table`.
    unsafe {
        let find = || find_all_inheritors(table, pg_sys::NoLock as _, std::ptr::null_mut());
        let list = &*pg_sys::ffi::pg_guard_ffi_boundary(find);
        (0..list.length as usize).map(|index| (*list.elements.add(index)).oid_value).collect()
    }
}

/// `pgstat_report_wait_start` of utils/wait_event.h, and with 0 `pgstat_report_wait_end`.
pub fn report_wait(event: u32) {
    // SAFETY: the pointer is always valid, to this process's own word.
    unsafe { pg_sys::my_wait_event_info.write_volatile(event) }
}

/// Whether this transaction holds the lock that a write to the table takes.
pub fn is_being_written(table: Oid) -> bool {
    // SAFETY: the tag is filled in as `SET_LOCKTAG_RELATION` of storage/lock.h does.
    unsafe {
        let tag = pg_sys::LOCKTAG {
            locktag_field1: pg_sys::MyDatabaseId.into(),
            locktag_field2: table.into(),
            locktag_type: pg_sys::LockTagType::LOCKTAG_RELATION as u8,
            locktag_lockmethodid: pg_sys::DEFAULT_LOCKMETHOD as u8,
            ..Default::default()
        };
        pg_sys::LockHeldByMe(
            &raw const tag,
            pg_sys::RowExclusiveLock as LOCKMODE,
            #[cfg(not(any(feature = "pg14", feature = "pg15", feature = "pg16")))]
            false,
        )
    }
}

// Functions whose name or arguments differ between major versions.

pub fn may_execute(role: Oid, function: Oid) -> bool {
    let execute = pg_sys::ACL_EXECUTE as AclMode;
    // SAFETY: called within a transaction.
    unsafe {
        #[cfg(any(feature = "pg14", feature = "pg15"))]
        let result = pg_sys::pg_proc_aclcheck(function, role, execute);
        #[cfg(not(any(feature = "pg14", feature = "pg15")))]
        let result = pg_sys::object_aclcheck(pg_sys::ProcedureRelationId, function, role, execute);
        result == AclResult::ACLCHECK_OK
    }
}

pub fn may_use_schema(role: Oid, schema: Oid) -> bool {
    let usage = pg_sys::ACL_USAGE as AclMode;
    // SAFETY: called within a transaction.
    unsafe {
        #[cfg(any(feature = "pg14", feature = "pg15"))]
        let result = pg_sys::pg_namespace_aclcheck(schema, role, usage);
        #[cfg(not(any(feature = "pg14", feature = "pg15")))]
        let result = pg_sys::object_aclcheck(pg_sys::NamespaceRelationId, schema, role, usage);
        result == AclResult::ACLCHECK_OK
    }
}

/// Locks a pinned buffer. Since 19 `LockBuffer` is inline, and its modes have other numbers.
///
/// # Safety
///
/// This process has the buffer pinned, and not yet locked.
pub unsafe fn lock_buffer(buffer: pg_sys::Buffer, mode: u32) {
    // SAFETY: by the caller's promise.
    unsafe {
        #[cfg(not(feature = "pg19"))]
        pg_sys::LockBuffer(buffer, mode as i32);
        #[cfg(feature = "pg19")]
        pg_sys::LockBufferInternal(buffer, mode);
    }
}

#[cfg(feature = "pg19")]
pub use pg_sys::BufferLockMode::{BUFFER_LOCK_EXCLUSIVE, BUFFER_LOCK_SHARE};
#[cfg(not(feature = "pg19"))]
pub use pg_sys::{BUFFER_LOCK_EXCLUSIVE, BUFFER_LOCK_SHARE};

/// This process's `log_min_messages`. Since 19 there is one for each type of process.
pub fn log_min_messages() -> *mut i32 {
    #[cfg(not(feature = "pg19"))]
    return &raw mut pg_sys::log_min_messages;
    // SAFETY: the array has an element for each type.
    #[cfg(feature = "pg19")]
    return unsafe {
        (&raw mut pg_sys::log_min_messages).cast::<i32>().add(pg_sys::MyBackendType as usize)
    };
}

// These two convert in the session's time zone. Given a place to note an overflow, they raise no
// error for one, and give an infinity (utils/adt/timestamp.c and date.c).

pub fn timestamp_to_timestamptz(local: i64) -> i64 {
    // SAFETY: passes a place for the note.
    unsafe {
        #[cfg(not(feature = "pg19"))]
        return pg_sys::timestamp2timestamptz_opt_overflow(local, &mut 0);
        #[cfg(feature = "pg19")]
        return pg_sys::timestamp2timestamptz_safe(
            local,
            std::ptr::from_mut(&mut soft_error()).cast(),
        );
    }
}

pub fn date_to_timestamptz(date: i32) -> i64 {
    // SAFETY: passes a place for the note.
    unsafe {
        #[cfg(not(feature = "pg19"))]
        return pg_sys::date2timestamptz_opt_overflow(date, &mut 0);
        #[cfg(feature = "pg19")]
        return pg_sys::date2timestamptz_safe(date, std::ptr::from_mut(&mut soft_error()).cast());
    }
}

#[cfg(feature = "pg19")]
fn soft_error() -> pg_sys::ErrorSaveContext {
    pg_sys::ErrorSaveContext { type_: pg_sys::NodeTag::T_ErrorSaveContext, ..Default::default() }
}

/// Makes the server object to any setting with this prefix that has not been defined.
pub fn reserve_setting_prefix(prefix: &CStr) {
    // SAFETY: passes a C string.
    unsafe {
        #[cfg(feature = "pg14")]
        pg_sys::EmitWarningsOnPlaceholders(prefix.as_ptr());
        #[cfg(not(feature = "pg14"))]
        pg_sys::MarkGUCPrefixReserved(prefix.as_ptr());
    }
}

/// Where a setting got its present value.
#[cfg(not(any(feature = "pg14", feature = "pg15")))]
pub fn setting_source(setting: &CStr) -> Option<GucSource::Type> {
    // SAFETY: passes a C string, and gets NULL or the server's record of the setting.
    unsafe { Some(pg_sys::find_option(setting.as_ptr(), false, true, 0).as_ref()?.source) }
}

/// These versions do not export `find_option`.
#[cfg(any(feature = "pg14", feature = "pg15"))]
pub fn setting_source(setting: &CStr) -> Option<GucSource::Type> {
    // SAFETY: the server's array has that many records, each with a C string for its name.
    unsafe {
        let count = pg_sys::GetNumConfigOptions() as usize;
        std::slice::from_raw_parts(pg_sys::get_guc_variables(), count)
            .iter()
            .find(|record| libc::strcmp((***record).name, setting.as_ptr()) == 0)
            .map(|record| (**record).source)
    }
}

/// The timeline and the position up to which WAL is flushed, once `RecoveryInProgress` has said no.
pub fn flushed_wal() -> (u32, u64) {
    // SAFETY: has no other precondition. In 14, `RecoveryInProgress` has set the variable.
    unsafe {
        #[cfg(feature = "pg14")]
        return (pg_sys::ThisTimeLineID, pg_sys::GetFlushRecPtr());
        #[cfg(not(feature = "pg14"))]
        {
            let mut timeline = 0;
            let position = pg_sys::GetFlushRecPtr(&mut timeline);
            (timeline, position)
        }
    }
}

#[cfg(not(any(feature = "pg14", feature = "pg15")))]
pub use pg_sys::{RelFileLocator as FileLocator, RelFileLocatorSkippingWAL as skips_wal};
#[cfg(any(feature = "pg14", feature = "pg15"))]
pub use pg_sys::{RelFileNode as FileLocator, RelFileNodeSkippingWAL as skips_wal};

// The hook that the planner calls once it has read up on a relation. Since 19 it has other
// arguments, and is called for subqueries and functions too (optimizer/util/relnode.c).
#[cfg(feature = "pg19")]
pub use pg_sys::{
    build_simple_rel_hook as relation_hook, build_simple_rel_hook_type as RelationHook,
};
#[cfg(not(feature = "pg19"))]
pub use pg_sys::{
    get_relation_info_hook as relation_hook, get_relation_info_hook_type as RelationHook,
};

/// The relation's file, or another `file` of the same database and tablespace.
pub fn file_locator(relation: &pg_sys::RelationData, file: Option<Oid>) -> FileLocator {
    #[cfg(any(feature = "pg14", feature = "pg15"))]
    return FileLocator { relNode: file.unwrap_or(relation.rd_node.relNode), ..relation.rd_node };
    #[cfg(not(any(feature = "pg14", feature = "pg15")))]
    return FileLocator {
        relNumber: file.unwrap_or(relation.rd_locator.relNumber),
        ..relation.rd_locator
    };
}
