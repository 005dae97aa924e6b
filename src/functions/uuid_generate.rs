//! UUIDs from the clock and from chance.
//!
//! `rand` seeds its cryptographic generator from the system at first use, which is in the backend.

use idgen_core::uuid::{self, Uuid};

use crate::error::Result;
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
    Ok(uuid::v4(rand::random()))
}

#[inline]
pub fn uuid_v6(_: &Call) -> Result<Uuid> {
    uuid::v6(server::state()?, &Backend::Drawing, settings::uuid_node()?)
}

#[inline]
pub fn uuid_v7(_: &Call) -> Result<Uuid> {
    uuid::v7(server::state()?, &Backend::Drawing, rand::random())
}

pub fn uuid_v7_at(call: &Call) -> Result<Uuid> {
    Ok(uuid::v7_at(call.timestamp(0).into(), rand::random())?)
}
