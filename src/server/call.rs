//! The arguments of a call from SQL.
//!
//! As in a C extension, each accessor trusts the declaration in `sql/parts` for the argument's
//! type and, in a STRICT function, for its not being NULL. Only a superuser can declare otherwise.

use std::borrow::Cow;
use std::ffi::CStr;

use idgen_core::uuid::Uuid;
use pgrx::pg_sys::{self, Datum, NullableDatum, pg_enc};
use pgrx::varlena;

use super::Timestamp;

/// One call in progress. What it lends lives in the call's memory context.
pub struct Call(pub(super) pg_sys::FunctionCallInfo);

impl Call {
    #[inline]
    fn arguments(&self) -> &[NullableDatum] {
        // SAFETY: the server passes `nargs` arguments, which outlive the call.
        unsafe { (*self.0).args.as_slice((*self.0).nargs as usize) }
    }

    #[inline]
    fn datum(&self, index: usize) -> Datum {
        self.arguments()[index].value
    }

    #[inline]
    pub fn has(&self, index: usize) -> bool {
        index < self.arguments().len()
    }

    #[inline]
    pub fn is_null(&self, index: usize) -> bool {
        self.arguments().get(index).is_some_and(|argument| argument.isnull)
    }

    #[inline]
    pub fn int(&self, index: usize) -> i32 {
        self.datum(index).value() as i32
    }

    #[inline]
    pub fn bigint(&self, index: usize) -> i64 {
        const { assert!(size_of::<Datum>() == 8, "bigint must be passed by value") };
        self.datum(index).value() as i64
    }

    pub fn timestamp(&self, index: usize) -> Timestamp {
        Timestamp(self.bigint(index))
    }

    /// A `uuid` or a `snowflake_layout`.
    #[inline]
    pub fn sixteen_bytes(&self, index: usize) -> [u8; 16] {
        // SAFETY: both types are 16 bytes, passed by reference.
        unsafe { *self.datum(index).cast_mut_ptr() }
    }

    #[inline]
    pub fn uuid(&self, index: usize) -> Uuid {
        Uuid::from_bytes(self.sixteen_bytes(index))
    }

    /// A `bytea`, or a `text` as it is stored.
    #[inline]
    pub fn bytes(&self, index: usize) -> &[u8] {
        let mut value = self.datum(index).cast_mut_ptr::<pg_sys::varlena>();
        // SAFETY: the argument is a varlena, and a plain one once it is detoasted.
        unsafe {
            if varlena::varatt_is_1b_e(value) || varlena::varatt_is_4b_c(value) {
                value = pg_sys::pg_detoast_datum_packed(value);
            }
            varlena::varlena_to_byte_slice(value)
        }
    }

    /// A `text` in UTF-8, or as it is stored in a SQL_ASCII database.
    #[inline]
    pub fn utf8(&self, index: usize) -> &[u8] {
        to_utf8(self.bytes(index))
    }

    #[inline]
    pub fn text(&self, index: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.utf8(index))
    }

    pub fn cstring(&self, index: usize) -> Cow<'_, str> {
        // SAFETY: the argument is a cstring.
        let text = unsafe { CStr::from_ptr(self.datum(index).cast_mut_ptr()) };
        String::from_utf8_lossy(to_utf8(text.to_bytes()))
    }

    /// Consumes what is left of a receive function's message.
    pub fn message(&self, index: usize) -> &[u8] {
        let message = self.datum(index).cast_mut_ptr::<pg_sys::StringInfoData>();
        // SAFETY: a receive function gets a StringInfo, and pq_getmsgbytes checks the length.
        unsafe {
            let length = (*message).len - (*message).cursor;
            let start = pg_sys::pq_getmsgbytes(message, length);
            std::slice::from_raw_parts(start.cast(), length as usize)
        }
    }
}

#[inline]
fn to_utf8(text: &[u8]) -> &[u8] {
    // Declared again without pgrx's guard, which would cost more than the call.
    unsafe extern "C" {
        safe fn GetDatabaseEncoding() -> pg_enc::Type;
    }
    if matches!(GetDatabaseEncoding(), pg_enc::PG_UTF8 | pg_enc::PG_SQL_ASCII) {
        return text;
    }
    let (start, length) = (text.as_ptr().cast(), text.len() as i32);
    // SAFETY: the result is either the input or a new C string in the current memory context.
    unsafe {
        let converted = pg_sys::pg_server_to_any(start, length, pg_enc::PG_UTF8 as i32);
        if converted.cast_const() == start { text } else { CStr::from_ptr(converted).to_bytes() }
    }
}
