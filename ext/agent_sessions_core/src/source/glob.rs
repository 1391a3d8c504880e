//! Finding paths by a pattern in the dialect of Ruby's `Dir.glob`, without `**`.
//!
//! Only the folders that the pattern leads to are opened. A pattern is always a constant, so that no id from a log can
//! become part of one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use globset::{GlobBuilder, GlobMatcher};

use super::file;
use super::folder::{self, Entry};
use crate::Context;
use crate::runtime::lock;

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

static MATCHERS: Mutex<BTreeMap<String, Arc<GlobMatcher>>> = Mutex::new(BTreeMap::new());

/// The paths under `root` that match, sorted within each alternative of the pattern.
pub fn find(cx: &Context, root: &Path, pattern: &'static str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    each(cx, root, pattern, |path, _| found.push(path));
    found
}

/// Visits each match, with the other names in its folder if they had to be read.
pub fn each(cx: &Context, root: &Path, pattern: &'static str, mut visit: impl FnMut(PathBuf, &[Entry])) {
    for route in routes(pattern) {
        let (way, last) = route.rsplit_once('/').unwrap_or(("", &route));
        let folders = follow(cx, root, way);
        if !last.contains(SPECIAL) {
            folders.iter().filter(|folder| holds(cx, folder, last)).for_each(|folder| visit(folder.join(last), &[]));
            continue;
        }
        for (folder, entries) in folders.iter().zip(folder::entries_of_each(cx, &folders)) {
            for entry in matching(&entries, last) {
                let path = entry.path_in(folder);
                if !(entry.may_be_folder && leads_nowhere(&path)) {
                    visit(path, &entries);
                }
            }
        }
    }
}

/// The folders in which the pattern looks for its matches.
pub fn folders(cx: &Context, root: &Path, pattern: &'static str) -> Vec<PathBuf> {
    routes(pattern)
        .iter()
        .flat_map(|route| follow(cx, root, route.rsplit_once('/').map_or("", |(way, _)| way)))
        .collect()
}

fn follow(cx: &Context, root: &Path, way: &str) -> Vec<PathBuf> {
    let mut folders = vec![root.to_owned()];
    for name in way.split_terminator('/') {
        let inside = |folder: PathBuf| {
            if !name.contains(SPECIAL) {
                return vec![folder.join(name)];
            }
            let entries = folder::entries(cx, &folder);
            matching(&entries, name).filter(|entry| entry.may_be_folder).map(|entry| entry.path_in(&folder)).collect()
        };
        folders = folders.into_iter().flat_map(inside).collect();
    }
    folders
}

/// A dead link must not stand in for a session's other files, or for its row in a database.
fn leads_nowhere(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

fn holds(cx: &Context, folder: &Path, name: &str) -> bool {
    let path = folder.join(name);
    let stat = path.metadata();
    let is_closed = stat.as_ref().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    file::if_present(cx, if is_closed { folder } else { &path }, stat).is_some()
}

/// As in a shell, a wildcard does not match a leading dot.
fn matching<'a>(entries: &'a [Entry], name: &str) -> impl Iterator<Item = &'a Entry> {
    let matcher = (name != "*" && !entries.is_empty()).then(|| matcher(name));
    let visible = entries.iter().filter(|entry| !entry.bytes().starts_with(b"."));
    visible.filter(move |entry| matcher.as_ref().is_none_or(|matcher| matcher.is_match(&entry.name)))
}

fn matcher(name: &str) -> Arc<GlobMatcher> {
    let mut known = lock(&MATCHERS);
    if let Some(matcher) = known.get(name) {
        return matcher.clone();
    }
    let glob = GlobBuilder::new(name).empty_alternates(true).build().expect("a valid pattern");
    known.entry(name.to_owned()).or_insert(Arc::new(glob.compile_matcher())).clone()
}

/// The pattern once for each alternative of a `{…,…}` that spans folders. Braces within one name are left alone.
fn routes(pattern: &str) -> Vec<String> {
    let (mut depth, mut cuts) = (0, Vec::new());
    for (at, mark) in pattern.match_indices(['{', ',', '}']) {
        depth += usize::from(mark == "{");
        if depth == 1 {
            cuts.push(at);
        }
        depth -= usize::from(mark == "}");
        if depth > 0 {
            continue;
        }
        let cuts = std::mem::take(&mut cuts);
        if let Some(open) = cuts.first().copied().filter(|open| pattern[*open..at].contains('/')) {
            let with = |pair: &[usize]| [&pattern[..open], &pattern[pair[0] + 1..pair[1]], &pattern[at + 1..]].concat();
            return cuts.windows(2).flat_map(|pair| routes(&with(pair))).collect();
        }
    }
    vec![pattern.to_owned()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_braces_that_span_folders_make_routes() {
        assert_eq!(routes("*/{,old/}a.json{,l}"), ["*/a.json{,l}", "*/old/a.json{,l}"]);
        assert_eq!(routes("{a/b{,.zst},c}/{d/,}e"), ["a/b{,.zst}/d/e", "a/b{,.zst}/e", "c/d/e", "c/e"]);
    }

    #[test]
    fn finds_in_order_and_leaves_hidden_names_out() {
        let root = tempfile::tempdir().unwrap();
        for name in ["p/b.json", "p/a.jsonl", "p/.c.json", "p/d.txt", ".q/e.json", "f.json"].map(Path::new) {
            std::fs::create_dir_all(root.path().join(name.parent().unwrap())).unwrap();
            std::fs::write(root.path().join(name), "").unwrap();
        }
        let found = find(&Context::default(), root.path(), "{*/,}*.json{,l}");
        assert_eq!(found, ["p/a.jsonl", "p/b.json", "f.json"].map(|name| root.path().join(name)));
    }
}
