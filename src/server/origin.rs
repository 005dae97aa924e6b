//! Where a setting got its present value.

use std::ffi::CStr;

use pgrx::pg_sys::{self, GucSource};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A configuration file or the command line, which belong to this server alone.
    Server,
    /// `ALTER DATABASE` or `ALTER ROLE ALL`, which hold for every connection.
    Database,
    /// The connection's role, its options or a `SET`.
    Connection,
}

impl Origin {
    pub fn of(setting: &CStr) -> Self {
        match source(setting).unwrap_or(GucSource::PGC_S_DEFAULT) {
            ..=GucSource::PGC_S_ARGV => Self::Server,
            GucSource::PGC_S_GLOBAL | GucSource::PGC_S_DATABASE => Self::Database,
            _ => Self::Connection,
        }
    }
}

/// The role that logged in, if the setting has its value from `ALTER ROLE` on it.
pub fn role_of(setting: &CStr) -> Option<pg_sys::Oid> {
    let is_roles =
        matches!(source(setting)?, GucSource::PGC_S_USER | GucSource::PGC_S_DATABASE_USER);
    // SAFETY: has no precondition in a backend.
    is_roles.then(|| unsafe { pg_sys::GetAuthenticatedUserId() })
}

#[cfg(not(any(feature = "pg14", feature = "pg15")))]
fn source(setting: &CStr) -> Option<GucSource::Type> {
    // SAFETY: passes a C string, and gets NULL or the server's record of the setting.
    unsafe { Some(pg_sys::find_option(setting.as_ptr(), false, true, 0).as_ref()?.source) }
}

/// These versions do not export `find_option`.
#[cfg(any(feature = "pg14", feature = "pg15"))]
fn source(setting: &CStr) -> Option<GucSource::Type> {
    // SAFETY: the server's array has that many records, each with a C string for its name.
    unsafe {
        let count = pg_sys::GetNumConfigOptions() as usize;
        std::slice::from_raw_parts(pg_sys::get_guc_variables(), count)
            .iter()
            .find(|record| libc::strcmp((***record).name, setting.as_ptr()) == 0)
            .map(|record| (**record).source)
    }
}
