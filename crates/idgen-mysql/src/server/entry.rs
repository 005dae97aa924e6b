//! What the server calls: once before a statement, then for each row. No panic gets past here.

use std::ffi::{c_char, c_ulong};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use super::abi::{INT_RESULT, MESSAGE_BYTES, REAL_RESULT, RESULT_BYTES, UdfArgs, UdfInit};
use super::text::Text;
use super::{Call, Parameter, Signature, charset, symbols};
use crate::error::{Failure, Result};

/// Exports `$name` and `$name_init`. `$body` takes a [`Call`] and returns a `Result` of an `i64`,
/// or for text of an `Option` of at most `$length` bytes.
macro_rules! export {
    ($name:ident, $signature:expr, $body:path, integer) => {
        $crate::server::entry::export!(@init $name, $signature, None);
        const _: () = {
            #[allow(unsafe_code)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(
                _: *mut $crate::server::UdfInit,
                args: &$crate::server::UdfArgs,
                is_null: &mut u8,
                _error: *mut u8,
            ) -> i64 {
                // SAFETY: only the server calls this, for a row.
                unsafe { $crate::server::entry::integer(&const { $signature }, $body, args, is_null) }
            }
        };
    };
    ($name:ident, $signature:expr, $body:path, text($length:literal)) => {
        $crate::server::entry::export!(@init $name, $signature, Some($length));
        const _: () = {
            #[allow(unsafe_code)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(
                _: *mut $crate::server::UdfInit,
                args: &$crate::server::UdfArgs,
                result: *mut u8,
                length: &mut std::ffi::c_ulong,
                is_null: &mut u8,
                _error: *mut u8,
            ) -> *mut u8 {
                let signature = &const { $signature };
                // SAFETY: only the server calls this, for a row and with its buffer.
                unsafe { $crate::server::entry::text(signature, $body, args, result, length, is_null) }
            }
        };
    };
    (@init $name:ident, $signature:expr, $length:expr) => {
        const _: () = {
            #[allow(unsafe_code)]
            #[unsafe(export_name = concat!(stringify!($name), "_init"))]
            unsafe extern "C" fn init(
                init: &mut $crate::server::UdfInit,
                args: &mut $crate::server::UdfArgs,
                message: *mut std::ffi::c_char,
            ) -> bool {
                // SAFETY: only the server calls this, with its buffer.
                unsafe { $crate::server::entry::init(&$signature, $length, init, args, message) }
            }
        };
    };
}
pub(crate) use export;

/// Returns whether the statement is refused. A trigger pays for this at each row, so it keeps
/// nothing and allocates nothing.
///
/// # Safety
/// The arguments are those that the server gave to an init function.
pub unsafe fn init(
    signature: &Signature,
    text_length: Option<c_ulong>,
    init: &mut UdfInit,
    args: &mut UdfArgs,
    message: *mut c_char,
) -> bool {
    let refusal =
        match catch_unwind(AssertUnwindSafe(|| prepare(signature, text_length, init, args))) {
            Ok(Ok(())) => return false,
            Ok(Err(refusal)) => refusal,
            Err(_) => Failure::Panic.to_string(),
        };
    let length = refusal.len().min(MESSAGE_BYTES - 1);
    // SAFETY: the text and its terminator fit the server's buffer.
    unsafe {
        ptr::copy_nonoverlapping(refusal.as_ptr().cast(), message, length);
        message.add(length).write(0);
    }
    true
}

fn prepare(
    signature: &Signature,
    text_length: Option<c_ulong>,
    init: &mut UdfInit,
    args: &mut UdfArgs,
) -> Result<(), String> {
    const NO_CHARSET: &str = "the server refused a character set";
    if !symbols::can_raise() {
        return Err("this server does not export my_printf_error, so errors would be lost".into());
    }
    if !(signature.required..=signature.parameters.len()).contains(&(args.count as usize)) {
        return Err(usage(signature));
    }
    for (index, parameter) in (0..args.count).zip(signature.parameters) {
        // SAFETY: the index is within the array.
        let given = unsafe { args.types.add(index as usize).read() };
        if !matches!((parameter, given), (Parameter::Integer(_), INT_RESULT | REAL_RESULT)) {
            let wanted = charset::request_text(args, index, given).ok_or(NO_CHARSET)?;
            // SAFETY: the same element, which an init function may change.
            unsafe { args.types.add(index as usize).write(wanted) };
        }
    }
    if let Some(length) = text_length {
        init.max_length = length;
        charset::declare_ascii(init).ok_or(NO_CHARSET)?;
    }
    // A call that has raised an error returns NULL, and its callers must be ready for that.
    init.maybe_null = 1;
    if signature.nature.volatile {
        init.const_item = 0;
    }
    Ok(())
}

/// Short, because the server cuts it to 80 characters.
fn usage(signature: &Signature) -> String {
    let parameters = signature.parameters.iter().enumerate().map(|(index, parameter)| {
        let name = parameter.name();
        if index < signature.required { name.to_owned() } else { format!("[{name}]") }
    });
    format!("it takes ({})", parameters.collect::<Vec<_>>().join(", "))
}

/// # Safety
/// The arguments are those that the server gave for a row.
#[inline(always)]
pub unsafe fn integer(
    signature: &'static Signature,
    body: impl FnOnce(&Call) -> Result<i64>,
    args: &UdfArgs,
    is_null: &mut u8,
) -> i64 {
    // SAFETY: the caller vouches for `args`.
    let result = unsafe { row(signature, args, |call| body(call).map(Some)) };
    *is_null = result.is_none().into();
    result.unwrap_or_default()
}

/// # Safety
/// The arguments are those that the server gave for a row.
#[inline(always)]
pub unsafe fn text<T: Text>(
    signature: &'static Signature,
    body: impl FnOnce(&Call) -> Result<Option<T>>,
    args: &UdfArgs,
    buffer: *mut u8,
    length: &mut c_ulong,
    is_null: &mut u8,
) -> *mut u8 {
    let write = |text: T| {
        let length = text.length();
        assert!(length <= RESULT_BYTES, "the result is too long for the server's buffer");
        // SAFETY: the server's buffer has room, and is initialized before it is lent.
        text.write(unsafe {
            buffer.write_bytes(0, length);
            std::slice::from_raw_parts_mut(buffer, length)
        });
        length as c_ulong
    };
    // SAFETY: the caller vouches for `args`.
    let written = unsafe { row(signature, args, |call| Ok(body(call)?.map(write))) };
    *is_null = written.is_none().into();
    *length = written.unwrap_or_default();
    buffer
}

/// Runs `body`, and turns a failure into an SQL error.
///
/// The interface's error flag is never set. It raises nothing, and it sticks: a MariaDB column
/// default would give NULL from then on, with no call to us, until its table is closed.
#[inline(always)]
unsafe fn row<T>(
    signature: &'static Signature,
    args: &UdfArgs,
    body: impl FnOnce(&Call) -> Result<Option<T>>,
) -> Option<T> {
    // SAFETY: the caller vouches for `args`.
    let call = unsafe { Call::new(args, signature) };
    if !signature.nature.refuses_null && call.has_null() {
        return None;
    }
    guarded(|| body(&call)).unwrap_or_else(|failure| {
        raise(signature, &failure);
        None
    })
}

#[inline(always)]
fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(Failure::Panic.into()))
}

#[cold]
fn raise(signature: &Signature, failure: &Failure) {
    symbols::raise(failure.code(), &format!("{}: {failure}", signature.name));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let result: Result<()> = guarded(|| panic!("a bug"));
        assert!(matches!(*result.unwrap_err(), Failure::Panic));
    }
}
