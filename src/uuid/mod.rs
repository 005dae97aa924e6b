//! UUIDs of versions 1 to 8. The core makes and reads them, and these files give them to SQL.

mod bytes;
mod decode;
mod generate;
mod mac;
mod name;

pub use generate::uuid_v7;
pub use mac::register;
