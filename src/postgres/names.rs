//! Names of objects, quoted for the SQL of a hint.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use pgrx::pg_sys::{self, Oid};

use super::catalog::Lookup;

pub fn role(role: Oid) -> String {
    // SAFETY: called within a transaction.
    unsafe { quoted(pg_sys::GetUserNameFromId(role, false)) }
}

pub fn database() -> String {
    // SAFETY: called within a transaction, in a database.
    unsafe { quoted(pg_sys::get_database_name(pg_sys::MyDatabaseId)) }
}

/// The schema of the public functions.
pub fn extension_schema() -> String {
    // SAFETY: the row is pg_extension's, where this column is the OID of a schema.
    let schema = Lookup::extension(c"pg_idgen").first(|row| unsafe {
        Some(quoted(pg_sys::get_namespace_name(row.get(pg_sys::Anum_pg_extension_extnamespace)?)))
    });
    schema.unwrap_or_default()
}

/// # Safety
///
/// `name` is NULL, as for an object that has just been dropped, or a C string.
unsafe fn quoted(name: *const c_char) -> String {
    if name.is_null() {
        return String::new();
    }
    // SAFETY: by the caller's promise. The result is a C string too.
    unsafe { CStr::from_ptr(pg_sys::quote_identifier(name)) }.to_string_lossy().into_owned()
}
