//! Drawing Snowflake IDs. None of these is STRICT: a NULL argument is an error, never a NULL key.

use std::cell::{Cell, RefCell};

use idgen_core::snowflake::{self, Generator};
use idgen_core::{Layout, Node};
use idgen_macros::sql;

use crate::error::{Failure, Result};
use crate::server::{self, Backend, Local, Optional, StoredLayout, citus, mark, settings};
use crate::{clones, node};

static GENERATOR: Local<RefCell<Option<Generator<Request>>>> = Local::new(RefCell::new(None));
static LAST_ID: Local<Cell<Option<i64>>> = Local::new(Cell::new(None));

/// The next Snowflake ID of a node.
#[sql]
#[inline(always)]
fn snowflake_next(dc: i32, worker: i32, layout: Optional<StoredLayout>) -> Result<i64> {
    draw(Request { dc, worker, from_settings: false, layout })
}

/// The next Snowflake ID of the node in `pg_idgen.dc` and `pg_idgen.worker`.
#[sql(name = "snowflake_next")]
#[inline(always)]
fn snowflake_next_from_settings(layout: Optional<StoredLayout>) -> Result<i64> {
    let [dc, worker] = settings::node();
    draw(Request { dc, worker, from_settings: true, layout })
}

/// The last Snowflake ID that this connection drew.
#[sql]
fn snowflake_lastval() -> Result<i64> {
    Ok(LAST_ID.get().ok_or(Failure::NothingDrawn)?)
}

/// What a call asks for, before any check.
#[derive(Clone, Copy, PartialEq)]
struct Request {
    dc: i32,
    worker: i32,
    from_settings: bool,
    layout: Optional<StoredLayout>,
}

impl snowflake::Request<Backend> for Request {
    fn resolve(self, _: &Backend) -> Result<(Layout, Node)> {
        let layout = self.layout.or_twitter()?;
        citus::allow_statement()?;
        if self.from_settings {
            return Ok((layout, node::of_server(&layout)?.0));
        }
        Ok((layout, node::of_pair(&layout, [self.dc, self.worker])?))
    }

    fn admit(self, layout: &Layout, node: Node) -> Result<()> {
        clones::admit(layout, node, self.from_settings)
    }
}

#[inline(always)]
fn draw(request: Request) -> Result<i64> {
    server::require_writable(c"snowflake_next()");
    mark::recheck();
    let mut slot = GENERATOR.borrow_mut();
    let generator = match &mut *slot {
        Some(generator) => generator,
        None => slot.insert(Generator::new(server::state()?)),
    };
    let id = generator.draw(&Backend::Drawing, request)?;
    LAST_ID.set(Some(id));
    Ok(id)
}
