//! Walking folders by name, in the order of Ruby's `Dir.glob`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::file;
use crate::os;

/// One name in a folder.
#[derive(Debug, Clone)]
pub struct Entry {
    pub name: OsString,
    /// Not a regular file, so possibly a folder or a link to one.
    pub may_be_folder: bool,
}

impl Entry {
    pub fn bytes(&self) -> &[u8] {
        os::bytes(&self.name)
    }
}

/// A walk, and the folders that it could not enter.
#[derive(Debug, Default)]
pub struct Walk {
    pub warnings: Vec<String>,
}

impl Walk {
    /// The names in a folder, sorted by their bytes. A folder that is not there is empty.
    pub fn entries(&mut self, folder: &Path) -> Vec<Entry> {
        let read = || -> io::Result<Vec<Entry>> {
            let entry = |entry: fs::DirEntry| Entry {
                may_be_folder: !entry.file_type().is_ok_and(|kind| kind.is_file()),
                name: entry.file_name(),
            };
            fs::read_dir(folder)?.map(|item| item.map(entry)).collect()
        };
        let mut entries = read().unwrap_or_else(|error| {
            if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                self.warnings.push(file::unreadable(folder, &file::cause(&error)));
            }
            Vec::new()
        });
        entries.sort_unstable_by(|a, b| a.bytes().cmp(b.bytes()));
        entries
    }

    /// The paths under `root` that match `pattern`: names separated by `/`, with at most one `*` in each.
    pub fn glob(&mut self, root: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut paths = vec![root.to_owned()];
        let mut segments = pattern.split('/').peekable();
        while let Some(segment) = segments.next() {
            let last = segments.peek().is_none();
            let mut next = Vec::new();
            for folder in paths {
                if segment.contains('*') {
                    let wanted = |entry: &Entry| (last || entry.may_be_folder) && matches(segment, entry.bytes());
                    next.extend(self.entries(&folder).into_iter().filter(wanted).map(|entry| join(&folder, &entry)));
                } else if !last || self.exists(&folder, segment) {
                    next.push(folder.join(segment));
                }
            }
            paths = next;
        }
        paths
    }

    fn exists(&mut self, folder: &Path, name: &str) -> bool {
        let stat = folder.join(name).symlink_metadata();
        if stat.as_ref().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
            self.warnings.push(file::unreadable(folder, "EACCES"));
        }
        stat.is_ok()
    }
}

/// The path of an entry, in one allocation.
pub fn join(folder: &Path, entry: &Entry) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + entry.name.len() + 1);
    path.push(folder);
    path.push(&entry.name);
    path
}

/// [`Walk::glob`] for side files, whose absence needs no warning.
pub fn glob(root: &Path, pattern: &str) -> Vec<PathBuf> {
    Walk::default().glob(root, pattern)
}

/// Whether `name` fits a pattern with one `*`, which as in a shell does not match a leading dot.
pub fn matches(pattern: &str, name: &[u8]) -> bool {
    let (prefix, suffix) = pattern.split_once('*').unwrap_or((pattern, ""));
    !name.starts_with(b".")
        && name.strip_prefix(prefix.as_bytes()).is_some_and(|rest| rest.ends_with(suffix.as_bytes()))
}

/// Visits the regular files at any depth under `folder`. A link to a file counts; a link to a folder is not entered.
pub fn each_file(folder: &Path, mut visit: impl FnMut(PathBuf, u64)) {
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => pending.push(entry.path()),
                Ok(kind) => {
                    let stat = if kind.is_symlink() { entry.path().metadata() } else { entry.metadata() };
                    stat.into_iter().filter(fs::Metadata::is_file).for_each(|stat| visit(entry.path(), stat.len()));
                }
                Err(_) => {}
            }
        }
    }
}

/// The regular files at any depth under `folder`, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    each_file(folder, |path, _| found.push(path));
    found.sort_unstable();
    found
}

/// The size of a file, or of all the files under a folder.
pub fn size(path: &Path) -> u64 {
    let mut total = 0;
    match path.metadata() {
        Ok(stat) if stat.is_dir() => each_file(path, |_, size| total += size),
        Ok(stat) => total = stat.len(),
        Err(_) => {}
    }
    total
}

/// A path's last name, as bytes.
pub fn name(path: &Path) -> &[u8] {
    path.file_name().map_or(&[], os::bytes)
}

/// A path's last name without its last extension, as bytes.
pub fn stem(path: &Path) -> &[u8] {
    path.file_stem().map_or(&[], os::bytes)
}

pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    os::bytes(path).ends_with(suffix.as_bytes())
}

/// A path's last name, as text.
pub fn name_text(path: &Path) -> String {
    String::from_utf8_lossy(name(path)).into_owned()
}
