//! Public forms of keys, under a key that the caller gives.

use std::cell::RefCell;

use idgen_core::mask::{Key, Recent};
use idgen_core::text::TypeId;
use idgen_core::uuid::Uuid;
use idgen_macros::udf;

use crate::arguments::Signed;
use crate::error::Result;

thread_local! {
    static RECENT: RefCell<Recent> = const { RefCell::new(Recent::new()) };
}

#[udf(text = 90)]
fn idgen_id_mask(id: Signed, prefix: &[u8], key: Key) -> Result<TypeId> {
    Ok(RECENT.with_borrow_mut(|recent| recent.mask(id.0, prefix, key))?)
}

#[udf]
fn idgen_id_unmask(masked: &[u8], prefix: &[u8], key: Key) -> Result<Option<i64>> {
    Ok(RECENT.with_borrow_mut(|recent| recent.unmask(masked, prefix, key))?)
}

#[udf(text = 36)]
fn idgen_uuid_mask(id: Uuid, key: Key) -> Result<Uuid> {
    Ok(key.mask_uuid(id)?)
}

#[udf(text = 36)]
fn idgen_uuid_unmask(id: Uuid, key: Key) -> Result<Uuid> {
    Ok(key.unmask_uuid(id)?)
}
