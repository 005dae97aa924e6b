//! Where a setting got its present value.
#![allow(unsafe_code)]

use std::ffi::CStr;

use pgrx::pg_sys::{self, GucSource};

use super::internals::setting_source;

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
        match setting_source(setting).unwrap_or(GucSource::PGC_S_DEFAULT) {
            ..=GucSource::PGC_S_ARGV => Self::Server,
            GucSource::PGC_S_GLOBAL | GucSource::PGC_S_DATABASE => Self::Database,
            _ => Self::Connection,
        }
    }
}

/// The role that logged in, if the setting has its value from `ALTER ROLE` on it.
pub fn role_of(setting: &CStr) -> Option<pg_sys::Oid> {
    let is_roles =
        matches!(setting_source(setting)?, GucSource::PGC_S_USER | GucSource::PGC_S_DATABASE_USER);
    // SAFETY: has no precondition in a backend.
    is_roles.then(|| unsafe { pg_sys::GetAuthenticatedUserId() })
}
