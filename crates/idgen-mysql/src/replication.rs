//! Refuses to generate where a replica would generate again, and so store another value than its
//! source.

use std::cell::Cell;

use crate::error::{Failure, Result};
use crate::server::{BinlogFormat, Command, Session};
use crate::sql_text::tokens;

#[derive(Clone, Copy, Debug)]
pub enum Hazard {
    StatementFormat,
    AlterTable,
    DefaultFunction,
    /// The source could not tell, and this is its replica.
    Replayed,
}

impl Hazard {
    pub fn message(self) -> &'static str {
        match self {
            Self::StatementFormat => {
                "binlog_format is STATEMENT, so a replica would generate other values. Set it to \
                 ROW, or generate into a variable first and write that."
            }
            Self::AlterTable => {
                "ALTER TABLE is logged as a statement, so a replica would generate other values. \
                 Add the column without a default, and fill it with UPDATE."
            }
            Self::DefaultFunction => {
                "DEFAULT(column) is logged as a statement under MIXED, so a replica would generate \
                 other values. Write the call out, or set binlog_format to ROW."
            }
            Self::Replayed => {
                "the source logged this as a statement, so this replica would store other values. \
                 Set binlog_format to ROW there, and copy the table from it again."
            }
        }
    }
}

#[inline]
pub fn check() -> Result<()> {
    match Session::current().and_then(hazard) {
        None => Ok(()),
        Some(hazard) => Err(Failure::Replica(hazard).into()),
    }
}

#[inline]
fn hazard(session: Session) -> Option<Hazard> {
    if session.is_replica() {
        return generates_for_rows(session).then_some(Hazard::Replayed);
    }
    let format = session.binlog_format();
    if format == BinlogFormat::Unknown {
        return None;
    }
    match (session.command(), format) {
        // A value that is only selected or put into a variable is logged as that value, if at all.
        (Command::Other, _) => None,
        (Command::AlterTable, _) => generates_for_rows(session).then_some(Hazard::AlterTable),
        (_, BinlogFormat::Statement) => {
            generates_for_rows(session).then_some(Hazard::StatementFormat)
        }
        (_, BinlogFormat::Mixed) => calls_default(session).then_some(Hazard::DefaultFunction),
        _ => None,
    }
}

/// MariaDB also tries a default while it only defines a table, and stores that value in no row.
fn generates_for_rows(session: Session) -> bool {
    session.command() != Command::AlterTable
        || session.stage().is_none_or(|stage| stage == "copy to tmp table")
}

/// Under MIXED, MariaDB logs rows if a statement calls a loadable function or writes to a table
/// whose default does. It overlooks `DEFAULT(column)` of a table that is only read.
fn calls_default(session: Session) -> bool {
    thread_local! {
        /// The last statement that was read, and the answer, since this is asked for each row.
        static LAST: Cell<(i64, bool)> = const { Cell::new((-1, false)) };
    }
    let Some(id) = session.query_id() else { return false };
    if LAST.get().0 != id {
        LAST.set((id, session.query().is_some_and(has_default_call)));
    }
    LAST.get().1
}

fn has_default_call(query: &[u8]) -> bool {
    let mut words = tokens(query);
    while words.any(|word| word.eq_ignore_ascii_case(b"DEFAULT")) {
        // In a column's definition, the brackets hold a number, quoted text or another call.
        let mut next = words.clone();
        if next.next() == Some(b"(")
            && next.next().is_some_and(|name| !matches!(name[0], b'0'..=b'9' | b'\'' | b'-'))
            && next.find(|sign| matches!(sign, [b'(' | b')'])) == Some(b")")
        {
            return true;
        }
    }
    false
}
