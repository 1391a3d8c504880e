//! Reading an agent's own settings.

use std::path::Path;

use crate::Context;
use crate::limits::MAX_RECORD_BYTES;
use crate::source::file;

/// A file of TOML settings. If it is missing or damaged, the table is empty.
pub fn load_toml(cx: &Context, path: &Path) -> toml::Table {
    let bytes = file::if_present(cx, path, file::read_decoded(path, MAX_RECORD_BYTES)).and_then(Result::ok);
    bytes.and_then(|bytes| toml::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Whether a setting names one folder. A relative path names a folder in each project, and we do not know the projects.
pub fn is_fixed_folder(path: &str) -> bool {
    path.starts_with('~') || Path::new(path).is_absolute()
}
