//! What the trigger that `idgen.trigger_plan` writes calls, to notice a restore.

use idgen_core::Layout;
use idgen_macros::udf;

use super::snowflake::{DEFAULT_LAYOUT, generate};
use crate::catch_up;
use crate::checks::Trigger;
use crate::error::Result;

#[udf(volatile, refuses_null)]
fn idgen_trigger_due(database: &[u8], name: &[u8]) -> Result<i64> {
    Ok(Trigger::new(database, name).is_due().into())
}

#[udf(volatile, refuses_null)]
fn idgen_trigger_checked(database: &[u8], name: &[u8]) -> Result<i64> {
    Trigger::new(database, name).record_check();
    Ok(1)
}

/// A key of the same node as `id` that is past `highest`.
#[udf(volatile, refuses_null)]
fn snowflake_above(id: i64, highest: i64, layout: Option<Layout>) -> Result<i64> {
    let layout = layout.unwrap_or(DEFAULT_LAYOUT);
    let generated = layout.decode(id)?;
    if id > highest {
        return Ok(id);
    }
    catch_up::pass(&layout, generated, highest)?;
    generate(layout, generated.node)
}
