//! The structures of the loadable function interface, which MySQL and MariaDB lay out alike.

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};

// The values of the server's `Item_result`, which names the type of an argument.
pub const STRING_RESULT: c_int = 0;
pub const REAL_RESULT: c_int = 1;
pub const INT_RESULT: c_int = 2;
pub const DECIMAL_RESULT: c_int = 4;

/// The room that the server promises for a text result.
pub const RESULT_BYTES: usize = 255;
/// The room for an init function's message, `MYSQL_ERRMSG_SIZE`.
pub const MESSAGE_BYTES: usize = 512;

/// `UDF_ARGS`, the arguments of a call. Each array has `count` elements.
#[repr(C)]
pub struct UdfArgs {
    pub(super) count: c_uint,
    pub(super) types: *mut c_int,
    pub(super) values: *const *const u8,
    pub(super) lengths: *const c_ulong,
    maybe_null: *const c_char,
    /// Each argument's text in the statement, or its alias.
    pub(super) attributes: *const *const u8,
    pub(super) attribute_lengths: *const c_ulong,
    extension: *mut c_void,
}

/// `UDF_INIT`, in which an init function describes its result to the server.
#[repr(C)]
pub struct UdfInit {
    pub(super) maybe_null: u8,
    decimals: c_uint,
    pub(super) max_length: c_ulong,
    ptr: *mut c_char,
    pub(super) const_item: u8,
    extension: *mut c_void,
}
