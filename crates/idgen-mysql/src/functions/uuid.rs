//! UUIDs, as canonical text.

use idgen_core::uuid::{self, Uuid};

use super::instant;
use crate::datetime;
use crate::error::{Failure, Result};
use crate::host::{Server, state};
use crate::server::{self, Call};

pub fn v1(_: &Call) -> Result<Option<Uuid>> {
    Ok(Some(uuid::v1(state(), &Server, None)?))
}

pub fn v2(call: &Call) -> Result<Option<Uuid>> {
    Ok(Some(uuid::v2(state(), &Server, call.text(0)?.parse()?, call.integer(1)?)?))
}

pub fn v3(call: &Call) -> Result<Option<Uuid>> {
    hash(call, uuid::v3)
}

pub fn v4(_: &Call) -> Result<Option<Uuid>> {
    Ok(Some(uuid::v4(rand::random())))
}

pub fn v5(call: &Call) -> Result<Option<Uuid>> {
    hash(call, uuid::v5)
}

pub fn v6(_: &Call) -> Result<Option<Uuid>> {
    Ok(Some(uuid::v6(state(), &Server, None)?))
}

#[inline]
pub fn v7(call: &Call) -> Result<Option<Uuid>> {
    if call.has(0) {
        return v7_at(call);
    }
    Ok(Some(uuid::v7(state(), &Server, rand::random())?))
}

#[cold]
fn v7_at(call: &Call) -> Result<Option<Uuid>> {
    Ok(Some(uuid::v7_at(instant(call, 0)?, rand::random())?))
}

pub fn v8(call: &Call) -> Result<Option<Uuid>> {
    hash(call, uuid::v8)
}

pub fn v7_floor(call: &Call) -> Result<Option<Uuid>> {
    Ok(Some(uuid::v7_floor(instant(call, 0)?)))
}

fn hash(call: &Call, version: fn(Uuid, &[u8]) -> Uuid) -> Result<Option<Uuid>> {
    let (namespace, name) = (uuid::namespace(&call.text(0)?)?, call.bytes(1)?);
    if call.has(2) {
        if !call.text(2)?.trim().eq_ignore_ascii_case("bytes") {
            return Err(call.invalid(2, "'bytes'"));
        }
    } else if !server::converts_text() && (name.contains(&0) || str::from_utf8(name).is_err()) {
        // Hashing latin1 or UTF-16 as it is would silently give another UUID than PostgreSQL does.
        return Err(Failure::UnknownCharset.into());
    }
    Ok(Some(version(namespace, name)))
}

pub fn time(call: &Call) -> Result<Option<String>> {
    let id = match <[u8; 16]>::try_from(call.bytes(0)?) {
        // No UUID of the RFC's variant is all printable, and mistyped text is.
        Ok(bytes) if !bytes.iter().all(|byte| matches!(byte, b' '..=b'~')) => {
            Uuid::from_bytes(bytes)
        }
        _ => Uuid::try_parse(&call.text(0)?.trim().to_ascii_lowercase())
            .map_err(|_| call.invalid(0, "a UUID, as text or 16 bytes"))?,
    };
    uuid::time(id).map(datetime::print_micros).transpose()
}
