//! Generating Snowflake IDs. None of these is STRICT: a NULL argument is an error, never a NULL
//! key.

use std::cell::{Cell, RefCell};

use idgen_core::snowflake::{self, Generator};
use idgen_core::{Layout, Node};
use idgen_macros::sql;

use super::node;
use crate::error::{Failure, Result};
use crate::postgres::{self, Backend, Local, Optional, StoredLayout, settings};
use crate::{citus, clones};

static GENERATOR: Local<RefCell<Option<Generator<Request>>>> = Local::new(RefCell::new(None));
static LAST_ID: Local<Cell<Option<i64>>> = Local::new(Cell::new(None));

/// The next Snowflake ID of a node.
#[sql]
#[inline(always)]
fn snowflake_next(dc: i32, worker: i32, layout: Optional<StoredLayout>) -> Result<i64> {
    generate(Request { dc, worker, from_settings: false, layout })
}

/// The next Snowflake ID of the node in `pg_idgen.dc` and `pg_idgen.worker`.
#[sql(name = "snowflake_next")]
#[inline(always)]
fn snowflake_next_from_settings(layout: Optional<StoredLayout>) -> Result<i64> {
    let [dc, worker] = settings::node();
    generate(Request { dc, worker, from_settings: true, layout })
}

/// The last Snowflake ID that this connection generated.
#[sql]
fn snowflake_lastval() -> Result<i64> {
    Ok(LAST_ID.get().ok_or(Failure::NothingGenerated)?)
}

/// What a call asks for, before any check. If each call were checked instead, exporting 100,000
/// rows of `snowflake_next()` with `COPY` would take 15% longer.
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
fn generate(request: Request) -> Result<i64> {
    postgres::require_writable(c"snowflake_next()");
    let mut slot = GENERATOR.borrow_mut();
    let generator = match &mut *slot {
        Some(generator) => generator,
        None => slot.insert(Generator::new(postgres::state()?)),
    };
    let id = generator.generate(&Backend::Generating, request)?;
    LAST_ID.set(Some(id));
    Ok(id)
}
