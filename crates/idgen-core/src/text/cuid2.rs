//! CUID2: a letter, then a hash of the time, a salt, a count and the process's fingerprint.
//!
//! The `cuid2` crate does not serve. It keeps the hash's first digits, which are not uniform and
//! which the original drops, and it takes neither its clock nor its randomness as an argument.

use num_bigint::BigUint;
use sha3::{Digest, Sha3_512};

use super::Ascii;
use super::dice::Dice;
use crate::UnixMs;

const LENGTH: usize = 24;
const FINGERPRINT: usize = 32;
/// The count starts below this, as in the original.
const FIRST_COUNTS: u64 = 476_782_367;

/// One process's source of CUID2s. Make it after a fork, not before.
pub struct Cuid2 {
    count: u64,
    fingerprint: String,
}

impl Cuid2 {
    /// `process` is whatever tells this process from others, such as its number.
    pub fn new(process: &str, mut random: impl FnMut() -> u64) -> Self {
        let count = random() % FIRST_COUNTS;
        let salt = salt(FINGERPRINT, &mut Dice::new(random));
        Self { count, fingerprint: hash(&[process, &salt])[..FINGERPRINT].into() }
    }

    /// The next ID.
    pub fn generate(&mut self, now: UnixMs, random: impl FnMut() -> u64) -> Ascii<LENGTH> {
        let mut dice = Dice::new(random);
        let letter = b'a' + dice.roll(26) as u8;
        self.count += 1;
        let [time, count] =
            [now.0.unsigned_abs(), self.count].map(|number| BigUint::from(number).to_str_radix(36));
        let hash = hash(&[&time, &salt(LENGTH, &mut dice), &count, &self.fingerprint]);
        Ascii::join([&[letter], &hash.as_bytes()[1..LENGTH]])
    }
}

fn salt(length: usize, dice: &mut Dice<impl FnMut() -> u64>) -> String {
    (0..length).filter_map(|_| char::from_digit(dice.roll(36) as u32, 36)).collect()
}

/// In base 36, without the first digit. About 98 are left.
fn hash(pieces: &[&str]) -> String {
    BigUint::from_bytes_be(&Sha3_512::digest(pieces.concat())).to_str_radix(36).split_off(1)
}

/// Whether `text` has the usual size and alphabet.
pub(super) fn looks_like_cuid2(text: &str) -> bool {
    text.len() == LENGTH
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z'))
}
