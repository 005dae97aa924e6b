//! Refuses a query that leaves out the layout of a column whose default has another than Twitter's.
//! The result would be a plausible time, and a wrong one.
#![allow(unsafe_code)]

use idgen_core::Layout;
use pgrx::pg_sys::{self, PlannedStmt, PlannerInfo};

use super::time_uses;
use crate::error::Failure;
use crate::postgres::tree::members;

/// # Safety
///
/// `root` is valid.
pub unsafe fn check(root: *mut PlannerInfo) {
    // SAFETY: by the caller's promise.
    for found in unsafe { time_uses::in_query(root) }.into_iter().filter(|found| found.omits_layout)
    {
        // SAFETY: `root` is valid.
        let Some(layout) = unsafe { found.column.keys(root) }.map(|keys| keys.layout) else {
            continue;
        };
        let is_right = if found.reads_all_fields {
            layout == Layout::TWITTER
        } else {
            layout.tells_same_time(&Layout::TWITTER)
        };
        if !is_right {
            let failure = Failure::LayoutLeftOut { column: found.column.name(), layout };
            // SAFETY: `root` is valid.
            return if unsafe { is_part_of_ddl(root) } { failure.warn() } else { failure.raise() };
        }
    }
}

/// Whether the query only fills what DDL makes, as for a materialized view. A dump holds such DDL.
///
/// # Safety
///
/// `root` is valid.
unsafe fn is_part_of_ddl(mut root: *mut PlannerInfo) -> bool {
    // SAFETY: `parent_root` is null, or the valid root of the query around this one.
    let query = unsafe {
        while !(*root).parent_root.is_null() {
            root = (*root).parent_root;
        }
        &*(*root).parse
    };
    let is_ddl = |statement: &*mut PlannedStmt| {
        // SAFETY: the statement is one of the portal's, below.
        let level = unsafe { pg_sys::GetCommandLogLevel(statement.cast()) };
        level == pg_sys::LogStmtLevel::LOGSTMT_DDL
    };
    // SAFETY: the portal is tested for null, and its `stmts` holds `PlannedStmt`.
    let client_runs_ddl = unsafe {
        pg_sys::ActivePortal.as_ref().is_some_and(|it| members(it.stmts).iter().any(is_ddl))
    };
    // SAFETY: reads a variable of this process.
    let is_restricted = unsafe { pg_sys::InSecurityRestrictedOperation() };
    // The second test finds a REFRESH that a function runs, as snowflake_convert does.
    (client_runs_ddl || is_restricted)
        && query.commandType == pg_sys::CmdType::CMD_SELECT
        && !query.hasModifyingCTE
}
