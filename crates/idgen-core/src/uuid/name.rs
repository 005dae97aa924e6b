//! Versions 3, 5 and 8 (sections 5.3 and 5.5, appendix B.2): a hash of a namespace and a name.

use sha1::digest::FixedOutputReset;

use super::{Uuid, stamp};
use crate::Error;

/// The namespace that `text` stands for: `dns`, `url`, `oid` or `x500`, with or without `ns:`,
/// or a UUID. Letter case and spaces around it make no difference.
#[inline]
pub fn namespace(text: &str) -> Result<Uuid, Error> {
    const KNOWN: [(&str, Uuid); 4] = [
        ("dns", Uuid::NAMESPACE_DNS),
        ("url", Uuid::NAMESPACE_URL),
        ("oid", Uuid::NAMESPACE_OID),
        ("x500", Uuid::NAMESPACE_X500),
    ];
    let name = strip(text.trim(), "ns:");
    match KNOWN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((_, id)) => Ok(*id),
        None => {
            Uuid::try_parse(strip(name, "urn:uuid:")).map_err(|_| Error::Namespace(text.into()))
        }
    }
}

#[inline]
fn strip<'t>(text: &'t str, prefix: &str) -> &'t str {
    match text.split_at_checked(prefix.len()) {
        Some((head, rest)) if head.eq_ignore_ascii_case(prefix) => rest.trim_start(),
        _ => text,
    }
}

#[inline(never)]
fn hash<D: Default + FixedOutputReset>(namespace: Uuid, name: &[u8], version: u8) -> Uuid {
    // In place: the methods that take the hasher by value copy it, and stall on its fresh bytes.
    let mut hasher = D::default();
    hasher.update(namespace.as_bytes());
    hasher.update(name);
    let digest = hasher.finalize_fixed_reset();
    stamp(u128::from_be_bytes(std::array::from_fn(|index| digest[index])), version)
}

/// The first state of SHA-1 (RFC 3174, section 6.1). MD5's is its first four words.
const INITIAL: [u32; 5] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];

/// The whole padded message, for a name of up to 39 bytes. Such names are common, and this spares
/// them a hasher's buffering.
#[inline(always)]
fn one_block(namespace: Uuid, name: &[u8], length: fn(u64) -> [u8; 8]) -> Option<[u8; 64]> {
    let end = Some(16 + name.len()).filter(|end| *end < 56)?;
    let mut block = [0; 64];
    block[..16].copy_from_slice(namespace.as_bytes());
    block[16..end].copy_from_slice(name);
    block[end] = 0x80;
    block[56..].copy_from_slice(&length(end as u64 * 8));
    Some(block)
}

#[inline]
fn join(words: &[u32]) -> u128 {
    words[..4].iter().fold(0, |bits, word| bits << 32 | u128::from(*word))
}

/// Version 3, from MD5.
///
/// ```
/// use idgen_core::uuid::{namespace, v3};
///
/// let id = v3(namespace("dns")?, b"www.example.com");
/// assert_eq!(id.to_string(), "5df41881-3aed-3515-88a7-2f4a814cf09e");
/// # Ok::<(), idgen_core::Error>(())
/// ```
pub fn v3(namespace: Uuid, name: &[u8]) -> Uuid {
    let Some(block) = one_block(namespace, name, u64::to_le_bytes) else {
        return hash::<md5::Md5>(namespace, name, 3);
    };
    let mut words = [INITIAL[0], INITIAL[1], INITIAL[2], INITIAL[3]];
    md5::block_api::compress(&mut words, &[block]);
    stamp(join(&words.map(u32::swap_bytes)), 3)
}

/// Version 5, from SHA-1.
pub fn v5(namespace: Uuid, name: &[u8]) -> Uuid {
    let Some(block) = one_block(namespace, name, u64::to_be_bytes) else {
        return hash::<sha1::Sha1>(namespace, name, 5);
    };
    let mut words = INITIAL;
    sha1::block_api::compress(&mut words, &[block]);
    stamp(join(&words), 5)
}

/// Version 8, from SHA-256.
pub fn v8(namespace: Uuid, name: &[u8]) -> Uuid {
    hash::<sha2::Sha256>(namespace, name, 8)
}
