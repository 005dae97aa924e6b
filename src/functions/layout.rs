//! The type `snowflake_layout`.

use std::cell::Cell;

use idgen_core::Layout;

use crate::error::Result;
use crate::server::{Call, Fixed, Local, Value};

type Decoded = ([u8; 16], Layout);

/// The last layout argument, so that a statement decodes it once and not for each row.
static LAST: Local<Cell<Option<Decoded>>> = Local::new(Cell::new(None));

/// The layout at `index`, or the default if the call has no such argument.
#[inline]
pub fn argument(call: &Call, index: usize) -> Result<Layout> {
    if !call.has(index) {
        return Ok(Layout::TWITTER);
    }
    let bytes = call.sixteen_bytes(index);
    if let Some((_, layout)) = LAST.get().filter(|(last, _)| *last == bytes) {
        return Ok(layout);
    }
    let layout = Layout::from_bytes(&bytes)?;
    LAST.set(Some((bytes, layout)));
    Ok(layout)
}

pub fn layout_in(call: &Call) -> Result<Fixed<16>> {
    Ok(Fixed(call.cstring(0).parse::<Layout>()?.to_bytes()))
}

pub fn layout_out(call: &Call) -> Result<Value> {
    Ok(Value::cstring(&argument(call, 0)?.to_string()))
}

pub fn layout_recv(call: &Call) -> Result<Fixed<16>> {
    Ok(Fixed(Layout::from_bytes(call.message(0))?.to_bytes()))
}

pub fn layout_send(call: &Call) -> Result<Option<Value>> {
    Ok(Value::of(call.sixteen_bytes(0).as_slice()))
}

pub fn layout_eq(call: &Call) -> Result<bool> {
    Ok(call.sixteen_bytes(0) == call.sixteen_bytes(1))
}

pub fn layout_ne(call: &Call) -> Result<bool> {
    layout_eq(call).map(|equal| !equal)
}
