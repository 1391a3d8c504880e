//! A database cell that may be compressed.

use std::borrow::Cow;
use std::io::Read;

use super::document::{self, Loaded};
use super::file;
use super::records::Damage;
use crate::limits::MAX_RECORD_BYTES;

/// What a cell holds. With damage, that is only as much as could be decompressed.
pub fn unpacked(bytes: &[u8]) -> (Cow<'_, [u8]>, Option<Damage>) {
    if !file::is_compressed(bytes) {
        return (bytes.into(), None);
    }
    let mut text = Vec::new();
    let read =
        zstd::Decoder::with_buffer(bytes).and_then(|it| it.take(MAX_RECORD_BYTES as u64 + 1).read_to_end(&mut text));
    let damage = read.map_or(Some(Damage::Invalid), |size| (size > MAX_RECORD_BYTES).then_some(Damage::TooLarge));
    (text.into(), damage)
}

pub fn document(bytes: &[u8]) -> Loaded {
    match unpacked(bytes) {
        (Cow::Borrowed(plain), _) => document::from_slice(plain),
        (Cow::Owned(text), damage) => {
            let loaded = document::from_bytes(text);
            Loaded { damage: loaded.damage.or(damage.map(|_| Damage::PartlyInvalid)), ..loaded }
        }
    }
}
