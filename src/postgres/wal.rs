//! Where this server is in its WAL, and how its recovery ended.
#![allow(unsafe_code)]

use pgrx::pg_sys;

use super::{in_recovery, internals};

/// The timeline and the position up to which WAL is flushed, or on a standby replayed.
fn end() -> (u32, u64) {
    if !in_recovery() {
        return internals::flushed_wal();
    }
    let mut timeline = 0;
    // SAFETY: passes a place for the timeline.
    let position = unsafe { pg_sys::GetXLogReplayRecPtr(&mut timeline) };
    (timeline, position)
}

pub fn timeline() -> u32 {
    end().0
}

pub fn position() -> u64 {
    end().1
}

/// A position as the server prints it, such as `16/B374D848`.
pub fn parse(text: &str) -> Option<u64> {
    let (high, low) = text.split_once('/')?;
    Some(u64::from_str_radix(high, 16).ok()? << 32 | u64::from_str_radix(low, 16).ok()?)
}

/// The file that tells how a timeline came about, relative to the data directory.
pub fn history_file(timeline: u32) -> String {
    format!("pg_wal/{timeline:08X}.history")
}

pub fn system_identifier() -> u64 {
    // SAFETY: has no precondition in a backend.
    unsafe { pg_sys::GetSystemIdentifier() }
}

/// Whether this server could take one more replication connection.
pub fn has_free_sender() -> bool {
    // SAFETY: shared memory holds that many senders. Each one's pid is read whole without its lock.
    unsafe {
        let senders = (*pg_sys::WalSndCtl).walsnds.as_ptr();
        let pid = |index| (&raw const (*senders.add(index)).pid).read_volatile();
        (0..pg_sys::max_wal_senders as usize).any(|index| pid(index) == 0)
    }
}

/// Whether the server has been promoted since it started.
pub fn was_promoted() -> bool {
    // SAFETY: has no precondition in a backend.
    unsafe { pg_sys::PromoteIsTriggered() }
}

/// Whether the server has begun a new timeline since it started, with no promotion. The recovery
/// of a backup does so when it reaches the end of its archive.
pub fn recovered_without_promotion() -> bool {
    // It stays 0 if the start needed no recovery.
    let mut replayed = 0;
    // SAFETY: passes a place for the timeline.
    unsafe { pg_sys::GetXLogReplayRecPtr(&mut replayed) };
    (1..timeline()).contains(&replayed) && !was_promoted()
}
