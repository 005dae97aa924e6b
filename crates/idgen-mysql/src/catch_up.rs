//! Passing the keys that a table holds already, as on a restored or promoted server whose clock is
//! behind. Any user can ask for this, so it goes only as far as sound clocks differ.

use std::sync::Mutex;

use idgen_core::{Layout, Parts, UnixMs};

use crate::error::{Failure, Result};
use crate::host::{Server, state};
use crate::{checks, server};

/// How far ahead of the clock a key may be.
const LIMIT_MS: i64 = 60_000;
/// How long the status reports a refusal.
const REPORTED_MS: i64 = 60_000;

/// The last key that was too far ahead.
static REFUSED: Mutex<Option<Refusal>> = Mutex::new(None);

#[derive(Clone, Copy)]
struct Refusal {
    at: UnixMs,
    key: i64,
    key_time: UnixMs,
}

/// Makes later IDs greater than `highest`, which is not below the ID that was `generated` last.
pub fn pass(layout: &Layout, generated: Parts, highest: i64) -> Result<()> {
    let held = layout.decode(highest)?;
    // Nodes that write to one table at the same time are often a tick apart. If each passed the
    // other for that, they would drive each other ahead of the clock.
    if held.node != generated.node && held.time.since(generated.time) <= layout.tick_ms() {
        return Ok(());
    }
    let refusal = Refusal { at: server::now().ms, key: highest, key_time: held.time };
    if let Some(failure) = refusal.failure(refusal.at) {
        remember(Some(refusal));
        checks::forget();
        return Err(failure.into());
    }
    state().advance(&Server, layout, highest).map(drop)
}

/// Fails as a recent insert did, if the clock is still too far behind its table.
pub fn check() -> Result<()> {
    let now = server::now().ms;
    let last = REFUSED.lock().ok().and_then(|last| *last);
    let recent = last.filter(|refusal| now.since(refusal.at) < REPORTED_MS);
    recent.and_then(|refusal| refusal.failure(now)).map_or(Ok(()), |failure| Err(failure.into()))
}

/// An operator has advanced the generator.
pub fn forget() {
    remember(None);
}

fn remember(refusal: Option<Refusal>) {
    if let Ok(mut last) = REFUSED.lock() {
        *last = refusal;
    }
}

impl Refusal {
    fn failure(self, now: UnixMs) -> Option<Failure> {
        let ms = self.key_time.since(now);
        (ms > LIMIT_MS).then_some(Failure::KeyAhead { key: self.key, ms })
    }
}
