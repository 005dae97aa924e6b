//! All that touches PostgreSQL, behind safe functions.

mod backend;
mod call;
mod local;
pub mod mark;
mod output;
pub mod settings;
mod shared;
mod timestamp;

pub use backend::{Backend, in_recovery, is_superuser, require_writable};
pub use call::Call;
pub use local::Local;
pub(crate) use output::export;
pub use output::{Fixed, Value, invoke};
pub use shared::state;
pub use timestamp::Timestamp;
