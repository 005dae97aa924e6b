//! Snowflake IDs: drawn, taken apart and put together.

use std::cell::RefCell;

use idgen_core::snowflake::Generator;
use idgen_core::{Clock, Layout, Node, Parts};

use super::instant;
use crate::datetime;
use crate::error::Result;
use crate::host::{Server, state};
use crate::server::Call;

// Kept by thread, since a trigger starts its call anew for each row. They are only caches, so a
// connection may move between the threads of a pool.
thread_local! {
    /// The generator, and what it was last asked for.
    static GENERATOR: RefCell<Option<(Generator<'static>, (Layout, Node))>> =
        const { RefCell::new(None) };
    /// The last layout that was parsed, and its text.
    static LAYOUT: RefCell<Option<(Vec<u8>, Layout)>> = const { RefCell::new(None) };
}

#[inline]
fn layout(call: &Call, index: usize) -> Result<Layout> {
    if call.has(index) { given_layout(call, index) } else { Ok(Layout::TWITTER) }
}

fn given_layout(call: &Call, index: usize) -> Result<Layout> {
    let bytes = call.bytes(index)?;
    LAYOUT.with_borrow_mut(|last| match last {
        Some((text, layout)) if text == bytes => Ok(*layout),
        _ => {
            let layout = call.text(index)?.parse()?;
            *last = Some((bytes.to_vec(), layout));
            Ok(layout)
        }
    })
}

#[inline]
pub fn next(call: &Call) -> Result<i64> {
    let node = Node { dc: call.integer(0)?, worker: call.integer(1)? };
    let request = (layout(call, 2)?, node);
    GENERATOR.with_borrow_mut(|slot| {
        let (generator, last) = slot.get_or_insert_with(|| (Generator::new(state()), request));
        if *last == request
            && let Some(id) = generator.again(Server.now().ms)
        {
            return Ok(id);
        }
        *last = request;
        generator.next(&Server, &request.0, node)
    })
}

pub fn decode(call: &Call) -> Result<Option<String>> {
    let Parts { time, node: Node { dc, worker }, sequence } =
        layout(call, 1)?.decode(call.integer(0)?)?;
    let time = datetime::print_ms(time)?;
    Ok(Some(format!(
        r#"{{"generated_at": "{time}", "dc": {dc}, "worker": {worker}, "sequence": {sequence}}}"#
    )))
}

pub fn time(call: &Call) -> Result<Option<String>> {
    datetime::print_ms(layout(call, 1)?.time(call.integer(0)?)?).map(Some)
}

pub fn floor(call: &Call) -> Result<i64> {
    Ok(layout(call, 1)?.floor(instant(call, 0)?))
}

pub fn encode(call: &Call) -> Result<i64> {
    let node = Node { dc: call.integer(1)?, worker: call.integer(2)? };
    let parts = Parts { time: instant(call, 0)?, node, sequence: call.integer(3)? };
    Ok(layout(call, 4)?.encode(parts)?)
}
