//! Sessions in files: `<id>.jsonl`, which a reset or a deletion renames, and the index `sessions.json`.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use indexmap::IndexMap;
use memchr::memmem;

use super::catalog::CatalogEntry;
use crate::Context;
use crate::json::Json;
use crate::model::{Detail, Format, Session, Timestamp, Zone};
use crate::source::{document, glob, paths};

pub const FOLDER: &str = "sessions";
pub const INDEX: &str = "sessions.json";

pub struct Name<'a> {
    pub id: &'a [u8],
    /// Begins with the time at which the file was put out of use. Empty for a checkpoint.
    pub retired: Option<&'a [u8]>,
}

/// `None` for what is no session's log, such as the debugging trace beside one.
pub fn parse_name(path: &Path) -> Option<Name<'_>> {
    let name = paths::name(path);
    let (id, ending) = name.split_at(memmem::find(name, b".jsonl")?);
    // A copy of the log as it was before a compaction.
    if let Some(at) = memmem::find(id, b".checkpoint.").filter(|_| ending == b".jsonl") {
        return Some(Name { id: &id[..at], retired: Some(b"") });
    }
    let retired = ending.strip_prefix(b".jsonl.reset.").or(ending.strip_prefix(b".jsonl.deleted."));
    let is_log = retired.is_some() || matches!(ending, b".jsonl" | b".jsonl.zst");
    (is_log && !id.ends_with(b".trajectory")).then_some(Name { id, retired })
}

/// The files with one id are one session, whose live file is the last.
pub fn sessions(cx: &Context, folder: &Path) -> Vec<CatalogEntry> {
    let mut by_id = IndexMap::<Vec<u8>, Vec<PathBuf>>::new();
    for path in glob::find(cx, folder, "*.jsonl*") {
        if let Some(id) = parse_name(&path).map(|name| name.id.to_vec()) {
            by_id.entry(id).or_default().push(path);
        }
    }
    if by_id.is_empty() {
        return Vec::new();
    }
    let index = document::side_file(cx, &folder.join(INDEX));
    let entries: HashMap<_, _> =
        index.root().members().flat_map(|(key, entry)| names(entry).map(move |name| (name, (key, entry)))).collect();
    let session = |(id, mut files): (Vec<u8>, Vec<PathBuf>)| {
        files.sort_by_cached_key(|path| {
            let retired = parse_name(path).and_then(|name| name.retired).map(<[u8]>::to_vec);
            (retired.is_none(), retired, paths::has_suffix(path, ".jsonl"))
        });
        let (entry, live) = (entries.get(&id), files.pop()?);
        let session =
            Session { companions: files, title: Detail::Known(None), ..Session::new(id, live, Format::Jsonl) };
        let mut known = CatalogEntry::new(session);
        entry.into_iter().for_each(|(key, entry)| describe(&mut known, *key, *entry));
        Some(known)
    };
    by_id.into_iter().filter_map(session).collect()
}

/// What an entry's file may be called, without its ending. Its path may be of another machine.
fn names(entry: Json) -> impl Iterator<Item = Vec<u8>> {
    let [id, path] = entry.pick(["sessionId", "sessionFile"]);
    let path = path.str_or_empty();
    let file = path.rsplit(['/', '\\']).next().and_then(|name| name.strip_suffix(".jsonl")).map(String::from);
    id.as_string().into_iter().chain(file).map(String::into_bytes)
}

fn describe(known: &mut CatalogEntry, key: Json, entry: Json) {
    let [label, displayed, parent, began] = entry.pick(["label", "displayName", "spawnedBy", "sessionStartedAt"]);
    (known.key, known.spawned_by) = (key.as_string(), parent.as_string());
    known.is_current = parse_name(&known.session.path).is_some_and(|name| name.retired.is_none());
    known.began = began.millis(Zone::Utc).map(Timestamp::millis);
    known.set_title(label.as_string(), displayed.as_string());
}
