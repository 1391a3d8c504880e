//! Documents that hold credentials beside a session's own data. They are scanned and archived with those blanked out.

use std::path::Path;

use crate::Context;
use crate::json::{Json, Parser};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::Warning;
use crate::source::file;

#[derive(Debug, Clone, Copy)]
pub struct PrivateValues {
    /// Whether a file is such a document.
    pub are_in: fn(&Path) -> bool,
    pub find: fn(Json) -> Vec<Json>,
}

impl PrivateValues {
    /// The file with `0` and spaces for each private value, so that its size and its lines stay. `None`, after a report,
    /// if it does not parse: nothing then tells where the credentials are.
    pub fn blanked(&self, cx: &Context, path: &Path) -> Option<Vec<u8>> {
        let read = file::if_present(cx, path, file::read_decoded(path, MAX_RECORD_BYTES))?;
        let blanked = read.ok().and_then(|bytes| self.blank(&String::from_utf8_lossy(&bytes)));
        if blanked.is_none() {
            cx.report(Warning::unreadable(path, "not valid JSON, and it may hold credentials"));
        }
        blanked
    }

    fn blank(&self, text: &str) -> Option<Vec<u8>> {
        let (mut bytes, mut parser) = (text.as_bytes().to_vec(), Parser::default());
        let root = parser.parse(text.trim_matches(['\u{feff}', '\0'])).ok()?;
        for value in (self.find)(root).into_iter().filter(|value| value.exists()) {
            let start = value.source().as_ptr().addr().checked_sub(text.as_ptr().addr())?;
            let (first, rest) = bytes.get_mut(start..start + value.source().len())?.split_first_mut()?;
            *first = b'0';
            rest.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        Some(bytes)
    }
}
