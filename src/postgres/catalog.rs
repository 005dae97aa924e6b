//! Reading system catalogs directly, so that no privilege and no `search_path` is involved.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr::null_mut;

use pgrx::pg_sys::{self, Datum, InvalidOid, LOCKMODE, Oid};
use pgrx::{FromDatum, PgRelation};

use super::internals::pg_depend;

/// A table's name, as a string literal of SQL.
pub fn table_as_literal(table: Oid) -> String {
    // SAFETY: called within a transaction. Each call gives a C string, also for an unknown OID.
    unsafe {
        let name = pg_sys::OidOutputFunctionCall(pg_sys::F_REGCLASSOUT.into(), table.into());
        CStr::from_ptr(pg_sys::quote_literal_cstr(name)).to_string_lossy().into_owned()
    }
}

/// The table of this name in `pg_catalog`, where an extension may have put it.
pub fn system_table(name: &CStr) -> Option<Oid> {
    // SAFETY: passes a C string, within a transaction.
    let oid =
        unsafe { pg_sys::get_relname_relid(name.as_ptr(), pg_sys::PG_CATALOG_NAMESPACE.into()) };
    Some(oid).filter(|oid| *oid != InvalidOid)
}

/// Some rows of a catalog.
#[derive(Clone, Copy)]
pub struct Lookup {
    table: Oid,
    /// 0 where there are no keys.
    index: u32,
    keys: [Option<Key>; 2],
}

/// Picks the rows in which an indexed column has a given value.
#[derive(Clone, Copy)]
struct Key {
    column: u32,
    equals: u32,
    value: Datum,
}

impl Key {
    fn oid(column: u32, oid: Oid) -> Self {
        Self { column, equals: pg_sys::F_OIDEQ, value: oid.into() }
    }

    fn for_scan(self) -> pg_sys::ScanKeyData {
        let (mut key, equal) = (pg_sys::ScanKeyData::default(), pg_sys::BTEqualStrategyNumber);
        let Self { column, equals, value } = self;
        // SAFETY: `equals` is a built-in function.
        unsafe { pg_sys::ScanKeyInit(&mut key, column as i16, equal as u16, equals.into(), value) };
        key
    }
}

impl Lookup {
    pub fn every_row(table: Oid) -> Self {
        Self { table, index: 0, keys: [None; 2] }
    }

    /// By the first column, which holds an OID.
    pub fn by_oid(table: Oid, index: u32, oid: Oid) -> Self {
        Self { table, index, keys: [Some(Key::oid(1, oid)), None] }
    }

    /// By the first two columns, which hold integers.
    pub fn by_integers(table: Oid, index: Oid, [first, second]: [i32; 2]) -> Self {
        let key =
            |column, value: i32| Key { column, equals: pg_sys::F_INT4EQ, value: value.into() };
        Self { table, index: index.into(), keys: [Some(key(1, first)), Some(key(2, second))] }
    }

    pub fn extension(name: &'static CStr) -> Self {
        let column = pg_sys::Anum_pg_extension_extname;
        let key = Key { column, equals: pg_sys::F_NAMEEQ, value: name.as_ptr().into() };
        let (table, index) = (pg_sys::ExtensionRelationId, pg_sys::ExtensionNameIndexId);
        Self { table, index, keys: [Some(key), None] }
    }

    pub fn functions_named(name: &'static CStr) -> Self {
        let column = pg_sys::Anum_pg_proc_proname;
        let key = Key { column, equals: pg_sys::F_NAMEEQ, value: name.as_ptr().into() };
        let (table, index) = (pg_sys::ProcedureRelationId, pg_sys::ProcedureNameArgsNspIndexId);
        Self { table, index, keys: [Some(key), None] }
    }

    /// The rows of `pg_depend` for all that depends on a function.
    pub fn dependents_of_function(function: Oid) -> Self {
        let class = Key::oid(pg_depend::REFCLASSID, pg_sys::ProcedureRelationId);
        let keys = [Some(class), Some(Key::oid(pg_depend::REFOBJID, function))];
        Self { table: pg_depend::TABLE, index: pg_depend::BY_REFERENCE, keys }
    }

    /// Reads the rows as they are now.
    pub fn all<T>(self, read: impl FnMut(&Row) -> Option<T>) -> Vec<T> {
        self.as_of(null_mut(), read)
    }

