//! Public forms of keys, under a key that the caller gives or that the database stores.

mod stored_keys;

use std::cell::RefCell;

use idgen_core::mask::{Key, Recent};
use idgen_core::text::TypeId;
use idgen_core::uuid::Uuid;
use idgen_macros::sql;

pub use self::stored_keys::register;
use crate::error::Result;
use crate::postgres::{Local, Text};

static RECENT: Local<RefCell<Recent>> = Local::new(RefCell::new(Recent::new()));

/// The public form of an ID, under the given key.
#[sql(immutable, strict, parallel_safe)]
#[inline(always)]
fn id_mask(id: i64, prefix: Text, key: &[u8]) -> Result<TypeId> {
    Ok(RECENT.borrow_mut().mask(id, prefix.stored(), Key::new(key)?)?)
}

/// The ID behind a public form; NULL for any text that this key and prefix did not make.
#[sql(immutable, strict, parallel_safe)]
#[inline(always)]
fn id_unmask(masked: Text, prefix: Text, key: &[u8]) -> Result<Option<i64>> {
    Ok(RECENT.borrow_mut().unmask(masked.stored(), prefix.stored(), Key::new(key)?)?)
}

/// The public form of an ID, under the newest stored key.
#[sql(name = "id_mask", stable, strict, parallel_safe)]
#[inline(always)]
fn id_mask_stored(id: i64, prefix: Text) -> Result<TypeId> {
    let newest_first = stored_keys::visible()?;
    Ok(newest_first[0].mask(id, RECENT.borrow_mut().label(prefix.stored())?))
}

/// The ID behind a public form; NULL for any text that no stored key made with this prefix.
#[sql(name = "id_unmask", stable, strict, parallel_safe)]
#[inline(always)]
fn id_unmask_stored(masked: Text, prefix: Text) -> Result<Option<i64>> {
    let (ciphers, mut recent) = (stored_keys::visible()?, RECENT.borrow_mut());
    let label = recent.label(prefix.stored())?;
    let unmask = |block| ciphers.iter().find_map(|cipher| cipher.unmask(block, label));
    Ok(label.block_of(masked.stored()).and_then(unmask))
}

/// A version 7 UUID as a version 4 that hides its time, as uuidv47 makes it.
#[sql(immutable, strict, parallel_safe)]
fn uuid_mask(id: Uuid, key: &[u8]) -> Result<Uuid> {
    Ok(Key::new(key)?.mask_uuid(id)?)
}

/// The version 7 UUID behind a version 4 that `uuid_mask` made.
#[sql(immutable, strict, parallel_safe)]
fn uuid_unmask(id: Uuid, key: &[u8]) -> Result<Uuid> {
    Ok(Key::new(key)?.unmask_uuid(id)?)
}
