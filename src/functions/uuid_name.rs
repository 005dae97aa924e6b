//! UUIDs from a namespace (`uuid` or `text`) and a name (`text` or `bytea`).

use std::cell::RefCell;

use idgen_core::uuid::{self, Uuid};

use crate::error::Result;
use crate::server::{Call, Local};

type Parsed = (Vec<u8>, Uuid);

/// The last namespace given as text, so that a statement reads it once and not for each row.
static LAST: Local<RefCell<Option<Parsed>>> = Local::new(RefCell::new(None));

#[inline]
fn namespace(call: &Call) -> Result<Uuid> {
    let text = call.bytes(0);
    if let Some((_, id)) = LAST.borrow().as_ref().filter(|(last, _)| last == text) {
        return Ok(*id);
    }
    let id = uuid::namespace(&call.text(0))?;
    // Only padding makes a namespace longer, and that is not worth keeping.
    LAST.replace((text.len() <= 64).then(|| (text.to_vec(), id)));
    Ok(id)
}

macro_rules! overloads {
    ($hash:path: $uuid_text:ident, $uuid_bytea:ident, $text_text:ident, $text_bytea:ident) => {
        pub fn $uuid_text(call: &Call) -> Result<Uuid> {
            Ok($hash(call.uuid(0), call.utf8(1)))
        }

        pub fn $uuid_bytea(call: &Call) -> Result<Uuid> {
            Ok($hash(call.uuid(0), call.bytes(1)))
        }

        pub fn $text_text(call: &Call) -> Result<Uuid> {
            Ok($hash(namespace(call)?, call.utf8(1)))
        }

        pub fn $text_bytea(call: &Call) -> Result<Uuid> {
            Ok($hash(namespace(call)?, call.bytes(1)))
        }
    };
}

overloads!(uuid::v3: v3_uuid_text, v3_uuid_bytea, v3_text_text, v3_text_bytea);
overloads!(uuid::v5: v5_uuid_text, v5_uuid_bytea, v5_text_text, v5_text_bytea);
overloads!(uuid::v8: v8_uuid_text, v8_uuid_bytea, v8_text_text, v8_text_bytea);
