//! This server's place in a Citus cluster, read from Citus's own catalogs.
//!
//! Each node of a cluster has a group id of its own, which it shares with its standbys. That of
//! the coordinator is 0.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::CStr;
use std::rc::Rc;

use pgrx::pg_sys::{self, Datum, Oid};

use super::catalog::{self, Lookup};
use super::origin::Origin;
use super::{Local, mark};
use crate::error::{Failure, Result};

struct Membership {
    group: i32,
    /// The group ids of the cluster. Empty on a worker that Citus has sent no metadata, and whose
    /// group id is therefore 0 too.
    groups: Vec<i32>,
    /// The distributed and reference tables, read when first needed.
    tables: OnceCell<Vec<Oid>>,
    /// The shard that was last asked about, and whether it has several copies.
    last_shard: Cell<Option<(i64, bool)>>,
}

static REMEMBERED: Local<RefCell<Option<Rc<Membership>>>> = Local::new(RefCell::new(None));
/// Counts the changes of relations and types. Citus announces each change of its catalogs as one.
static CHANGES: Local<Cell<u64>> = Local::new(Cell::new(1));
/// What [`CHANGES`] was before [`REMEMBERED`] was read.
static READ_AT: Local<Cell<u64>> = Local::new(Cell::new(0));

/// This node's group id, if the database has Citus.
pub fn group() -> Result<Option<i32>> {
    match membership() {
        Some(node) if node.lacks_metadata() => Err(Failure::CitusNodeWithoutMetadata.into()),
        node => Ok(node.map(|node| node.group)),
    }
}

/// Whether Citus runs the queries on this table.
pub fn manages(table: Oid) -> bool {
    membership().is_some_and(|node| node.tables().contains(&table))
}

/// Refuses a constant pair where other nodes of the cluster would draw under it too. That leaves
/// it to the coordinator, and to a worker's own tables.
pub fn allow_constant_pair() -> Result<()> {
    if membership().is_some_and(|node| node.draws_for_cluster()) {
        return Err(Failure::ConstantPairOnCitus.into());
    }
    Ok(())
}

/// Refuses a node number from `setting` where another node would draw under it too. The number
/// counts as group ids do.
pub fn allow_setting(setting: &'static CStr, number: i64) -> Result<()> {
    let Some(node) = membership() else { return Ok(()) };
    // Citus carries ALTER DATABASE and ALTER ROLE to all nodes, and on request SET LOCAL. Such a
    // setting is no better than a constant.
    if Origin::of(setting) != Origin::Server && node.draws_for_cluster() {
        return Err(Failure::SharedSettingOnCitus(setting).into());
    }
    allow_number(setting, number)
}

/// Refuses another node's group id where only a role or a connection has `setting`. Those that
/// lack it still draw under their group ids.
pub fn allow_number(setting: &CStr, number: i64) -> Result<()> {
    if is_other_group(number) && Origin::of(setting) == Origin::Connection {
        return Err(Failure::NumberOfCitusGroup(number).into());
    }
    Ok(())
}

/// Whether this is the group id of another node of the cluster.
pub fn is_other_group(number: i64) -> bool {
    membership().is_some_and(|node| {
        node.groups.iter().any(|group| *group != node.group && i64::from(*group) == number)
    })
}

/// A number that rises with each change of a table or a type, once Citus has been asked about.
pub fn changes() -> u64 {
    CHANGES.get()
}

/// The distributed and reference tables that this transaction has written, or is writing.
pub fn written_tables() -> Vec<Oid> {
    membership().map(|node| node.written_tables().collect()).unwrap_or_default()
}

/// Refuses to draw for an `ALTER TABLE` that runs on each copy of a shard, since the copies would
/// get different IDs. For an `INSERT`, Citus draws once and sends all copies the result.
pub fn allow_statement() -> Result<()> {
    if let Some(node) = membership()
        && let Some(shard) = shard_being_altered()
        && node.has_copies(shard)
    {
        return Err(Failure::CitusCopiesWouldDiffer(shard).into());
    }
    Ok(())
}

impl Membership {
    fn read() -> Option<Self> {
        // SAFETY: these columns are `groupid integer`.
        let group = rows_of(c"pg_dist_local_group")?.first(|row| unsafe { row.get(1) })?;
        // SAFETY: as above.
        let groups = rows_of(c"pg_dist_node")?.all(|row| unsafe { row.get(2) });
        Some(Self { group, groups, tables: OnceCell::new(), last_shard: Cell::new(None) })
    }

    /// Such a worker looks just like a server that stands alone and has not listed itself.
    fn lacks_metadata(&self) -> bool {
        self.group == 0 && self.groups.is_empty()
    }

