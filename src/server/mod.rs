//! All that touches PostgreSQL, behind safe functions.

mod argument;
mod backend;
mod call;
mod catalog;
pub mod citus;
pub mod declaration;
mod encoding;
pub mod former_primary;
pub mod identity;
mod local;
pub mod mark;
pub mod mask_keys;
pub mod names;
pub mod node_history;
pub mod origin;
mod output;
mod planner;
pub mod report;
pub mod settings;
mod shared;
mod timestamp;
pub mod wal;

pub use argument::{CText, Message, Optional, StoredLayout, Text};
pub use backend::{
    Backend, in_recovery, is_superuser, may_read_all_settings, owns_database, require_writable,
};
pub use call::Call;
pub(crate) use call::export;
pub use catalog::table_as_literal;
pub use declaration::SqlType;
pub(crate) use declaration::{declare, join};
pub use local::Local;
pub use output::{MacAddress, Output, Prepared, SetOf};
pub use planner::{snowflake_bound, uuid_bound, writes_default_without_node};
pub use shared::state;
pub use timestamp::{Date, LocalTimestamp, Timestamp};

pgrx::pg_module_magic!(name, version);

// The install script, where `cargo pgrx` looks for it. `make schema` writes that file.
pgrx::extension_sql_file!("../../sql/pg_idgen--0.3.0.sql", name = "script", bootstrap);

/// Runs in the postmaster when the library is preloaded, so it must not touch shared state or
/// the random generator, whose stream every backend would inherit.
#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    settings::register();
    shared::register();
    mark::register();
    mask_keys::register();
    planner::register();
}
