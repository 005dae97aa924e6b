//! Snowflake IDs taken apart and put together. Nothing here touches state or settings.

use idgen_core::{Node, Parts};

use super::layout;
use crate::error::Result;
use crate::server::{Call, Timestamp, Value};

pub fn snowflake_decode(call: &Call) -> Result<Value> {
    let Parts { time, node, sequence } = layout::argument(call, 1)?.decode(call.bigint(0))?;
    let [dc, worker, sequence] = [node.dc, node.worker, sequence].map(|n| Value::of(n as i32));
    Ok(Value::row(call, [Some(Value::timestamp(time.try_into()?)), dc, worker, sequence]))
}

#[inline]
pub fn snowflake_time(call: &Call) -> Result<Timestamp> {
    Ok(layout::argument(call, 1)?.time(call.bigint(0))?.try_into()?)
}

pub fn snowflake_encode(call: &Call) -> Result<i64> {
    let [dc, worker, sequence] = [1, 2, 3].map(|index| call.int(index).into());
    let parts = Parts { time: call.timestamp(0).into(), node: Node { dc, worker }, sequence };
    Ok(layout::argument(call, 4)?.encode(parts)?)
}

pub fn snowflake_floor(call: &Call) -> Result<i64> {
    Ok(layout::argument(call, 1)?.floor(call.timestamp(0).into()))
}
