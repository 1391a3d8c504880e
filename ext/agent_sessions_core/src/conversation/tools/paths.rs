//! Paths from a log. Their form decides which system's rules hold, and the disk is never asked.

use typed_path::Utf8TypedPath;

/// `path` from `folder`, without `.` and `..`. One that cannot be made absolute stays as it is.
pub fn resolve(folder: Option<&str>, path: &str) -> String {
    // Nearly every path is in order as it is.
    if path.starts_with('/') && !path.as_bytes().windows(2).any(|pair| matches!(pair, b"/." | b"//")) {
        return path.to_owned();
    }
    let own = Utf8TypedPath::derive(path);
    match folder.map(Utf8TypedPath::derive) {
        _ if own.has_root() => own.normalize().as_str().to_owned(),
        Some(folder) if path.starts_with('~') || !folder.has_root() => path.to_owned(),
        Some(folder) => folder.join(path).normalize().as_str().to_owned(),
        None => path.to_owned(),
    }
}

/// Whether `path` is `root` or below it. Windows takes either slash, in any case.
pub fn is_within(path: &str, root: &str) -> bool {
    if !Utf8TypedPath::derive(path).is_windows() {
        return Utf8TypedPath::unix(path).starts_with(root);
    }
    Utf8TypedPath::windows(&path.to_lowercase()).starts_with(root.to_lowercase())
}
