//! All that touches the server or raw memory, behind safe functions.

mod abi;
mod call;
mod charset;
pub mod entry;
mod symbols;
mod system;
mod text;

pub use abi::{UdfArgs, UdfInit};
pub use call::{Call, Nature, Parameter, Signature};
pub use charset::converts_text;
pub use symbols::is_killed;
pub use system::{blank_state, now};
