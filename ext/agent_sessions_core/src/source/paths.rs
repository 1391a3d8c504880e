//! The parts of a path's name.

use std::path::Path;

use crate::os;

/// A path's last name, as bytes.
pub fn name(path: &Path) -> &[u8] {
    path.file_name().map_or(&[], os::bytes)
}

/// A path's last name, as text.
pub fn name_text(path: &Path) -> String {
    String::from_utf8_lossy(name(path)).into_owned()
}

/// A path's last name without its last extension, as bytes.
pub fn stem(path: &Path) -> &[u8] {
    path.file_stem().map_or(&[], os::bytes)
}

pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    os::bytes(path).ends_with(suffix.as_bytes())
}