    /// Whether this is a worker, and the ID may be for a table that other nodes draw for too.
    fn draws_for_cluster(&self) -> bool {
        if self.group == 0 {
            return self.lacks_metadata() && is_task();
        }
        is_task() || self.written_tables().next().is_some()
    }

    fn written_tables(&self) -> impl Iterator<Item = Oid> {
        // The very next statement may write another.
        mark::keep_checking();
        self.tables().iter().copied().filter(|table| is_being_written(*table))
    }

    fn tables(&self) -> &[Oid] {
        self.tables.get_or_init(|| {
            // SAFETY: this table's first column is `logicalrelid regclass`.
            let read = |rows: Lookup| rows.all(|row| unsafe { row.get(1) });
            rows_of(c"pg_dist_partition").map(read).unwrap_or_default()
        })
    }

    fn has_copies(&self, shard: i64) -> bool {
        if let Some((_, answer)) = self.last_shard.get().filter(|(last, _)| *last == shard) {
            return answer;
        }
        let answer = rows_of(c"pg_dist_placement").is_some_and(|rows| {
            // SAFETY: this table's second column is `shardid bigint`.
            rows.all(|row| unsafe { row.get::<i64>(2) }.filter(|id| *id == shard)).len() > 1
        });
        self.last_shard.set(Some((shard, answer)));
        answer
    }
}

fn rows_of(table: &'static CStr) -> Option<Lookup> {
    catalog::system_table(table).map(Lookup::every_row)
}

pub fn is_loaded() -> bool {
    static IS_LOADED: Local<OnceCell<bool>> = Local::new(OnceCell::new());
    *IS_LOADED.get_or_init(watch_if_loaded)
}

fn membership() -> Option<Rc<Membership>> {
    if !is_loaded() {
        return None;
    }
    // Reading a catalog can itself bring news of a change, which the next call must then see.
    if READ_AT.get() != CHANGES.get() {
        let changes = CHANGES.get();
        REMEMBERED.replace(Membership::read().map(Rc::new));
        READ_AT.set(changes);
    }
    REMEMBERED.borrow().clone()
}

/// Citus must be preloaded, so a server that lacks it now lacks it for good.
fn watch_if_loaded() -> bool {
    extern "C-unwind" fn relation_changed(_argument: Datum, _relation: Oid) {
        CHANGES.set(CHANGES.get() + 1);
        mark::check_again();
    }
    extern "C-unwind" fn type_changed(argument: Datum, _cache: i32, _hash: u32) {
        relation_changed(argument, pg_sys::InvalidOid);
    }
    // SAFETY: passes a C string. The library is never unloaded.
    unsafe {
        let is_loaded = !pg_sys::GetConfigOption(c"citus.version".as_ptr(), true, false).is_null();
        if is_loaded {
            pg_sys::CacheRegisterRelcacheCallback(Some(relation_changed), Datum::null());
            let types = pg_sys::SysCacheIdentifier::TYPEOID as i32;
            pg_sys::CacheRegisterSyscacheCallback(types, Some(type_changed), Datum::null());
        }
        is_loaded
    }
}

/// The shard whose DDL another node has sent, if that is the running statement. The second form is
/// for DDL that names another shard too, as a foreign key does.
fn shard_being_altered() -> Option<i64> {
    const STARTS: [&[u8]; 2] = [
        b"SELECT worker_apply_shard_ddl_command (",
        b"SELECT worker_apply_inter_shard_ddl_command (",
    ];
    // SAFETY: the text is NULL or a C string, and is read no further than its end or 80 bytes.
    let text = unsafe {
        let text = std::ptr::NonNull::new(pg_sys::debug_query_string.cast_mut())?.as_ptr();
        std::slice::from_raw_parts(text.cast::<u8>(), libc::strnlen(text, 80))
    };
    let arguments = STARTS.iter().find_map(|start| text.strip_prefix(*start))?;
    let digits = arguments.split(|byte| *byte == b',').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Whether another node opened this connection. Citus itself goes by the same names.
pub fn is_task() -> bool {
    // SAFETY: the setting is always a C string.
    let name = unsafe { CStr::from_ptr(pg_sys::application_name) }.to_bytes();
    ["citus_internal", "citus_rebalancer", "citus_run_command"]
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}

/// Whether this transaction holds the lock that a write to the table takes.
fn is_being_written(table: Oid) -> bool {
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
            pg_sys::RowExclusiveLock as pg_sys::LOCKMODE,
            #[cfg(any(feature = "pg17", feature = "pg18"))]
            false,
        )
    }
}
