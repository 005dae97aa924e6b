//! NanoID: random characters of an alphabet.

use std::collections::HashSet;

use super::dice::{Dice, MAX_SIDES};
use crate::{Error, Excerpt};

/// The characters that a NanoID is made of. A character is a Unicode code point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet(Vec<char>);

impl Alphabet {
    /// The 64 characters of the usual NanoID.
    pub const URL_SAFE: &str = "_-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    /// The most characters that an alphabet may have.
    pub const MAX: usize = MAX_SIDES;
    /// Text with more bytes than this has too many characters, in any encoding.
    pub const MAX_BYTES: usize = 4 * Self::MAX;

    /// Takes UTF-8 text in which no character repeats, since that one would be picked more often.
    pub fn new(text: &[u8]) -> Result<Self, Error> {
        Self::checked(text).map_err(|reason| Error::Alphabet { text: text.into(), reason })
    }

    fn checked(text: &[u8]) -> Result<Self, String> {
        if text.len() > Self::MAX_BYTES {
            return Err("it is too long".into());
        }
        let text = str::from_utf8(text).or(Err("it is not UTF-8"))?;
        match text.chars().count() {
            0 => return Err("it is empty".into()),
            1..=Self::MAX => {}
            _ => return Err("it is too long".into()),
        }
        let mut seen = HashSet::new();
        match text.chars().find(|&character| !seen.insert(character)) {
            Some(again) => Err(format!("it repeats {}", Excerpt::from(&*again.to_string()))),
            None => Ok(Self(text.chars().collect())),
        }
    }
}

/// The most characters that a NanoID may have.
pub const MAX_NANOID: i64 = 1024;

/// `size` characters, each picked with the same chance from all of `alphabet`.
///
/// ```
/// use idgen_core::text::{Alphabet, nanoid};
///
/// # let random = || 0x0000_ffff_ffff_0000;
/// assert_eq!(nanoid(4, &Alphabet::new("αβ".as_bytes())?, random)?, "αββα");
/// # Ok::<(), idgen_core::Error>(())
/// ```
pub fn nanoid(
    size: i64,
    alphabet: &Alphabet,
    random: impl FnMut() -> u64,
) -> Result<String, Error> {
    if !(1..=MAX_NANOID).contains(&size) {
        return Err(Error::NanoidSize(size));
    }
    let (Alphabet(characters), mut dice) = (alphabet, Dice::new(random));
    Ok((0..size).map(|_| characters[dice.roll(characters.len())]).collect())
}

/// Whether `text` has the usual size and alphabet.
pub(super) fn looks_like_nanoid(text: &str) -> bool {
    text.len() == 21 && text.chars().all(|character| Alphabet::URL_SAFE.contains(character))
}
