//! The server's own functions. They are looked up at run time, so one library loads into both.

use std::ffi::{CStr, CString, c_char, c_uint, c_ulong};
use std::sync::LazyLock;

/// `my_printf_error(code, format, flags, ...)`. The flags are an `int` in MySQL and a `long` in
/// MariaDB. They are passed in a register and are always zero, so one type serves for both.
type PrintfError = unsafe extern "C" fn(c_uint, *const c_char, c_ulong, ...);

/// The first of `names` that the server exports.
///
/// # Safety
/// `F` is the pointer type of each of these functions.
pub(super) unsafe fn find<F: Copy>(names: &[&CStr]) -> Option<F> {
    names.iter().find_map(|name| {
        // SAFETY: the name is a C string.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
        // SAFETY: the caller vouches for the type.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    })
}

static PRINTF_ERROR: LazyLock<Option<PrintfError>> =
    // SAFETY: MariaDB's name and MySQL's C++ name for the function in my_sys.h.
    LazyLock::new(|| unsafe { find(&[c"my_printf_error", c"_Z15my_printf_errorjPKciz"]) });

/// Whether this server exports the function that [`raise`] needs.
pub(super) fn can_raise() -> bool {
    PRINTF_ERROR.is_some()
}

/// Fails the running statement, once the function has returned.
pub(super) fn raise(code: u32, message: &str) {
    if let Some(printf_error) = *PRINTF_ERROR {
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: the format takes one C string, which the server copies.
        unsafe { printf_error(code, c"%s".as_ptr(), 0, message.as_ptr()) }
    }
}
