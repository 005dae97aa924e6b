//! UUIDs from the clock and from chance.

use idgen_core::uuid::{self, Uuid};

use crate::error::Result;
use crate::random;
use crate::server::{self, Backend, Call, settings};

#[inline]
pub fn uuid_v1(_: &Call) -> Result<Uuid> {
    uuid::v1(server::state()?, &Backend::Drawing, settings::uuid_node()?)
}

pub fn uuid_v2(call: &Call) -> Result<Uuid> {
    uuid::v2(server::state()?, &Backend::Drawing, call.text(0).parse()?, call.bigint(1))
}

#[inline]
pub fn uuid_v4(_: &Call) -> Result<Uuid> {
    Ok(uuid::v4(random::u128()))
}

#[inline]
pub fn uuid_v6(_: &Call) -> Result<Uuid> {
    uuid::v6(server::state()?, &Backend::Drawing, settings::uuid_node()?)
}

#[inline]
pub fn uuid_v7(_: &Call) -> Result<Uuid> {
    uuid::v7(server::state()?, &Backend::Drawing, random::u64())
}

pub fn uuid_v7_at(call: &Call) -> Result<Uuid> {
    Ok(uuid::v7_at(call.timestamp(0).into(), random::u128())?)
}
