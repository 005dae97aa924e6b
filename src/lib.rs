//! Snowflake IDs and UUIDs made inside PostgreSQL.
//!
//! `functions` holds one thin file per SQL topic and no `unsafe`; `server` holds all that touches
//! PostgreSQL. The SQL declarations are written by hand, in `sql/parts`.

mod error;
mod exports;
#[forbid(unsafe_code)]
mod functions;
mod random;
mod server;

pgrx::pg_module_magic!(name, version);

// The install script, where `cargo pgrx` looks for it. See build.rs.
include!(concat!(env!("OUT_DIR"), "/script.rs"));

/// Runs in the postmaster when the library is preloaded, so it must not touch shared state or
/// the random generator, whose stream every backend would inherit.
#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    server::settings::register();
    server::mark::register();
}
