//! When the written trigger is to compare a new key with its table's counter.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{LazyLock, RwLock};

use crate::server::{self, Session};

/// Any user can add to the record, so it starts over at this size.
const MOST_TRIGGERS: usize = 1 << 20;

/// The second of each trigger's last check.
static CHECKED: LazyLock<RwLock<HashMap<u64, i64>>> = LazyLock::new(RwLock::default);

/// A hash of a trigger's database and name.
#[derive(Clone, Copy)]
pub struct Trigger(u64);

impl Trigger {
    pub fn new(database: &[u8], name: &[u8]) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(HASHER.hash_one((database, name)))
    }

    /// A check is due once a second, and until one has passed.
    pub fn is_due(self) -> bool {
        let session = Session::current();
        // A replica's thread stores the key that its source has accepted.
        if session.is_some_and(Session::is_replica) {
            return false;
        }
        // Only the first check is worth starting a transaction's snapshot early. The keys that this
        // server has generated since are behind its own mark.
        let last = CHECKED.read().ok().and_then(|checked| checked.get(&self.0).copied());
        last.is_none_or(|last| {
            last != second() && !session.is_some_and(Session::catalog_starts_snapshot)
        })
    }

    pub fn record_check(self) {
        if let Ok(mut checked) = CHECKED.write() {
            if checked.len() >= MOST_TRIGGERS || checked.try_reserve(1).is_err() {
                checked.clear();
            } else {
                checked.insert(self.0, second());
            }
        }
    }
}

/// Makes every check due, since one has failed or the generator has gone back.
pub fn forget() {
    if let Ok(mut checked) = CHECKED.write() {
        checked.clear();
    }
}

fn second() -> i64 {
    server::now().ms.0 / 1000
}
