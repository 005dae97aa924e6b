//! The SQL functions. Each checks its arguments, calls the core and converts the result.

pub mod layout;
pub mod snowflake_next;
pub mod snowflake_parts;
pub mod status;
pub mod uuid_decode;
pub mod uuid_generate;
pub mod uuid_name;
