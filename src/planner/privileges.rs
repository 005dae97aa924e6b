//! Who may call a function. A rewrite must neither raise an error of privileges nor hide one.
#![allow(unsafe_code)]

use pgrx::pg_sys::{self, Oid, PlannerInfo};

use crate::postgres::internals::may_execute;

/// Whether the current role may call the function. The plan is made anew once that may change.
///
/// # Safety
///
/// `root` is valid.
pub unsafe fn may_call(root: *mut PlannerInfo, function: Oid) -> bool {
    // SAFETY: by the caller's promise.
    unsafe { pg_sys::record_plan_function_dependency(root, function) };
    if may_execute(pg_sys::ACL_ID_PUBLIC.into(), function) {
        return true;
    }
    // SAFETY: a query that is being planned has a `glob`.
    unsafe { (*(*root).glob).dependsOnRole = true };
    // SAFETY: reads a variable of this process.
    may_execute(unsafe { pg_sys::GetUserId() }, function)
}
