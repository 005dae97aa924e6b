//! What the guard of `id_feed` asks of the generator. sql/shared/feed/all.sql lists its needs.

use idgen_macros::sql;

use super::next::{Request, ready};
use crate::error::Result;
use crate::postgres::{self, Backend, Optional, StoredLayout};

/// The last ID that a node has generated or skipped.
#[sql(private)]
fn latest_key(dc: i32, worker: i32, layout: Optional<StoredLayout>) -> Result<i64> {
    let (layout, node) = ready(Request::of_pair(dc, worker, layout))?;
    Ok(postgres::state()?.latest_id(&layout, node)?)
}

/// The last ID that the node of the settings has generated or skipped.
#[sql(private)]
fn latest_id_of_server(layout: Optional<StoredLayout>) -> Result<i64> {
    let (layout, node) = ready(Request::of_server(layout))?;
    Ok(postgres::state()?.latest_id(&layout, node)?)
}

/// Moves a node to a later tick than the clock or any node has reached, and gives the Unix
/// millisecond that it has passed.
#[sql(private)]
fn overtake(dc: i32, worker: i32, layout: Optional<StoredLayout>) -> Result<i64> {
    let (layout, node) = ready(Request::of_pair(dc, worker, layout))?;
    Ok(postgres::state()?.overtake(&Backend::Generating, &layout, node)?.0)
}
