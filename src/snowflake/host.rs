//! What the core's generator needs of this server, beyond its clock.

use idgen_core::snowflake::{Host, Mark, MarkStore};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode};

use crate::clones::identity;
use crate::error::{Failure, Result};
use crate::mark::{self, LockedMark};
use crate::postgres::report::notify;
use crate::postgres::{Backend, settings};

impl Host for Backend {
    fn max_clock_skew(&self) -> i64 {
        settings::max_clock_skew_ms()
    }

    fn lock_mark(&self) -> Result<impl MarkStore<Error = Box<Failure>>> {
        LockedMark::acquire(*self == Self::Resetting)
    }

    #[inline]
    fn mark_may_have_changed(&self) -> bool {
        !mark::is_checked()
    }

    fn peek_mark(&self) -> Result<Mark> {
        mark::check()
    }

    fn fingerprint(&self) -> u64 {
        identity::fingerprint()
    }

    fn await_standbys(&self) -> Result<()> {
        mark::await_standbys()
    }

    fn clock_stepped_back(&self, ms: i64) {
        let message = format!("pg_idgen: the clock stepped back by {ms} ms");
        let report =
            ErrorReport::new(PgSqlErrorCode::ERRCODE_SUCCESSFUL_COMPLETION, message, "pg_idgen")
                .set_detail("Up to pg_idgen.max_clock_skew, IDs carry on from the last one.");
        notify(PgLogLevel::LOG_SERVER_ONLY, report);
    }
}
