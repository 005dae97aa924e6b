//! All that touches the server or raw memory, behind safe functions.

mod abi;
mod call;
mod charset;
pub mod entry;
mod output;
mod session;
mod signature;
mod symbols;
mod system;

pub use abi::{UdfArgs, UdfInit};
pub use call::{Argument, Call, Given};
pub use charset::converts_text;
pub use session::{BinlogFormat, Command, Session};
pub use signature::{Parameter, Returns, Signature};
pub use system::{blank_state, check_data_directory, host_name, now};
