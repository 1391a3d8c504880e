//! What a folder holds.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use super::file;
use crate::runtime::fork;
use crate::{Context, os};

const FOLDERS_PER_THREAD: usize = 8;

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

    /// Its path, in one allocation.
    pub fn path_in(&self, folder: &Path) -> PathBuf {
        let mut path = PathBuf::with_capacity(folder.as_os_str().len() + self.name.len() + 1);
        path.push(folder);
        path.push(&self.name);
        path
    }
}

/// The names in a folder, sorted by their bytes as Ruby's `Dir.glob` sorts them.
pub fn entries(cx: &Context, folder: &Path) -> Vec<Entry> {
    fork::pause_point();
    let entry = |entry: fs::DirEntry| Entry {
        may_be_folder: !entry.file_type().is_ok_and(|kind| kind.is_file()),
        name: entry.file_name(),
    };
    let read = || -> io::Result<Vec<Entry>> { fs::read_dir(folder)?.map(|item| item.map(entry)).collect() };
    let mut entries = file::if_present(cx, folder, read()).unwrap_or_default();
    entries.sort_unstable_by(|a, b| a.bytes().cmp(b.bytes()));
    entries
}

/// [`entries`] for many folders, on all cores.
pub fn entries_of_each(cx: &Context, folders: &[PathBuf]) -> Vec<Vec<Entry>> {
    // A caller cannot tell a part from the whole, so work that has been stopped is still finished.
    let on_this_thread = |_| folders.iter().map(|folder| entries(cx, folder)).collect();
    cx.map(folders, FOLDERS_PER_THREAD, |cx, folder| Ok(entries(cx, folder))).unwrap_or_else(on_this_thread)
}

/// All that is at any depth under `folder`. A link to a folder is not entered.
pub fn walk<'a>(cx: &'a Context, folder: &'a Path) -> impl Iterator<Item = DirEntry> + 'a {
    let report = move |error: walkdir::Error| {
        let place = error.path().unwrap_or(folder).to_owned();
        file::if_present(cx, &place, Err(error.into_io_error()?))
    };
    WalkDir::new(folder).min_depth(1).into_iter().filter_map(move |found| {
        fork::pause_point();
        found.map_or_else(report, Some)
    })
}

/// The regular files at any depth under `folder`, with their sizes. A link to a file counts.
pub fn files_with_sizes<'a>(cx: &'a Context, folder: &'a Path) -> impl Iterator<Item = (PathBuf, u64)> + 'a {
    walk(cx, folder).filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| {
        let size = file::stat(cx, entry.path()).filter(fs::Metadata::is_file)?.len();
        Some((entry.into_path(), size))
    })
}

/// The regular files at any depth under `folder`, sorted.
pub fn files(cx: &Context, folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = files_with_sizes(cx, folder).map(|(path, _)| path).collect();
    found.sort_unstable();
    found
}

/// The size of a file, or of all the files under a folder.
pub fn size(cx: &Context, path: &Path) -> u64 {
    match file::stat(cx, path) {
        Some(stat) if stat.is_dir() => files_with_sizes(cx, path).map(|(_, size)| size).sum(),
        stat => stat.map_or(0, |stat| stat.len()),
    }
}
