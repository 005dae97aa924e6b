//! A call from SQL: the exported symbol, and the way from its arguments to its result.
//!
//! `#[pg_extern]` has neither overloads nor symbols of our choosing, so functions use the server's
//! calling convention directly.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use pgrx::pg_sys::{self, Datum, NullableDatum};

use super::argument::Argument;
use super::{Output, report};
use crate::error::{Failure, Result};

/// Exports `$body` as the C function `$symbol`. `#[sql]` uses this, with the signature from which
/// the function's SQL declaration is written.
macro_rules! export {
    ($symbol:literal, |$call:ident| $body:block) => {
        #[allow(unsafe_code)]
        const _: () = {
            use pgrx::pg_sys::{Datum, FunctionCallInfo, Pg_finfo_record};

            #[unsafe(export_name = concat!("pg_finfo_", $symbol))]
            extern "C" fn convention() -> &'static Pg_finfo_record {
                &Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = $symbol)]
            #[allow(unused_variables, reason = "a function may have no arguments")]
            unsafe extern "C-unwind" fn function(fcinfo: FunctionCallInfo) -> Datum {
                let body = |$call: &$crate::postgres::Call| -> $crate::error::Result<_> { $body };
                // SAFETY: the server calls this with a valid fcinfo, whose arguments have the
                // declared types. Only a superuser can declare the symbol otherwise.
                unsafe { $crate::postgres::Call::run(fcinfo, body) }
            }
        };
    };
}
pub(crate) use export;

/// One call in progress. What it lends lives in the call's memory context.
pub struct Call(pub(super) pg_sys::FunctionCallInfo);

impl Call {
    /// Runs `body`, and turns its failure or panic into the server's ERROR.
    ///
    /// # Safety
    ///
    /// `fcinfo` is a call in progress, and the caller has nothing to drop: an ERROR jumps over it.
    #[inline(always)]
    pub unsafe fn run<T: Output>(
        fcinfo: pg_sys::FunctionCallInfo,
        body: impl Fn(&Call) -> Result<T>,
    ) -> Datum {
        let call = Call(fcinfo);
        let prepare = || body(&call).and_then(|result| result.prepare(&call));
        match catch_unwind(AssertUnwindSafe(|| prepare().unwrap_or_else(|error| error.raise()))) {
            Ok(Some(result)) => result,
            Ok(None) => {
                // SAFETY: the call is in progress.
                unsafe { (*fcinfo).isnull = true };
                Datum::null()
            }
            // SAFETY: this is the outermost Rust frame, and it has nothing to drop.
            Err(panic) => unsafe { report::rethrow(panic) },
        }
    }

    #[inline(always)]
    fn arguments(&self) -> &[NullableDatum] {
        // SAFETY: the server passes `nargs` arguments, which outlive the call.
        unsafe { (*self.0).args.as_slice((*self.0).nargs as usize) }
    }

    /// The argument at `index`, which has the type `internal`.
    pub fn pointer<T>(&self, index: usize) -> *mut T {
        self.arguments()[index].value.cast_mut_ptr()
    }

    /// For a function that is not STRICT: fails if an argument is NULL.
    #[inline(always)]
    pub fn refuse_nulls<const N: usize>(&self, names: [&'static str; N]) -> Result<()> {
        let is_null = |index: &usize| self.arguments().get(*index).is_some_and(|it| it.isnull);
        match (0..N).find(is_null) {
            Some(index) => Err(Failure::NullArgument(names[index]).into()),
            None => Ok(()),
        }
    }

    /// # Safety
    ///
    /// The argument at `index`, if there is one, has the SQL type of `T` and is not NULL.
    #[inline(always)]
    pub unsafe fn argument<'c, T: Argument<'c>>(&'c self, index: usize) -> Result<T> {
        match self.arguments().get(index) {
            // SAFETY: by the caller's promise.
            Some(argument) => unsafe { T::read(argument.value) },
            None => Ok(T::absent()),
        }
    }
}
