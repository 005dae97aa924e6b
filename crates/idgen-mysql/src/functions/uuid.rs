//! UUIDs, as canonical text or as the 16 bytes in the same order. The names have a prefix because
//! some servers define the plain ones.

use idgen_core::uuid::{self, Domain, Uuid};
use idgen_core::{Moment, UnixMs};
use idgen_macros::udf;

use crate::arguments::{AsBytes, Namespace};
use crate::error::{Failure, Result};
use crate::host::{Server, state};
use crate::{datetime, replication, server};

#[udf(volatile, text = 36)]
fn idgen_uuid_v1() -> Result<Uuid> {
    replication::check()?;
    uuid::v1(state(), &Server, None)
}

#[udf(volatile, text = 36)]
fn idgen_uuid_v2(domain: Domain, local_id: i64) -> Result<Uuid> {
    replication::check()?;
    uuid::v2(state(), &Server, domain, local_id)
}

#[udf(text = 36)]
fn idgen_uuid_v3(namespace: Namespace, name: &[u8], form: Option<AsBytes>) -> Result<Uuid> {
    Ok(uuid::v3(namespace.0, hashable(name, form)?))
}

#[udf(volatile, text = 36)]
fn idgen_uuid_v4() -> Result<Uuid> {
    replication::check()?;
    Ok(uuid::v4(rand::random()))
}

#[udf(text = 36)]
fn idgen_uuid_v5(namespace: Namespace, name: &[u8], form: Option<AsBytes>) -> Result<Uuid> {
    Ok(uuid::v5(namespace.0, hashable(name, form)?))
}

#[udf(volatile, text = 36)]
fn idgen_uuid_v6() -> Result<Uuid> {
    replication::check()?;
    uuid::v6(state(), &Server, None)
}

#[udf(volatile, text = 36)]
fn idgen_uuid_v7(at: Option<Moment>) -> Result<Uuid> {
    v7(at)
}

#[udf(volatile, binary = 16)]
fn idgen_uuid_v7_bin(at: Option<Moment>) -> Result<[u8; 16]> {
    v7(at).map(Uuid::into_bytes)
}

#[inline(always)]
fn v7(at: Option<Moment>) -> Result<Uuid> {
    replication::check()?;
    match at {
        None => next_v7().map(Uuid::from_u128),
        Some(at) => Ok(uuid::v7_at(at, rand::random())?),
    }
}

/// The result is a number because a `Result<Uuid>` comes back unaligned, and reading it stalls the
/// processor for a tenth of the whole call.
#[inline(never)]
fn next_v7() -> Result<u128> {
    uuid::v7(state(), &Server, rand::random()).map(|id| id.as_u128())
}

#[udf(text = 36)]
fn idgen_uuid_v8(namespace: Namespace, name: &[u8], form: Option<AsBytes>) -> Result<Uuid> {
    Ok(uuid::v8(namespace.0, hashable(name, form)?))
}

#[udf(text = 36)]
fn idgen_uuid_v7_floor(at: UnixMs) -> Result<Uuid> {
    Ok(uuid::v7_floor(at))
}

#[udf(binary = 16)]
fn idgen_uuid_v7_floor_bin(at: UnixMs) -> Result<[u8; 16]> {
    Ok(uuid::v7_floor(at).into_bytes())
}

#[udf(binary = 16)]
fn idgen_uuid_as_bin(id: Uuid) -> Result<[u8; 16]> {
    Ok(id.into_bytes())
}

#[udf(text = 36)]
fn idgen_uuid_as_text(id: Uuid) -> Result<Uuid> {
    Ok(id)
}

#[udf(text = 26)]
fn idgen_uuid_time(id: Uuid) -> Result<Option<String>> {
    uuid::time(id).map(datetime::print_micros).transpose()
}

/// Refuses a name that may be text in another character set than UTF-8, since hashing it would
/// silently give another UUID than PostgreSQL does. Only MariaDB hands over such text. UTF-16 and
/// UTF-32 often pass for valid UTF-8, and their zero bytes give them away.
fn hashable(name: &[u8], form: Option<AsBytes>) -> Result<&[u8]> {
    let trusted = form.is_some() || server::converts_text();
    if !trusted && (name.contains(&0) || str::from_utf8(name).is_err()) {
        return Err(Failure::UnknownCharset.into());
    }
    Ok(name)
}
