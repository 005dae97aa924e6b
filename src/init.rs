//! What happens as the server loads the library.
#![allow(unsafe_code)]

use crate::postgres::{settings, shared};
use crate::{mark, masking, planner, uuid};

pgrx::pg_module_magic!(name, version);

// The install script, where `cargo pgrx` looks for it. See build.rs.
#[cfg(feature = "cargo-pgrx")]
include!(concat!(env!("OUT_DIR"), "/install_script.rs"));

/// Runs in the postmaster when the library is preloaded, so it must not touch shared state or
/// the random generator, whose stream every backend would inherit.
#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    uuid::register();
    // This reserves the prefix `pg_idgen.`, so it follows all other settings.
    settings::register(mark::check_again);
    shared::register();
    mark::register();
    masking::register();
    planner::register();
}
