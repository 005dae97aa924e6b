//! What another node of the cluster has sent to this connection.
#![allow(unsafe_code)]

use std::ffi::CStr;

use pgrx::pg_sys;

/// The shard whose DDL another node has sent, if that is the running statement. The second form is
/// for DDL that names another shard too, as a foreign key does.
pub fn shard_being_altered() -> Option<i64> {
    const STARTS: [&[u8]; 2] = [
        b"SELECT worker_apply_shard_ddl_command (",
        b"SELECT worker_apply_inter_shard_ddl_command (",
    ];
    // SAFETY: the text is NULL or a C string, and is read no further than its end or 80 bytes.
    let text = unsafe {
        let text = std::ptr::NonNull::new(pg_sys::debug_query_string.cast_mut())?.as_ptr();
        std::slice::from_raw_parts(text.cast::<u8>(), libc::strnlen(text, 80))
    };
    let arguments = STARTS.iter().find_map(|start| text.strip_prefix(*start))?;
    let digits = arguments.split(|byte| *byte == b',').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Whether another node opened this connection. Citus itself goes by the same names.
pub fn is_task() -> bool {
    // SAFETY: the setting is always a C string.
    let name = unsafe { CStr::from_ptr(pg_sys::application_name) }.to_bytes();
    ["citus_internal", "citus_rebalancer", "citus_run_command"]
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}
