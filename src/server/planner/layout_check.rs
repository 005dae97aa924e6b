//! Refuses a query that leaves out the layout of a column whose default has another than Twitter's.
//! The result would be a plausible time, and a wrong one.

use idgen_core::Layout;
use pgrx::pg_sys::{self, PlannedStmt, PlannerInfo};

use super::nodes::members;
use super::time_uses;
use crate::error::Failure;

pub unsafe fn check(root: *mut PlannerInfo) {
    for found in time_uses::in_query(root).into_iter().filter(|found| found.omits_layout) {
        let Some(layout) = found.column.keys(root).map(|keys| keys.layout) else { continue };
        let is_right = if found.reads_all_fields {
            layout == Layout::TWITTER
        } else {
            layout.tells_same_time(&Layout::TWITTER)
        };
        if !is_right {
            let failure = Failure::LayoutLeftOut { column: found.column.name(), layout };
            return if is_part_of_ddl(root) { failure.warn() } else { failure.raise() };
        }
    }
}

/// Whether the query only fills what DDL makes, as for a materialized view. A dump holds such DDL.
unsafe fn is_part_of_ddl(mut root: *mut PlannerInfo) -> bool {
    while !(*root).parent_root.is_null() {
        root = (*root).parent_root;
    }
    let query = &*(*root).parse;
    let is_ddl = |statement: &*mut PlannedStmt| {
        pg_sys::GetCommandLogLevel(statement.cast()) == pg_sys::LogStmtLevel::LOGSTMT_DDL
    };
    let client_runs_ddl =
        pg_sys::ActivePortal.as_ref().is_some_and(|it| members(it.stmts).iter().any(is_ddl));
    // The second test finds a REFRESH that a function runs, as snowflake_convert does.
    (client_runs_ddl || pg_sys::InSecurityRestrictedOperation())
        && query.commandType == pg_sys::CmdType::CMD_SELECT
        && !query.hasModifyingCTE
}
