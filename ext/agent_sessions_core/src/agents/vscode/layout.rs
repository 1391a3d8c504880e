//! Where sessions are: in each edition's `User` folder, and there with each window.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::IndexMap;

use super::database;
use crate::agents::names;
use crate::model::{Format, Session};
use crate::source::{document, file, paths};
use crate::store::{Env, Home, LayerSpec, Place, Store};
use crate::{Context, Error};

const EDITIONS: [&str; 3] = ["Code/User", "Code - Insiders/User", "VSCodium/User"];
pub const PLACES: [Place; 3] =
    [Place::application(EDITIONS[0]), Place::application(EDITIONS[1]), Place::application(EDITIONS[2])];

const FILES: &str = "*.{jsonl,json}";
pub const LAYERS: [LayerSpec; 3] = [
    LayerSpec::sessions("workspaces", "workspaceStorage", "*/chatSessions/*.{jsonl,json}", Format::Jsonl),
    LayerSpec::sessions("empty_windows", "globalStorage/emptyWindowChatSessions", FILES, Format::Jsonl).optional(),
    // Copies of sessions that are on their way to another window.
    LayerSpec {
        has_sessions: false,
        ..LayerSpec::sessions("transferred", "globalStorage/transferredChatSessions", FILES, Format::Json).optional()
    },
];

pub fn store(cx: &Context, env: &Env, home: &Home) -> Result<Store, Error> {
    let moved = match (env.directory("VSCODE_PORTABLE")?, env.directory("VSCODE_APPDATA")?) {
        (Some(portable), _) => Some(vec![portable.join("user-data/User")]),
        (None, applications) => applications.map(|folder| EDITIONS.map(|edition| folder.join(edition)).into()),
    };
    let is_moved = moved.is_some();
    let mut folders = moved.map_or_else(|| home.candidates(env), Ok)?;
    let base = folders.remove(folders.iter().position(|folder| folder.is_dir()).unwrap_or(0));
    let mut store = Store::new(env, base, &LAYERS)?;
    for folder in folders.iter().filter(|folder| file::is_folder(cx, folder)) {
        for spec in LAYERS {
            // Two editions may have files of the same name. A layer that is not named like the usual one keeps its own
            // place in an archive.
            let relative = if is_moved { spec.relative } else { "" };
            store.discover(cx, LayerSpec { relative, ..spec }, folder.join(spec.relative));
        }
    }
    Ok(store)
}

/// A loose log may have any name.
pub fn format_of(path: &Path) -> Format {
    let begins_like_a_log =
        || file::head(path, 16).is_ok_and(|head| memchr::memmem::find(&head, b"\"kind\"").is_some());
    let is_log = paths::has_suffix(path, ".jsonl") || (!paths::has_suffix(path, ".json") && begins_like_a_log());
    if is_log { Format::Jsonl } else { Format::Json }
}

/// One session for each id. Its other files are its companions, which are scanned and archived but not read.
pub fn by_id(cx: &Context, files: impl Iterator<Item = Session>) -> Vec<Session> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    files.for_each(|session| groups.entry(session.id.clone()).or_default().push(session));
    groups.into_values().filter_map(|copies| current(cx, copies)).collect()
}

/// A log replaces the document beside it. Between folders, the later file wins.
fn current(cx: &Context, mut copies: Vec<Session>) -> Option<Session> {
    if copies.len() > 1 {
        let paths = foldhash::HashSet::from_iter(copies.iter().map(|copy| copy.path.clone()));
        copies.sort_by_cached_key(|copy| {
            let is_replaced = copy.format == Format::Json && paths.contains(&copy.path.with_extension("jsonl"));
            let modified = file::stat(cx, &copy.path).and_then(|stat| stat.modified().ok());
            (!is_replaced, modified.unwrap_or(SystemTime::UNIX_EPOCH))
        });
    }
    let current = copies.pop()?;
    Some(Session { companions: copies.into_iter().map(|copy| copy.path).collect(), ..current })
}

/// The file that says what was open in the window of a session's file or database.
pub fn note(path: &Path) -> Option<PathBuf> {
    let folder = path.parent()?;
    let window = match (paths::name(folder), paths::name(path)) {
        (b"chatSessions", _) => folder.parent()?,
        (_, name) if name == database::FILE.as_bytes() => folder,
        _ => return None,
    };
    Some(window.join("workspace.json"))
}

/// The folder that the window had open, or its `.code-workspace` file.
pub fn folder(cx: &Context, path: &Path) -> Option<String> {
    let note = document::settings(cx, &note(path)?);
    names::path_in_uri(&note.root().get("folder").or(note.root().get("workspace")).as_str()?)
}
