//! The SQL functions. Each checks its arguments, calls the core and converts the result.

pub mod operate;
pub mod snowflake;
pub mod uuid;

use idgen_core::UnixMs;

use crate::datetime;
use crate::error::Result;
use crate::server::Call;

fn instant(call: &Call, index: usize) -> Result<UnixMs> {
    datetime::parse(&call.text(index)?).ok_or_else(|| call.invalid(index, datetime::EXPECTED))
}
