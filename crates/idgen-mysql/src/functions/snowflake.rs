//! Snowflake IDs: generated, taken apart and put together.
//!
//! The functions that make a key refuse a NULL argument. If they returned NULL, an AUTO_INCREMENT
//! column would silently put a key of its own in its place.

use std::cell::RefCell;

use idgen_core::snowflake::Generator;
use idgen_core::{Layout, Node, Parts, UnixMs};
use idgen_macros::udf;

use crate::error::Result;
use crate::host::{Server, state};
use crate::{datetime, replication};

pub const DEFAULT_LAYOUT: Layout = Layout::TWITTER;

thread_local! {
    /// This belongs to the thread and not to the statement, because a trigger sets its call up
    /// anew for each row. It only remembers where its counter is in the shared state, so no harm
    /// comes from a thread pool that moves a connection to another thread.
    static GENERATOR: RefCell<Option<Generator<'static>>> = const { RefCell::new(None) };
}

#[udf(volatile, refuses_null)]
fn snowflake_next(dc: i64, worker: i64, layout: Option<Layout>) -> Result<i64> {
    generate(layout.unwrap_or(DEFAULT_LAYOUT), Node { dc, worker })
}

#[inline]
pub fn generate(layout: Layout, node: Node) -> Result<i64> {
    replication::check()?;
    GENERATOR.with_borrow_mut(|slot| {
        slot.get_or_insert_with(|| Generator::new(state())).generate(&Server, (layout, node))
    })
}

#[udf(text = 128)]
fn snowflake_decode(id: i64, layout: Option<Layout>) -> Result<String> {
    let Parts { time, node: Node { dc, worker }, sequence } =
        layout.unwrap_or(DEFAULT_LAYOUT).decode(id)?;
    let time = datetime::print_ms(time)?;
    Ok(format!(
        r#"{{"generated_at": "{time}", "dc": {dc}, "worker": {worker}, "sequence": {sequence}}}"#
    ))
}

#[udf(text = 23)]
fn snowflake_time(id: i64, layout: Option<Layout>) -> Result<String> {
    datetime::print_ms(layout.unwrap_or(DEFAULT_LAYOUT).time(id)?)
}

#[udf]
fn snowflake_floor(at: UnixMs, layout: Option<Layout>) -> Result<i64> {
    Ok(layout.unwrap_or(DEFAULT_LAYOUT).floor(at))
}

#[udf(refuses_null)]
fn snowflake_encode(
    at: UnixMs,
    dc: i64,
    worker: i64,
    sequence: i64,
    layout: Option<Layout>,
) -> Result<i64> {
    let parts = Parts { time: at, node: Node { dc, worker }, sequence };
    Ok(layout.unwrap_or(DEFAULT_LAYOUT).encode(parts)?)
}
