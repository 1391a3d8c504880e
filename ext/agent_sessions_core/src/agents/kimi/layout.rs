//! Which files make a session.
//!
//! Kimi Code has `<session>/agents/<main or a subagent>/wire.jsonl`. Kimi CLI has `<session>/wire.jsonl` and
//! `<session>/subagents/<id>/wire.jsonl`; before that only `<session>/context.jsonl`, and at first `<session>.jsonl`.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::code;
use crate::agents::names;
use crate::json::Document;
use crate::model::{Format, Session};
use crate::source::{document, file, folder, glob, paths, scan};
use crate::store::Store;
use crate::{Cancelled, Context};

const RECORDS_BEFORE_FORM: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Code,
    Cli,
    Context,
}

impl Form {
    /// A loose log can be told only by its records.
    pub fn of(cx: &Context, log: &Path) -> Result<Self, Cancelled> {
        if is_code(log) {
            return Ok(Self::Code);
        }
        let form = scan::first(cx, log, RECORDS_BEFORE_FORM, |record| {
            let marks = record.pick(["time", "created_at", "timestamp", "role"]);
            let forms = [Self::Code, Self::Code, Self::Cli, Self::Context];
            marks.into_iter().zip(forms).find_map(|(mark, form)| mark.exists().then_some(form))
        })?;
        Ok(form.unwrap_or(Self::Cli))
    }
}

fn name_above(log: &Path, levels: usize) -> &[u8] {
    log.ancestors().nth(levels).map_or(&[], paths::name)
}

pub fn is_code(log: &Path) -> bool {
    name_above(log, 2) == b"agents" && paths::name(log) == b"wire.jsonl"
}

fn has_own_folder(log: &Path) -> bool {
    matches!(paths::name(log), b"wire.jsonl" | b"context.jsonl")
}

pub fn is_subagent(log: &Path) -> bool {
    if is_code(log) { name_above(log, 1) != b"main" } else { name_above(log, 2) == b"subagents" }
}

/// The folder of the session that a log or its subagent belongs to; the log itself where there is none.
pub fn root(log: &Path) -> &Path {
    let levels = if is_code(log) || is_subagent(log) { 3 } else { usize::from(has_own_folder(log)) };
    log.ancestors().nth(levels).unwrap_or(log)
}

pub fn state(cx: &Context, log: &Path) -> Document {
    if has_own_folder(log) { document::settings(cx, &root(log).join("state.json")) } else { Document::default() }
}

/// The folders and files that hold a session. A loose log's folder is not its own.
pub fn places(session: &Session) -> Vec<PathBuf> {
    let place = |log: &PathBuf| match log.parent().filter(|_| is_subagent(log)) {
        Some(own) => own.to_owned(),
        None if is_code(log) || name_above(log, 3) == b"sessions" => root(log).to_owned(),
        None => log.clone(),
    };
    let is_in_context_folder = |log: &&PathBuf| paths::name(log).starts_with(b"context_");
    session.companions.iter().filter(|log| !is_in_context_folder(log)).chain([&session.path]).map(place).collect()
}

pub fn session_at(log: PathBuf) -> Session {
    let own = if has_own_folder(&log) { paths::name(root(&log)) } else { paths::stem(&log) };
    let id = if is_subagent(&log) { [own, b"/", name_above(&log, 1)].concat() } else { own.to_vec() };
    Session::new(id, log, Format::Jsonl)
}

/// Each session once. Its companions are the logs that came before its live one.
pub fn sessions(cx: &Context, store: &Store) -> Vec<Session> {
    let (mut all, mut moved_aside) = (IndexMap::<Vec<u8>, Session>::new(), Vec::new());
    for log in store.session_files(cx) {
        if let Some((id, number)) = numbered(&log) {
            moved_aside.push((number, id.to_vec(), log));
            continue;
        }
        let session = session_at(log);
        all.entry(session.id.clone()).or_insert_with(|| with_earlier_contexts(cx, session));
    }
    moved_aside.sort();
    for (_, id, log) in moved_aside {
        match all.get_mut(&id) {
            Some(session) if paths::name(&session.path) == b"wire.jsonl" => {}
            Some(session) => {
                let before_own = session.companions.partition_point(|other| other.parent() == log.parent());
                session.companions.insert(before_own, log);
            }
            None => drop(all.insert(paths::stem(&log).to_vec(), session_at(log))),
        }
    }
    let migrated = Vec::from_iter(all.keys().filter(|id| id.starts_with(b"ses_")).cloned());
    for id in migrated {
        let original = id.strip_prefix(b"ses_").and_then(|old| all.swap_remove(old));
        if let Some((original, session)) = original.zip(all.get_mut(&id)) {
            session.companions = [original.companions, vec![original.path]].concat();
        }
    }
    all.into_values().collect()
}

/// A compaction moves a context file to `<its name>_<number>.jsonl`.
fn numbered(log: &Path) -> Option<(&[u8], u64)> {
    let (name, number) = str::from_utf8(paths::stem(log)).ok()?.rsplit_once('_')?;
    Some((name.as_bytes(), number.parse().ok()?))
}

fn with_earlier_contexts(cx: &Context, mut session: Session) -> Session {
    if paths::name(&session.path) == b"context.jsonl" {
        let logs = glob::find(cx, session.folder(1), "context_*.jsonl");
        session.companions =
            logs.into_iter().filter(|log| numbered(log).is_some_and(|it| it.0 == b"context")).collect();
        session.companions.sort_by_key(|log| numbered(log).map(|(_, number)| number));
    }
    session
}

/// An agent's name is unique only within its session, so a subagent's id is `<session>/<name>`.
pub fn subagents(cx: &Context, parent: &Session) -> Result<Vec<Session>, Cancelled> {
    let mut all = IndexMap::<Vec<u8>, Session>::new();
    let logs = parent.companions.last().into_iter().chain([&parent.path]);
    for log in logs.filter(|log| has_own_folder(log) && !is_subagent(log)) {
        let agents = root(log).join(if is_code(log) { "agents" } else { "subagents" });
        let mut source = None;
        for entry in folder::entries(cx, &agents).iter().filter(|entry| entry.bytes() != b"main") {
            let child = entry.path_in(&agents).join("wire.jsonl");
            if !entry.may_be_folder || !file::exists(cx, &child) {
                continue;
            }
            // A fork copies each subagent's log. That is no second subagent while the first is there.
            if let Some(source) = source.get_or_insert_with(|| fork_source(cx, log))
                && file::exists(cx, &entry.path_in(&source.join("agents")).join("wire.jsonl"))
                && code::is_only_a_copy(cx, &child)?
            {
                continue;
            }
            let id = [&parent.id, &b"/"[..], entry.bytes()].concat();
            let companions = Vec::from_iter(all.get(&id).map(|original| original.path.clone()));
            all.insert(id.clone(), Session { companions, ..Session::new(id, child, Format::Jsonl) }.child_of(parent));
        }
    }
    Ok(all.into_values().collect())
}

fn fork_source(cx: &Context, log: &Path) -> Option<PathBuf> {
    let id = state(cx, log).root().get("forkedFrom").as_string().filter(|id| names::is_plain_name(id))?;
    Some(root(log).with_file_name(id)).filter(|source| source != root(log))
}
