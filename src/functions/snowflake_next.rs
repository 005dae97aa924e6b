//! Drawing Snowflake IDs.

use std::cell::{Cell, RefCell};

use idgen_core::snowflake::Generator;
use idgen_core::{Clock, Field, Layout, Node};

use super::layout;
use crate::error::{Failure, Result};
use crate::server::{self, Backend, Call, Local, Value, mark, settings};

/// What a call asks for, before any check. Only a repeat of the last request takes the fast path.
#[derive(Clone, Copy, PartialEq)]
struct Request {
    node: [i32; 2],
    from_settings: bool,
    /// All zeros, which no layout is, for the default.
    layout: [u8; 16],
}

static GENERATOR: Local<RefCell<Option<(Generator, Request)>>> = Local::new(RefCell::new(None));
static LAST_ID: Local<Cell<Option<i64>>> = Local::new(Cell::new(None));

#[inline]
pub fn snowflake_next(call: &Call) -> Result<i64> {
    refuse_nulls(call, ["dc", "worker", "layout"])?;
    draw(call, [call.int(0), call.int(1)], false)
}

#[inline]
pub fn snowflake_next_from_settings(call: &Call) -> Result<i64> {
    refuse_nulls(call, ["layout"])?;
    draw(call, settings::node(), true)
}

#[inline(always)]
fn refuse_nulls<const N: usize>(call: &Call, names: [&'static str; N]) -> Result<()> {
    match (0..N).find(|index| call.is_null(*index)) {
        Some(index) => Err(Failure::NullArgument(names[index]).into()),
        None => Ok(()),
    }
}

#[inline(always)]
fn draw(call: &Call, node: [i32; 2], from_settings: bool) -> Result<i64> {
    server::require_writable(c"snowflake_next()");
    let index = if from_settings { 0 } else { 2 };
    let layout = if call.has(index) { call.sixteen_bytes(index) } else { [0; 16] };
    let request = Request { node, from_settings, layout };

    let again = match &*GENERATOR.borrow() {
        Some((generator, last)) if *last == request && mark::is_checked() => {
            generator.again(Backend::Drawing.now().ms)
        }
        _ => None,
    };
    let id = match again {
        Some(id) => id,
        None => check_and_draw(call, index, request)?,
    };
    LAST_ID.set(Some(id));
    Ok(id)
}

#[cold]
#[inline(never)]
fn check_and_draw(call: &Call, layout_index: usize, request: Request) -> Result<i64> {
    let layout = layout::argument(call, layout_index)?;
    let [dc, worker] = request.node.map(i64::from);
    let node = if request.from_settings { configured_node(&layout)? } else { Node { dc, worker } };

    let state = server::state()?;
    let mut slot = GENERATOR.borrow_mut();
    let (generator, last) = slot.get_or_insert_with(|| (Generator::new(state), request));
    if !mark::is_checked() {
        generator.confirm_mark(mark::check()?);
    }
    *last = request;
    generator.next(&Backend::Drawing, &layout, node)
}

/// The node that the settings name. A number that the layout has no field for is refused, not
/// dropped: it may be all that tells two servers apart.
fn configured_node(layout: &Layout) -> Result<Node> {
    let value = |field, setting: i32| match setting {
        settings::UNSET if layout.bits(field) > 0 => Err(Failure::UnsetNode(field)),
        settings::UNSET => Ok(0),
        number => Ok(number.into()),
    };
    let [dc, worker] = settings::node();
    let node = Node { dc: value(Field::Dc, dc)?, worker: value(Field::Worker, worker)? };
    layout.node_bits(node).map_err(Failure::NodeSetting)?;
    Ok(node)
}

pub fn node_from_settings(call: &Call) -> Result<Value> {
    let node = configured_node(&layout::argument(call, 0)?)?;
    Ok(Value::row(call, [node.dc, node.worker].map(|number| Value::of(number as i32))))
}

pub fn snowflake_lastval(_: &Call) -> Result<i64> {
    Ok(LAST_ID.get().ok_or(Failure::NothingDrawn)?)
}
