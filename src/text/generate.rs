//! New IDs in the text forms.

use std::cell::RefCell;

use idgen_core::Clock;
use idgen_core::text::{self, Alphabet, Ascii, Cuid2, Prefix, TypeId};
use idgen_macros::sql;

use crate::error::Result;
use crate::postgres::{Backend, Local, Text};
use crate::random;
use crate::uuid::uuid_v7;

/// A version 7 UUID as a ULID, rising across all connections.
#[sql(strict, parallel_safe)]
#[inline(always)]
fn ulid_next() -> Result<Ascii<26>> {
    Ok(text::ulid(uuid_v7()?))
}

/// A version 7 UUID as a TypeID, rising across all connections.
#[sql(strict, parallel_safe)]
#[inline(always)]
fn typeid_next(prefix: Prefix) -> Result<TypeId> {
    Ok(text::typeid(uuid_v7()?, &prefix))
}

/// A KSUID: the second and 128 random bits.
#[sql(strict, parallel_safe)]
fn ksuid_next() -> Result<Ascii<27>> {
    Ok(text::ksuid(Backend::Generating.now().ms, random::u128())?)
}

/// A NanoID: random characters of an alphabet.
#[sql(
    strict,
    parallel_safe,
    defaults(
        size = "21",
        alphabet = "'_-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'"
    )
)]
fn nanoid_next(size: i32, alphabet: Text) -> Result<String> {
    /// The last alphabet and its text, since checking one costs more than picking from it.
    type Parsed = (Vec<u8>, Alphabet);
    static LAST: Local<RefCell<Option<Parsed>>> = Local::new(RefCell::new(None));

    let stored = alphabet.stored();
    let mut last = LAST.borrow_mut();
    let (_, alphabet) = match &mut *last {
        Some(known) if known.0 == stored => known,
        last => {
            // Converting would copy text that is then refused for its length.
            let text = if stored.len() > Alphabet::MAX_BYTES { stored } else { alphabet.utf8() };
            let alphabet = Alphabet::new(text)?;
            last.insert((stored.to_vec(), alphabet))
        }
    };
    Ok(text::nanoid(size.into(), alphabet, random::u64)?)
}

/// A CUID2: 24 characters that reveal nothing.
#[sql(strict, parallel_safe)]
fn cuid2_next() -> Ascii<24> {
    /// Made at the first call, so no two backends inherit the same one.
    static SOURCE: Local<RefCell<Option<Cuid2>>> = Local::new(RefCell::new(None));

    let new = || Cuid2::new(&std::process::id().to_string(), random::u64);
    SOURCE.borrow_mut().get_or_insert_with(new).generate(Backend::Generating.now().ms, random::u64)
}
