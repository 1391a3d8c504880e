//! Reading a whole JSON document, from a file or a database cell, with the same repairs that lines get.

use std::io;
use std::path::Path;

use super::records::Damage;
use super::{file, salvage};
use crate::Context;
use crate::json::{Document, Fault};
use crate::limits::MAX_RECORD_BYTES;

/// What could be read of a document, which may be nothing.
#[derive(Debug, Default)]
pub struct Loaded {
    pub document: Document,
    pub damage: Option<Damage>,
    /// In bytes, as far as it was read.
    pub size: u64,
}

impl Loaded {
    fn too_large(size: u64) -> Self {
        Self { damage: Some(Damage::TooLarge), size, ..Self::default() }
    }
}

pub fn load(path: &Path) -> io::Result<Loaded> {
    Ok(file::read_decoded(path, MAX_RECORD_BYTES)?.map_or_else(Loaded::too_large, from_bytes))
}

/// A file of settings, or a log whose damage its reading reports. If it is missing or damaged, its fields are absent.
pub fn settings(cx: &Context, path: &Path) -> Document {
    file::if_present(cx, path, load(path)).unwrap_or_default().document
}

/// [`settings`] of VS Code and its kin, which allow a comma after the last item of any list or object.
pub fn editor_settings(cx: &Context, path: &Path) -> Document {
    let read = file::read_decoded(path, MAX_RECORD_BYTES).map(Result::unwrap_or_default);
    let mut bytes = file::if_present(cx, path, read).unwrap_or_default();
    // What cannot be stripped is damage, before which the parser keeps all it can.
    json_strip_comments::strip_slice(&mut bytes).ok();
    from_bytes(bytes).document
}

/// A file beside a log that holds part of the session. It need not exist, but damage to it is reported.
pub fn side_file(cx: &Context, path: &Path) -> Document {
    let loaded = file::if_present(cx, path, load(path)).unwrap_or_default();
    loaded.damage.into_iter().for_each(|damage| cx.report(damage.warning(&path.display().to_string())));
    loaded.document
}

/// Copies only what is within the limit.
pub fn from_slice(bytes: &[u8]) -> Loaded {
    let size = bytes.len() as u64;
    if bytes.len() > MAX_RECORD_BYTES {
        return Loaded::too_large(size);
    }
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => parse(text.to_owned(), size, None),
        Err(_) => from_bytes(bytes.to_vec()),
    }
}

pub fn from_bytes(bytes: Vec<u8>) -> Loaded {
    let size = bytes.len() as u64;
    if bytes.len() > MAX_RECORD_BYTES {
        return Loaded::too_large(size);
    }
    match String::from_utf8(bytes) {
        Ok(text) => parse(text, size, None),
        Err(error) => parse(String::from_utf8_lossy(error.as_bytes()).into_owned(), size, Some(Damage::BadUtf8)),
    }
}

/// `repair` is what has been mended in `text` so far.
fn parse(mut text: String, size: u64, mut repair: Option<Damage>) -> Loaded {
    if text.starts_with(['\u{feff}', '\0']) || text.ends_with('\0') {
        repair = repair.or(text.contains('\0').then_some(Damage::Nuls));
        text = text.trim_matches(['\u{feff}', '\0']).to_owned();
    }
    let (document, fault) = Document::parse_or(text, salvage::document);
    let damage = match fault {
        Some(Fault::TooDeep) => Some(Damage::TooDeep),
        Some(Fault::TooManyValues) => Some(Damage::TooManyValues),
        Some(_) if document.root().exists() => Some(Damage::PartlyInvalid),
        Some(_) => Some(Damage::Invalid),
        None if !document.root().is_object() => Some(Damage::NotAnObject),
        None => repair,
    };
    Loaded { document, damage, size }
}