    /// Reads the row as it is now.
    pub fn first<T>(self, read: impl FnMut(&Row) -> Option<T>) -> Option<T> {
        self.all(read).into_iter().next()
    }

    /// Reads the versions of the row that this transaction has updated or deleted, and that a
    /// rollback would therefore bring back.
    pub fn replaced<T>(self, mut read: impl FnMut(&Row) -> Option<T>) -> Vec<T> {
        self.in_any_state(|row| row.is_replaced().then(|| read(row))?)
    }

    /// Reads every version of the rows. Even a serializable transaction takes no lock for that.
    pub fn in_any_state<T>(self, read: impl FnMut(&Row) -> Option<T>) -> Vec<T> {
        self.as_of(&raw mut pg_sys::SnapshotAnyData, read)
    }

    /// Reads the rows that a snapshot sees, or without one those that there are now.
    pub fn as_of<T>(
        self,
        snapshot: pg_sys::Snapshot,
        mut read: impl FnMut(&Row) -> Option<T>,
    ) -> Vec<T> {
        let mut found = Vec::new();
        // SAFETY: an ordinary catalog scan within a transaction, whose abort ends it after an
        // ERROR. A row is lent only until the next one is fetched.
        unsafe {
            let table = PgRelation::with_lock(self.table, pg_sys::AccessShareLock as LOCKMODE);
            let mut keys: Vec<_> = self.keys.into_iter().flatten().map(Key::for_scan).collect();
            let scan = pg_sys::systable_beginscan(
                table.as_ptr(),
                self.index.into(),
                !keys.is_empty(),
                snapshot,
                keys.len() as i32,
                keys.as_mut_ptr(),
            );
            while let Some(tuple) = pg_sys::systable_getnext(scan).as_mut() {
                found.extend(read(&Row { tuple, columns: table.rd_att }));
            }
            pg_sys::systable_endscan(scan);
        }
        found
    }
}

pub struct Row {
    tuple: pg_sys::HeapTuple,
    columns: pg_sys::TupleDesc,
}

impl Row {
    /// A copy of the column with this number, counted from 1, unless it is NULL.
    ///
    /// # Safety
    ///
    /// The catalog has such a column, of the SQL type that `T` stands for.
    pub unsafe fn get<T: FromDatum + 'static>(&self, column: u32) -> Option<T> {
        // SAFETY: by the caller's promise.
        unsafe { T::from_datum(self.datum(column as i32)?, false) }
    }

    /// The contents of a `bytea` column, unless it is NULL.
    ///
    /// # Safety
    ///
    /// The table has such a column.
    pub unsafe fn bytes(&self, column: usize) -> Option<&[u8]> {
        // SAFETY: by the caller's promise.
        unsafe { FromDatum::from_datum(self.datum(column as i32)?, false) }
    }

    /// `heap_getattr` is inlined, and in the headers of 15.20 and its sibling releases it calls a
    /// function that earlier servers lack. They could not load the library. So the server's own
    /// copy runs, through `SPI_getbinval`, which needs no SPI connection.
    fn datum(&self, column: i32) -> Option<Datum> {
        let mut is_null = false;
        // SAFETY: the descriptor is the row's own. A column that it lacks is NULL.
        let datum =
            unsafe { pg_sys::SPI_getbinval(self.tuple, self.columns, column, &mut is_null) };
        (!is_null).then_some(datum)
    }

    fn is_replaced(&self) -> bool {
        // SAFETY: the scan keeps the row's page pinned. A multixact is resolved only where the
        // flags say that it holds an update.
        unsafe {
            let header = (*self.tuple).t_data;
            let flags = u32::from((*header).t_infomask);
            if flags & (pg_sys::HEAP_XMAX_INVALID | pg_sys::HEAP_XMAX_LOCK_ONLY) != 0 {
                return false;
            }
            let replacer = match flags & pg_sys::HEAP_XMAX_IS_MULTI {
                0 => (*header).t_choice.t_heap.t_xmax,
                _ => pg_sys::HeapTupleGetUpdateXid(header),
            };
            pg_sys::TransactionIdIsCurrentTransactionId(replacer)
        }
    }
}
