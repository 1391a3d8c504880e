//! Files that are one JSON array, read with the repairs that a document gets.

use std::io;
use std::path::Path;

use super::records::Damage;
use super::{document, file};
use crate::Context;
use crate::json::{Document, Json};
use crate::limits::MAX_RECORD_BYTES;

/// What could be read of such a file, which may be nothing.
#[derive(Debug, Default)]
pub struct List {
    /// Only an object is salvaged, so the array is the one member of one.
    holder: Document,
    pub damage: Option<Damage>,
}

impl List {
    pub fn load(path: &Path) -> io::Result<Self> {
        let Ok(bytes) = file::read_decoded(path, MAX_RECORD_BYTES)? else {
            return Ok(Self { damage: Some(Damage::TooLarge), ..Self::default() });
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let start = bytes.iter().position(|byte| *byte != 0).unwrap_or(0);
        let end = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        let text = &bytes[start..end];
        // A brace after a file that was cut short could make its last item look whole.
        let is_cut = text.trim_ascii_start().starts_with(b"[") && !text.trim_ascii_end().ends_with(b"]");
        let closing: &[u8] = if is_cut { b"" } else { b"}" };
        let loaded = document::from_bytes([br#"{"":"#, text, closing].concat());
        let nuls = (text.len() < bytes.len()).then_some(Damage::Nuls);
        Ok(Self { holder: loaded.document, damage: loaded.damage.or(nuls) })
    }

    /// As [`document::settings`].
    pub fn quietly(cx: &Context, path: &Path) -> Self {
        file::if_present(cx, path, Self::load(path)).unwrap_or_default()
    }

    /// The file's value, which need not be an array after all.
    pub fn root(&self) -> Json<'_> {
        self.holder.root().get("")
    }
}
