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
    generate(Request::of_pair(dc, worker, layout))
}

/// The next Snowflake ID of the node in `pg_idgen.dc` and `pg_idgen.worker`.
#[sql(name = "snowflake_next")]
#[inline(always)]
fn snowflake_next_from_settings(layout: Optional<StoredLayout>) -> Result<i64> {
    generate(Request::of_server(layout))
}

/// The last Snowflake ID that this connection generated.
#[sql]
fn snowflake_lastval() -> Result<i64> {
    Ok(LAST_ID.get().ok_or(Failure::NothingGenerated)?)
}

/// What a call asks for, before any check. If each call were checked instead, exporting 100,000
/// rows of `snowflake_next()` with `COPY` would take 15% longer.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Request {
    dc: i32,
    worker: i32,
    from_settings: bool,
    layout: Optional<StoredLayout>,
}

impl Request {
    #[inline(always)]
    pub fn of_pair(dc: i32, worker: i32, layout: Optional<StoredLayout>) -> Self {
        Self { dc, worker, from_settings: false, layout }
    }

    #[inline(always)]
    pub fn of_server(layout: Optional<StoredLayout>) -> Self {
        let [dc, worker] = settings::node();
        Self { dc, worker, from_settings: true, layout }
    }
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
    let id = with_generator(
        #[inline(always)]
        |generator| generator.generate(&Backend::Generating, request),
    )?;
    LAST_ID.set(Some(id));
    Ok(id)
}

/// The layout and the node of a request, once the counters are above every ID from before the
/// server started. That may take an ID, which `snowflake_lastval` does not show.
pub(super) fn ready(request: Request) -> Result<(Layout, Node)> {
    with_generator(|generator| {
        if !generator.has_read_mark(&Backend::Generating) {
            generator.generate(&Backend::Generating, request)?;
        }
        snowflake::Request::resolve(request, &Backend::Generating)
    })
}

#[inline(always)]
fn with_generator<T>(work: impl FnOnce(&mut Generator<Request>) -> Result<T>) -> Result<T> {
    postgres::require_writable(c"snowflake_next()");
    let mut slot = GENERATOR.borrow_mut();
    work(match &mut *slot {
        Some(generator) => generator,
        None => slot.insert(Generator::new(postgres::state()?)),
    })
}
