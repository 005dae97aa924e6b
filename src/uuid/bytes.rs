//! UUIDs to and from the 16 bytes that other systems store.

use idgen_core::uuid::{ByteOrder, Uuid};
use idgen_macros::sql;

use crate::error::Result;
use crate::postgres::Text;

/// The UUID that 16 bytes hold in an order: rfc, mysql or microsoft.
#[sql(immutable, strict, parallel_safe)]
fn uuid_from_bytes(bytes: &[u8], byte_order: Text) -> Result<Uuid> {
    Ok(ByteOrder::from_text(byte_order.for_parser())?.read(bytes)?)
}

/// The 16 bytes of a UUID in an order: rfc, mysql or microsoft.
#[sql(immutable, strict, parallel_safe)]
fn uuid_to_bytes(id: Uuid, byte_order: Text) -> Result<Vec<u8>> {
    Ok(ByteOrder::from_text(byte_order.for_parser())?.write(id).to_vec())
}
