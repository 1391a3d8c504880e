//! The files in a session's folder. The transcript that is named after it is its own, and any other is a subagent's.

use std::path::{Path, PathBuf};

use crate::agents::dialects::cline::session_at;
use crate::agents::files;
use crate::model::{Detail, Format, Session};
use crate::source::folder::Entry;
use crate::source::{glob, paths};
use crate::store::{LayerSpec, Store};
use crate::{Context, os};

const TRANSCRIPT: &str = ".messages.json";
const MANIFEST: &str = ".json";
const COMPACTION: &str = ".compaction.json";
const TRANSCRIPTS: &str = "*/*.messages.json";
/// Between a session's id and its subagent's, as in Cline's own ids.
const JOINT: &[u8] = b"__";

pub const SESSIONS: LayerSpec = LayerSpec {
    variable: Some("CLINE_SESSION_DATA_DIR"),
    ..LayerSpec::sessions("sessions", "sessions", TRANSCRIPTS, Format::Json)
};

/// What a transcript is named after.
pub fn stem(path: &Path) -> Option<&[u8]> {
    paths::name(path).strip_suffix(TRANSCRIPT.as_bytes())
}

fn folder_name(path: &Path) -> &[u8] {
    path.parent().map_or(&[], paths::name)
}

fn beside(path: &Path, stem: &[u8], suffix: &str) -> PathBuf {
    path.with_file_name(os::path(&[stem, suffix.as_bytes()].concat()))
}

fn is_in(entries: &[Entry], path: &Path) -> bool {
    entries.binary_search_by(|entry| entry.bytes().cmp(paths::name(path))).is_ok()
}

fn each_transcript(cx: &Context, store: &Store, mut visit: impl FnMut(PathBuf, &[Entry])) {
    store.paths(SESSIONS.kind).for_each(|root| glob::each(cx, root, TRANSCRIPTS, &mut visit));
}

pub fn list(cx: &Context, store: &Store) -> Vec<Session> {
    let mut sessions = Vec::new();
    each_transcript(cx, store, |path, entries| {
        let id = folder_name(&path);
        if stem(&path) == Some(id) {
            let sides = [MANIFEST, COMPACTION].map(|suffix| beside(&path, id, suffix));
            let companions = sides.into_iter().filter(|side| is_in(entries, side)).collect();
            sessions.push(Session { companions, ..session_at(id, path.clone()) });
        }
    });
    sessions
}

pub fn orphans(cx: &Context, store: &Store) -> Vec<Session> {
    let mut orphans = Vec::new();
    each_transcript(cx, store, |path, _| {
        let parent = beside(&path, folder_name(&path), TRANSCRIPT);
        if parent != path && matches!(parent.try_exists(), Ok(false)) {
            orphans.extend(subagent(cx, path));
        }
    });
    orphans
}

pub fn subagents(cx: &Context, session: &Session) -> Vec<Session> {
    if stem(&session.path) != Some(folder_name(&session.path)) {
        return Vec::new();
    }
    let transcripts = glob::find(cx, session.folder(1), "*.messages.json");
    transcripts.into_iter().filter(|path| *path != session.path).filter_map(|path| subagent(cx, path)).collect()
}

fn subagent(cx: &Context, path: PathBuf) -> Option<Session> {
    let id = [folder_name(&path), JOINT, stem(&path)?].concat();
    let parent_id = Detail::Known(path.parent().map(paths::name_text));
    let mut child = Session { parent_id, ..Session::new(id, path, Format::Json) };
    files::measure(cx, &mut child).then_some(child)
}

pub fn is_subagent(session: &Session) -> bool {
    session.id.strip_prefix(folder_name(&session.path)).is_some_and(|rest| rest.starts_with(JOINT))
}

/// The path of the manifest. A subagent uses its parent's, and a task has none.
pub fn manifest(session: &Session) -> Option<PathBuf> {
    let owner = if is_subagent(session) { folder_name(&session.path) } else { stem(&session.path)? };
    Some(beside(&session.path, owner, MANIFEST))
}

pub fn compaction(session: &Session) -> Option<PathBuf> {
    Some(beside(&session.path, stem(&session.path)?, COMPACTION))
}
