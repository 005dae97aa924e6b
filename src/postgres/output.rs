//! The types that a function can return, and how they become datums.
#![allow(unsafe_code)]

use std::ffi::CString;

use idgen_core::Layout;
use idgen_core::text::Ascii;
use idgen_core::uuid::{Mac, Uuid};
use pgrx::pg_sys::{self, Datum};
use pgrx::{IntoDatum, PgMemoryContexts};

use super::{Call, Timestamp, encoding, internals};
use crate::error::Result;

pub trait Output {
    fn prepare(self, call: &Call) -> Result<Prepared>;
}

/// A result as the server takes it, or `None` for NULL.
pub type Prepared = Option<Datum>;

/// A copy in the current memory context.
#[inline(always)]
fn copy(bytes: &[u8]) -> Datum {
    // SAFETY: palloc gives that many writable bytes.
    unsafe {
        let place = pg_sys::palloc(bytes.len()).cast::<u8>();
        place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        place.into()
    }
}

/// A `macaddr`.
pub struct MacAddress(pub Mac);

/// Implements [`Output`] with one expression for each type.
macro_rules! outputs {
    ($($rust:ty: |$value:pat_param| $prepared:expr;)+) => {$(
        impl Output for $rust {
            #[inline(always)]
            fn prepare(self, _: &Call) -> Result<Prepared> {
                let $value = self;
                Ok($prepared)
            }
        }
    )+};
}

outputs! {
    (): |()| ().into_datum();
    bool: |value| value.into_datum();
    i32: |value| value.into_datum();
    i64: |value| value.into_datum();
    Timestamp: |Timestamp(micros)| micros.into_datum();
    Layout: |layout| Some(copy(&layout.to_bytes()));
    MacAddress: |MacAddress(bytes)| Some(copy(&bytes));
    Vec<u8>: |bytes| bytes.into_datum();
    serde_json::Value: |json| pgrx::JsonB(json).into_datum();
    // A text is stored as a bytea is.
    &str: |text| encoding::from_utf8(text.as_bytes()).into_datum();
    CString: |text| Some(copy(&[encoding::from_utf8(text.as_bytes()), &[0]].concat()));
}

impl Output for Uuid {
    #[inline(always)]
    fn prepare(self, _: &Call) -> Result<Prepared> {
        let place = internals::allocate();
        // SAFETY: the place is new, and as large as the bytes.
        unsafe { place.write(*self.as_bytes()) };
        Ok(Some(place.into()))
    }
}

impl Output for String {
    fn prepare(self, call: &Call) -> Result<Prepared> {
        self.as_str().prepare(call)
    }
}

impl<const N: usize> Output for Ascii<N> {
    #[inline(always)]
    fn prepare(self, _: &Call) -> Result<Prepared> {
        Ok(self.as_bytes().into_datum())
    }
}

impl<T: Output> Output for Option<T> {
    #[inline(always)]
    fn prepare(self, call: &Call) -> Result<Prepared> {
        self.map_or(Ok(None), |value| value.prepare(call))
    }
}

impl<T: Output> Output for Result<T> {
    #[inline(always)]
    fn prepare(self, call: &Call) -> Result<Prepared> {
        self?.prepare(call)
    }
}

/// The rows of a function that returns a set. `T` is a `#[sql_row]` without a name.
pub struct SetOf<T>(pub Vec<T>);

impl<T: Output> Output for SetOf<T> {
    /// Hands over all the rows at once, as utils/fmgr/README describes under "Materialize".
    fn prepare(self, call: &Call) -> Result<Prepared> {
        use pg_sys::SetFunctionReturnMode::{SFRM_Materialize, SFRM_Materialize_Random};
        // SAFETY: the caller's wishes are checked. The store and its descriptor live as long as
        // the query, and the store copies each row.
        unsafe {
            let set = (*call.0).resultinfo.cast::<pg_sys::ReturnSetInfo>().as_mut();
            let set = set.filter(|set| set.allowedModes & SFRM_Materialize as i32 != 0);
            let set = set.expect("the caller takes a set");
            PgMemoryContexts::For((*set.econtext).ecxt_per_query_memory).switch_to(|_| {
                let any_order = set.allowedModes & SFRM_Materialize_Random as i32 != 0;
                pg_sys::get_call_result_type(call.0, std::ptr::null_mut(), &raw mut set.setDesc);
                set.setResult = pg_sys::tuplestore_begin_heap(any_order, false, pg_sys::work_mem);
                set.returnMode = SFRM_Materialize;
            });
            for row in self.0 {
                let Some(row) = row.prepare(call)? else { continue };
                let t_data = row.cast_mut_ptr::<pg_sys::HeapTupleHeaderData>();
                let t_len = pgrx::heap_tuple_header_get_datum_length(t_data) as u32;
                let mut tuple = pg_sys::HeapTupleData { t_len, t_data, ..Default::default() };
                pg_sys::tuplestore_puttuple(set.setResult, &raw mut tuple);
            }
        }
        Ok(None)
    }
}

impl Call {
    /// A row of the function's declared result type. `#[sql_row]` calls this.
    pub fn row<const N: usize>(&self, fields: [Prepared; N]) -> Prepared {
        let mut nulls = fields.map(|field| field.is_none());
        let mut values = fields.map(|field| field.unwrap_or(Datum::null()));
        // SAFETY: fn_extra is this call site's own, and holds a descriptor that lives as long as
        // the site does. Its width is checked, and its types are those of the struct.
        unsafe {
            let site = (*self.0).flinfo;
            if (*site).fn_extra.is_null() {
                let mut descriptor = std::ptr::null_mut();
                PgMemoryContexts::For((*site).fn_mcxt).switch_to(|_| {
                    pg_sys::get_call_result_type(self.0, std::ptr::null_mut(), &raw mut descriptor)
                });
                let fits = !descriptor.is_null() && (*descriptor).natts as usize == N;
                assert!(fits, "the function's result type must have {N} fields");
                (*site).fn_extra = pg_sys::BlessTupleDesc(descriptor).cast();
            }
            let descriptor = (*site).fn_extra.cast();
            let tuple =
                pg_sys::heap_form_tuple(descriptor, values.as_mut_ptr(), nulls.as_mut_ptr());
            Some(pg_sys::HeapTupleHeaderGetDatum((*tuple).t_data))
        }
    }
}
