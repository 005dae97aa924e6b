//! Public forms of keys. Anyone who lacks the secret can tell only a form's prefix, and that two
//! equal forms are of one row. Users hold these forms, so how they are made is frozen.
//!
//! ```
//! use idgen_core::mask::{Cipher, Key, Label};
//!
//! let key = Key::new(&std::array::from_fn::<u8, 16, _>(|index| index as u8))?;
//! let (cipher, orders) = (Cipher::new(key), Label::new(b"ord")?);
//! let public = cipher.mask(1, &orders);
//! assert_eq!(&*public, "ord_7y5ph8w3b116sx58rc6m65qc43");
//!
//! let block = orders.block_of(public.as_bytes()).expect("it has the form");
//! assert_eq!(cipher.unmask(block, &orders), Some(1));
//! # Ok::<(), idgen_core::Error>(())
//! ```

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use sha2::{Digest, Sha256};
use siphasher::sip::SipHasher24;

use crate::Error;
use crate::text::{Prefix, TypeId, read_typeid_of, typeid};
use crate::uuid::{Uuid, stamp, version};

/// A secret of 16 bytes. It cannot be printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key([u8; 16]);

impl Key {
    /// Refuses another length, without quoting the bytes.
    #[inline]
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        bytes.try_into().map(Self).map_err(|_| Error::KeyLength(bytes.len()))
    }

    /// A version 7 UUID as a version 4, as uuidv47 makes it.
    #[inline]
    pub fn mask_uuid(self, id: Uuid) -> Result<Uuid, Error> {
        self.flip_time(id, 7, 4)
    }

    /// The reverse of [`Self::mask_uuid`]. Every version 4 gives some version 7.
    #[inline]
    pub fn unmask_uuid(self, id: Uuid) -> Result<Uuid, Error> {
        self.flip_time(id, 4, 7)
    }

    /// XORs the 48 bits of time with a keyed hash of the other 74, which stay as they are.
    #[inline]
    fn flip_time(self, id: Uuid, from: u8, to: u8) -> Result<Uuid, Error> {
        if version(id) != Some(from) {
            return Err(Error::Version { id, expected: from });
        }
        let [_, _, _, _, _, _, mut rest @ ..] = id.into_bytes();
        // The version and variant bits are left out.
        rest[0] &= 0x0f;
        rest[2] &= 0x3f;
        let hash = SipHasher24::new_with_key(&self.0).hash(&rest);
        Ok(stamp(id.as_u128() ^ u128::from(hash) << 80, to))
    }
}

/// A prefix, with the 8 bytes that tie a masked ID to it.
#[derive(Clone, Copy)]
pub struct Label {
    prefix: Prefix,
    check: u64,
}

impl Label {
    /// Takes what a TypeID takes as its prefix.
    pub fn new(prefix: &[u8]) -> Result<Self, Error> {
        let prefix = Prefix::new(prefix)?;
        let digest = Sha256::digest(prefix.as_bytes());
        Ok(Self { prefix, check: u64::from_be_bytes(std::array::from_fn(|index| digest[index])) })
    }

    /// The text that this was made from.
    #[inline]
    pub fn prefix(&self) -> &[u8] {
        self.prefix.as_bytes()
    }

    /// The 128 bits of a masked ID, if the text has that form and this prefix.
    #[inline]
    pub fn block_of(&self, masked: &[u8]) -> Option<Uuid> {
        read_typeid_of(masked, &self.prefix).ok()
    }
}

/// A key that is ready to mask IDs. Making one costs as much as several IDs do.
pub struct Cipher {
    key: Key,
    aes: Aes128,
}

impl Cipher {
    /// Expands the key.
    pub fn new(key: Key) -> Self {
        Self { key, aes: Aes128::new(&key.0.into()) }
    }

    /// The key that this was made from.
    #[inline]
    pub fn key(&self) -> Key {
        self.key
    }

    /// One AES-128 block of the ID and the label's check, both big-endian, as a TypeID.
    #[inline]
    pub fn mask(&self, id: i64, label: &Label) -> TypeId {
        let mut block = Uuid::from_u64_pair(id as u64, label.check).into_bytes().into();
        self.aes.encrypt_block(&mut block);
        typeid(Uuid::from_bytes(block.into()), &label.prefix)
    }

    /// The ID in a block, if this key and label made it. A guess passes once in 2^64 tries.
    #[inline]
    pub fn unmask(&self, block: Uuid, label: &Label) -> Option<i64> {
        let mut block = block.into_bytes().into();
        self.aes.decrypt_block(&mut block);
        let (id, check) = Uuid::from_bytes(block.into()).as_u64_pair();
        (check == label.check).then_some(id as i64)
    }
}

/// Remembers the last key and prefix, so that a statement prepares them once and not for each row.
#[derive(Default)]
pub struct Recent {
    cipher: Option<Cipher>,
    label: Option<Label>,
}

impl Recent {
    /// One that remembers nothing yet.
    pub const fn new() -> Self {
        Self { cipher: None, label: None }
    }

    /// The label of a prefix.
    #[inline]
    pub fn label(&mut self, prefix: &[u8]) -> Result<&Label, Error> {
        label_in(&mut self.label, prefix)
    }

    /// [`Cipher::mask`] with a given key and prefix.
    #[inline]
    pub fn mask(&mut self, id: i64, prefix: &[u8], key: Key) -> Result<TypeId, Error> {
        let label = label_in(&mut self.label, prefix)?;
        Ok(cipher_in(&mut self.cipher, key).mask(id, label))
    }

    /// The ID in a text, if this key and prefix made it.
    #[inline]
    pub fn unmask(&mut self, masked: &[u8], prefix: &[u8], key: Key) -> Result<Option<i64>, Error> {
        let label = label_in(&mut self.label, prefix)?;
        let cipher = cipher_in(&mut self.cipher, key);
        Ok(label.block_of(masked).and_then(|block| cipher.unmask(block, label)))
    }
}

#[inline]
fn label_in<'s>(slot: &'s mut Option<Label>, prefix: &[u8]) -> Result<&'s Label, Error> {
    match slot {
        Some(label) if label.prefix() == prefix => {}
        _ => *slot = Some(Label::new(prefix)?),
    }
    Ok(slot.as_ref().expect("it was just filled"))
}

#[inline]
fn cipher_in(slot: &mut Option<Cipher>, key: Key) -> &Cipher {
    if slot.as_ref().is_some_and(|cipher| cipher.key() != key) {
        *slot = None;
    }
    slot.get_or_insert_with(|| Cipher::new(key))
}
