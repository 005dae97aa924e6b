//! Reading, bounding and converting UUIDs. Nothing here touches state or settings.

use idgen_core::uuid::{self, Uuid};

use crate::error::Result;
use crate::server::{Call, Timestamp, Value};

pub fn uuid_decode(call: &Call) -> Result<Value> {
    let decoded = uuid::decode(call.uuid(0));
    let (domain, local_id) = decoded.local.unzip();
    let fields = [
        Value::of(decoded.version.map(i32::from)),
        Value::of(decoded.variant),
        decoded.time.map(|time| Value::timestamp(time.into())),
        Value::of(decoded.clock_sequence.map(i32::from)),
        decoded.node.map(Value::macaddr),
        Value::of(domain.map(|domain| domain.to_string())),
        Value::of(local_id.map(i64::from)),
    ];
    Ok(Value::row(call, fields))
}

pub fn uuid_time(call: &Call) -> Result<Option<Timestamp>> {
    Ok(uuid::time(call.uuid(0)).map(Timestamp::from))
}

pub fn uuid_v7_floor(call: &Call) -> Result<Uuid> {
    Ok(uuid::v7_floor(call.timestamp(0).into()))
}

pub fn uuid_v1_to_v6(call: &Call) -> Result<Uuid> {
    Ok(uuid::v1_to_v6(call.uuid(0))?)
}

pub fn uuid_v6_to_v1(call: &Call) -> Result<Uuid> {
    Ok(uuid::v6_to_v1(call.uuid(0))?)
}
