//! Bits from `rand`'s cryptographic generator, fetched a kilobyte at a time because reaching it
//! costs more than its output does.
//!
//! It seeds itself from the system at first use, and does not notice a fork. So only backends may
//! call this, never the postmaster.

use std::cell::Cell;

use crate::postgres::Local;

const WORDS: usize = 128;

static POOL: Local<Cell<[u64; WORDS]>> = Local::new(Cell::new([0; WORDS]));
static USED: Local<Cell<usize>> = Local::new(Cell::new(WORDS));

#[inline]
pub fn u64() -> u64 {
    let index = if USED.get() < WORDS { USED.get() } else { refill() };
    USED.set(index + 1);
    POOL.as_array_of_cells()[index].get()
}

#[inline]
pub fn u128() -> u128 {
    u128::from(u64()) << 64 | u128::from(u64())
}

#[cold]
#[inline(never)]
fn refill() -> usize {
    let mut words = [0; WORDS];
    rand::fill(&mut words);
    POOL.set(words);
    0
}
