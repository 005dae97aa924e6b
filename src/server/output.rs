//! Exporting Rust functions to SQL, and turning their results into datums.
//!
//! `#[pg_extern]` and pgrx's guard around `palloc` would add a fifth to a generator's cost, so
//! functions use the server's calling convention directly.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use idgen_core::uuid::Uuid;
use pgrx::pg_sys::{self, AsPgCStr, Datum};
use pgrx::{IntoDatum, PgMemoryContexts};

use super::{Call, Timestamp};
use crate::error::Result;

/// Exports each `fn(&Call) -> Result<impl Output>` as the C function `pg_idgen_<name>`.
macro_rules! export {
    ($($module:ident::{$($name:ident),+ $(,)?}),+ $(,)?) => {$($(
        const _: () = {
            #[unsafe(export_name = concat!("pg_finfo_pg_idgen_", stringify!($name)))]
            extern "C" fn convention() -> &'static pgrx::pg_sys::Pg_finfo_record {
                &pgrx::pg_sys::Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!("pg_idgen_", stringify!($name)))]
            unsafe extern "C-unwind" fn function(
                fcinfo: pgrx::pg_sys::FunctionCallInfo,
            ) -> pgrx::pg_sys::Datum {
                // SAFETY: the server calls this with a valid fcinfo.
                unsafe { $crate::server::invoke(fcinfo, $crate::functions::$module::$name) }
            }
        };
    )+)+};
}
pub(crate) use export;

/// Runs `body`, and turns its failure or panic into the server's ERROR.
///
/// # Safety
///
/// `fcinfo` is a call in progress, and the caller has nothing to drop: an ERROR jumps over it.
#[inline(always)]
pub unsafe fn invoke<T: Output>(
    fcinfo: pg_sys::FunctionCallInfo,
    body: impl Fn(&Call) -> Result<T>,
) -> Datum {
    let call = Call(fcinfo);
    match catch_unwind(AssertUnwindSafe(|| body(&call).unwrap_or_else(|failure| failure.raise()))) {
        Ok(value) => value.datum(&call),
        // SAFETY: this is the outermost Rust frame, as the guard requires.
        Err(panic) => unsafe { pg_sys::panic::pgrx_extern_c_guard(|| resume_unwind(panic)) },
    }
}

/// A result that becomes a datum outside the guard. That must not panic, but may raise an ERROR,
/// since a `Copy` value has nothing to drop.
pub trait Output: Copy {
    fn datum(self, call: &Call) -> Datum;
}

impl Output for i64 {
    #[inline]
    fn datum(self, _: &Call) -> Datum {
        self.into()
    }
}

impl Output for bool {
    fn datum(self, _: &Call) -> Datum {
        self.into()
    }
}

impl Output for () {
    fn datum(self, _: &Call) -> Datum {
        0.into()
    }
}

impl Output for Timestamp {
    #[inline]
    fn datum(self, _: &Call) -> Datum {
        self.0.into()
    }
}

/// A value of a fixed-length type that is passed by reference.
#[derive(Clone, Copy)]
pub struct Fixed<const N: usize>(pub [u8; N]);

impl<const N: usize> Output for Fixed<N> {
    #[inline]
    fn datum(self, _: &Call) -> Datum {
        unsafe extern "C-unwind" {
            fn palloc(size: usize) -> *mut u8;
        }
        // SAFETY: palloc returns N writable bytes, or raises an ERROR, which `Output` allows.
        unsafe {
            let copy = palloc(N).cast::<[u8; N]>();
            copy.write(self.0);
            copy.into()
        }
    }
}

impl Output for Uuid {
    #[inline]
    fn datum(self, call: &Call) -> Datum {
        Fixed(self.into_bytes()).datum(call)
    }
}

impl<T: Output> Output for Option<T> {
    #[inline]
    fn datum(self, call: &Call) -> Datum {
        // SAFETY: the call is in progress.
        unsafe { (*call.0).isnull = self.is_none() };
        self.map_or(Datum::null(), |value| value.datum(call))
    }
}

/// A finished datum, built inside the guard.
#[derive(Clone, Copy)]
pub struct Value(Datum);

impl Output for Value {
    fn datum(self, _: &Call) -> Datum {
        self.0
    }
}

impl Value {
    /// An integer, `text` or `bytea`.
    pub fn of(value: impl IntoDatum) -> Option<Self> {
        value.into_datum().map(Self)
    }

    pub fn timestamp(at: Timestamp) -> Self {
        Self(at.0.into())
    }

    pub fn cstring(text: &str) -> Self {
        Self(text.as_pg_cstr().into())
    }

    pub fn macaddr(mut bytes: [u8; 6]) -> Self {
        // SAFETY: a macaddr is its six bytes, and they are copied.
        Self(
            unsafe { PgMemoryContexts::CurrentMemoryContext.copy_ptr_into(&raw mut bytes, 6) }
                .into(),
        )
    }

    /// A row of the function's declared result type.
    pub fn row<const N: usize>(call: &Call, fields: [Option<Self>; N]) -> Self {
        let mut values = fields.map(|field| field.map_or(Datum::null(), |value| value.0));
        let mut nulls = fields.map(|field| field.is_none());
        // SAFETY: fn_extra is this call site's own, and holds a descriptor that lives as long as
        // the site does. Its width is checked; the declaration gives the types.
        unsafe {
            let site = (*call.0).flinfo;
            if (*site).fn_extra.is_null() {
                let mut descriptor = std::ptr::null_mut();
                PgMemoryContexts::For((*site).fn_mcxt).switch_to(|_| {
                    pg_sys::get_call_result_type(call.0, std::ptr::null_mut(), &raw mut descriptor)
                });
                let fits = !descriptor.is_null() && (*descriptor).natts as usize == N;
                assert!(fits, "the function's result type must have {N} fields");
                (*site).fn_extra = pg_sys::BlessTupleDesc(descriptor).cast();
            }
            let descriptor = (*site).fn_extra.cast();
            let tuple =
                pg_sys::heap_form_tuple(descriptor, values.as_mut_ptr(), nulls.as_mut_ptr());
            Self(pg_sys::HeapTupleHeaderGetDatum((*tuple).t_data))
        }
    }
}
