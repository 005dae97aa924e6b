//! This server's place in a Citus cluster, read from Citus's own catalogs.
#![allow(unsafe_code)]

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::CStr;
use std::rc::Rc;

use pgrx::pg_sys::{self, Datum, Oid};

use super::task::is_task;
use crate::mark;
use crate::postgres::Local;
use crate::postgres::catalog::{self, Lookup};
use crate::postgres::internals::is_being_written;

pub struct Membership {
    pub group: i32,
    /// The group ids of the cluster. Empty on a worker that Citus has sent no metadata, and whose
    /// group id is therefore 0 too.
    pub groups: Vec<i32>,
    /// The distributed and reference tables, read when first needed.
    tables: OnceCell<Vec<Oid>>,
    /// The shard that was last asked about, and whether it has several replicas.
    last_shard: Cell<Option<(i64, bool)>>,
}

static REMEMBERED: Local<RefCell<Option<Rc<Membership>>>> = Local::new(RefCell::new(None));
/// Counts the changes of relations and types. Citus announces each change of its catalogs as one.
static CHANGES: Local<Cell<u64>> = Local::new(Cell::new(1));
/// What [`CHANGES`] was before [`REMEMBERED`] was read.
static READ_AT: Local<Cell<u64>> = Local::new(Cell::new(0));

impl Membership {
    fn read() -> Option<Self> {
        // SAFETY: these columns are `groupid integer`.
        let group = rows_of(c"pg_dist_local_group")?.first(|row| unsafe { row.get(1) })?;
        // SAFETY: as above.
        let groups = rows_of(c"pg_dist_node")?.all(|row| unsafe { row.get(2) });
        Some(Self { group, groups, tables: OnceCell::new(), last_shard: Cell::new(None) })
    }

    /// Such a worker looks just like a server that stands alone and has not listed itself.
    pub fn lacks_metadata(&self) -> bool {
        self.group == 0 && self.groups.is_empty()
    }

    /// Whether this is a worker, and the ID may be for a table that other nodes generate for too.
    pub fn generates_for_cluster(&self) -> bool {
        if self.group == 0 {
            return self.lacks_metadata() && is_task();
        }
        is_task() || self.written_tables().next().is_some()
    }

    pub fn written_tables(&self) -> impl Iterator<Item = Oid> {
        // The very next statement may write another.
        mark::check_twice();
        self.tables().iter().copied().filter(|table| is_being_written(*table))
    }

    pub fn tables(&self) -> &[Oid] {
        self.tables.get_or_init(|| {
            // SAFETY: this table's first column is `logicalrelid regclass`.
            let read = |rows: Lookup| rows.all(|row| unsafe { row.get(1) });
            rows_of(c"pg_dist_partition").map(read).unwrap_or_default()
        })
    }

    pub fn has_replicas(&self, shard: i64) -> bool {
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

/// A number that rises with each change of a table or a type, once Citus has been asked about.
pub fn changes() -> u64 {
    CHANGES.get()
}

/// `None` in a database without Citus.
pub fn current() -> Option<Rc<Membership>> {
    static IS_LOADED: Local<OnceCell<bool>> = Local::new(OnceCell::new());
    if !IS_LOADED.get_or_init(watch_if_loaded) {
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
            let types = pg_sys::SysCacheIdentifier::TYPEOID as _;
            pg_sys::CacheRegisterSyscacheCallback(types, Some(type_changed), Datum::null());
        }
        is_loaded
    }
}
