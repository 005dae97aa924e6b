//! UUIDs from a namespace (`uuid` or `text`) and a name (`text` or `bytea`). An untyped literal or
//! parameter resolves to `text`, the preferred type, in either place.

use std::cell::RefCell;

use idgen_core::uuid::{self, Uuid};
use idgen_macros::sql;

use crate::error::Result;
use crate::postgres::{Local, Text};

type Parsed = (Vec<u8>, Uuid);

/// The last namespace given as text, so that a statement reads it once and not for each row.
static LAST: Local<RefCell<Option<Parsed>>> = Local::new(RefCell::new(None));

#[inline]
fn namespace(text: Text) -> Result<Uuid> {
    let stored = text.stored();
    if let Some((_, id)) = LAST.borrow().as_ref().filter(|(last, _)| last == stored) {
        return Ok(*id);
    }
    let id = uuid::namespace(text.for_parser())?;
    // Only padding makes a namespace longer, and that is not worth keeping.
    LAST.replace((stored.len() <= 64).then(|| (stored.to_vec(), id)));
    Ok(id)
}

/// The version 3 (MD5) UUID of a name, hashed as UTF-8, in a namespace.
#[sql(name = "uuid_v3", immutable, strict, parallel_safe)]
fn v3_uuid_text(ns: Uuid, name: Text) -> Uuid {
    uuid::v3(ns, name.utf8())
}

/// The version 3 (MD5) UUID of some bytes in a namespace.
#[sql(name = "uuid_v3", immutable, strict, parallel_safe)]
fn v3_uuid_bytea(ns: Uuid, name: &[u8]) -> Uuid {
    uuid::v3(ns, name)
}

/// The version 3 (MD5) UUID of a name, hashed as UTF-8, in a namespace: dns, url, oid, x500 or a
/// UUID.
#[sql(name = "uuid_v3", immutable, strict, parallel_safe)]
fn v3_text_text(ns: Text, name: Text) -> Result<Uuid> {
    Ok(uuid::v3(namespace(ns)?, name.utf8()))
}

/// The version 3 (MD5) UUID of some bytes in a namespace: dns, url, oid, x500 or a UUID.
#[sql(name = "uuid_v3", immutable, strict, parallel_safe)]
fn v3_text_bytea(ns: Text, name: &[u8]) -> Result<Uuid> {
    Ok(uuid::v3(namespace(ns)?, name))
}

/// The version 5 (SHA-1) UUID of a name, hashed as UTF-8, in a namespace.
#[sql(name = "uuid_v5", immutable, strict, parallel_safe)]
fn v5_uuid_text(ns: Uuid, name: Text) -> Uuid {
    uuid::v5(ns, name.utf8())
}

/// The version 5 (SHA-1) UUID of some bytes in a namespace.
#[sql(name = "uuid_v5", immutable, strict, parallel_safe)]
fn v5_uuid_bytea(ns: Uuid, name: &[u8]) -> Uuid {
    uuid::v5(ns, name)
}

/// The version 5 (SHA-1) UUID of a name, hashed as UTF-8, in a namespace: dns, url, oid, x500 or a
/// UUID.
#[sql(name = "uuid_v5", immutable, strict, parallel_safe)]
fn v5_text_text(ns: Text, name: Text) -> Result<Uuid> {
    Ok(uuid::v5(namespace(ns)?, name.utf8()))
}

/// The version 5 (SHA-1) UUID of some bytes in a namespace: dns, url, oid, x500 or a UUID.
#[sql(name = "uuid_v5", immutable, strict, parallel_safe)]
fn v5_text_bytea(ns: Text, name: &[u8]) -> Result<Uuid> {
    Ok(uuid::v5(namespace(ns)?, name))
}

/// The version 8 (SHA-256) UUID of a name, hashed as UTF-8, in a namespace.
#[sql(name = "uuid_v8", immutable, strict, parallel_safe)]
fn v8_uuid_text(ns: Uuid, name: Text) -> Uuid {
    uuid::v8(ns, name.utf8())
}

/// The version 8 (SHA-256) UUID of some bytes in a namespace.
#[sql(name = "uuid_v8", immutable, strict, parallel_safe)]
fn v8_uuid_bytea(ns: Uuid, name: &[u8]) -> Uuid {
    uuid::v8(ns, name)
}

/// The version 8 (SHA-256) UUID of a name, hashed as UTF-8, in a namespace: dns, url, oid, x500 or
/// a UUID.
#[sql(name = "uuid_v8", immutable, strict, parallel_safe)]
fn v8_text_text(ns: Text, name: Text) -> Result<Uuid> {
    Ok(uuid::v8(namespace(ns)?, name.utf8()))
}

/// The version 8 (SHA-256) UUID of some bytes in a namespace: dns, url, oid, x500 or a UUID.
#[sql(name = "uuid_v8", immutable, strict, parallel_safe)]
fn v8_text_bytea(ns: Text, name: &[u8]) -> Result<Uuid> {
    Ok(uuid::v8(namespace(ns)?, name))
}

/// The version 3 (MD5) UUID of a name alone, hashed as UTF-8, as in Java's nameUUIDFromBytes.
#[sql(name = "uuid_v3_bare", immutable, strict, parallel_safe)]
fn v3_bare_text(name: Text) -> Uuid {
    uuid::v3_bare(name.utf8())
}

/// The version 3 (MD5) UUID of some bytes alone, as in Java's nameUUIDFromBytes.
#[sql(name = "uuid_v3_bare", immutable, strict, parallel_safe)]
fn v3_bare_bytea(name: &[u8]) -> Uuid {
    uuid::v3_bare(name)
}
