//! The form in which 0.2.0 stored the owners of node numbers.
//!
//! It is the fingerprint of the last server to claim in 8 bytes, and then the entries. Each is `dc`
//! and `worker` in 4 bytes each, the fingerprint of the last server to generate in 8, and a state
//! in 1. All numbers are little-endian.

use super::{Event, Files, History, Record, Server};
use crate::{Node, UnixMs};

const ENTRY_BYTES: usize = 17;
const STATE: usize = 16;
const SHARED: u8 = 1;
const CLAIMED: u8 = 2;
/// Added to a state once a clone has been refused the number.
const REFUSED: u8 = 0x80;

/// The history of each node number in a list of owners, as `reader` finds it. `last_id` is when the
/// database last generated.
///
/// A fingerprint alone does not tell a move from a clone. So another's is taken for the reader's own
/// files in another place, which lets a server go on that may have been generating. Only files
/// that were made after the last ID cannot have been.
pub fn read(owner_list: &[u8], reader: &Server, last_id: UnixMs) -> Vec<(Node, History)> {
    let Some((claimant, entries)) = owner_list.split_first_chunk() else { return Vec::new() };
    let is_copy = reader.files.born.is_some_and(|micros| micros / 1000 > last_id.0);
    let record = |event, fingerprint: [u8; 8]| {
        let fingerprint = u64::from_le_bytes(fingerprint);
        let other = Server { fingerprint, place: None, ..reader.clone() };
        let server = match is_copy {
            _ if fingerprint == reader.fingerprint => reader.clone(),
            true => Server { files: Files::default(), timeline: 1, ..other },
            false => other,
        };
        Record { event, server }
    };

    let history = |entry: &[u8; ENTRY_BYTES]| {
        let number = |at| i32::from_le_bytes(std::array::from_fn(|index| entry[at + index])).into();
        let state = entry[STATE] & !REFUSED;
        let event = if state == SHARED { Event::Shared } else { Event::Owned };
        let mut records = vec![record(event, std::array::from_fn(|index| entry[8 + index]))];
        if state == CLAIMED {
            records.push(record(Event::Claimed, *claimant));
        }
        if entry[STATE] & REFUSED != 0 {
            records.push(Record { event: Event::Refused, server: reader.clone() });
        }
        (Node { dc: number(0), worker: number(4) }, History(records))
    };
    // The entry (-1, -1) stood for all numbers beyond the first 255, and names none.
    entries.as_chunks().0.iter().map(history).filter(|(node, _)| node.dc >= 0).collect()
}

/// Lets `claimant` claim every number of a list of owners, whose length stays the same.
pub fn claim(owner_list: &mut [u8], claimant: &Server) {
    if let Some((last_claimant, entries)) = owner_list.split_first_chunk_mut() {
        *last_claimant = claimant.fingerprint.to_le_bytes();
        for entry in entries.as_chunks_mut::<ENTRY_BYTES>().0 {
            entry[STATE] = CLAIMED;
        }
    }
}
