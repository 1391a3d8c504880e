//! The JSON tree: a file for each session, message and part.

use std::path::{Path, PathBuf};

use super::messages::{self, Conversation};
use crate::agents::shared::stat;
use crate::model::{Known, Session, Timestamp, Want, Zone};
use crate::read::{Budget, Pass, Sink};
use crate::source::document::{self, Loaded};
use crate::source::{file, walk};
use crate::{Cancelled, Context};

/// In the oldest layout, everything is under `storage/session/`, and parts are grouped by session too.
fn is_oldest(session: &Path) -> bool {
    session.parent().is_some_and(|folder| walk::name(folder) == b"info")
}

fn root(session: &Path) -> &Path {
    session.ancestors().nth(if is_oldest(session) { 2 } else { 3 }).unwrap_or(Path::new(""))
}

fn message_folder(session: &Path) -> PathBuf {
    root(session).join("message").join(session.file_stem().unwrap_or_default())
}

fn part_folder(session: &Path, message: &Path) -> PathBuf {
    let parts = root(session).join("part");
    let parts = if is_oldest(session) { parts.join(session.file_stem().unwrap_or_default()) } else { parts };
    parts.join(message.file_stem().unwrap_or_default())
}

fn message_files(session: &Path) -> Vec<PathBuf> {
    walk::glob(&message_folder(session), "*.json")
}

/// The session's file, and the folders of its messages and parts.
pub fn files(session: &Path) -> Vec<PathBuf> {
    let parts = message_files(session).into_iter().map(|message| part_folder(session, &message));
    [session.to_owned(), message_folder(session)].into_iter().chain(parts).collect()
}

pub fn parent_id(session: &Path) -> Option<String> {
    document::settings(session).root().get("parentID").string()
}

pub fn describe(session: &mut Session) -> bool {
    let info = document::settings(&session.path);
    let [time, directory, title, parent] = info.root().pick(["time", "directory", "title", "parentID"]);
    let [created, updated] = time.pick(["created", "updated"]).map(|time| time.millis(Zone::Local));
    let in_a_reply = || {
        message_files(&session.path)
            .iter()
            .find_map(|path| document::settings(path).root().dig(&["path", "cwd"]).string())
    };
    session.project = Known::Is(directory.string().or_else(in_a_reply));
    (session.title, session.parent_id) = (Known::Is(super::title(title.string())), Known::Is(parent.string()));
    session.started_at = created;
    let found = stat::describe(session);
    session.updated_at = updated.or(session.updated_at);
    session.bytes = Some(files(&session.path).iter().map(|path| walk::size(path)).sum());
    found
}

pub fn read(session: &Session, want: &Want) -> Box<dyn Pass> {
    let (path, mut budget, mut state) = (session.path.clone(), Budget::new(want), None);
    Box::new(move |cx: &Context, out: &mut Sink| -> Result<bool, Cancelled> {
        let (conversation, files) = state.get_or_insert_with(|| {
            let info = load(&path, out)
                .and_then(|loaded| out.object(loaded, || path.display().to_string()))
                .unwrap_or_default();
            let created = info.root().dig(&["time", "created"]).millis(Zone::Utc).map(Timestamp::millis);
            (
                Conversation { created, subagent: !info.root().get("parentID").is_nil() },
                in_order(&path, out).into_iter().enumerate(),
            )
        });
        let mut left = budget.take(cx) as u64;
        while left > 0 {
            let Some((index, file)) = files.next() else { return Ok(false) };
            out.at_message(index);
            let Some(data) = load(&file, out)
                .and_then(|loaded| out.object(loaded, || format!("message {}", walk::name_text(&file))))
            else {
                continue;
            };
            let part_files = if messages::needs_parts(data.root(), &out.want) {
                walk::glob(&part_folder(&path, &file), "*.json")
            } else {
                Vec::new()
            };
            let parts: Vec<_> =
                part_files.iter().filter_map(|part| Some((walk::name_text(part), load(part, out)?))).collect();
            left = left.saturating_sub(
                parts.iter().map(|(_, part)| part.size).sum::<u64>() + data.root().source().len() as u64,
            );
            conversation.first_generation(data.root(), parts, out);
        }
        Ok(true)
    })
}

/// Ids sort by time too, but their clock wraps around.
fn in_order(session: &Path, out: &mut Sink) -> Vec<PathBuf> {
    let mut walk = walk::Walk::default();
    let mut files = walk.glob(&message_folder(session), "*.json");
    walk.warnings.into_iter().for_each(|warning| out.warn(crate::model::WarningKind::Unreadable, warning));
    files.sort_by_cached_key(|path| messages::created(document::settings(path).root()).map(Timestamp::millis));
    files
}

fn load(path: &Path, out: &mut Sink) -> Option<Loaded> {
    document::load(path).map_err(|error| out.unreadable(path, &file::cause(&error))).ok()
}
