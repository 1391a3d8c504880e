//! The JSON tree: a file for each session, message and part.

use std::path::{Path, PathBuf};

use super::messages::{self, Conversation, Costs};
use crate::agents::files;
use crate::model::{Detail, Session, Signal, Timestamp, Want, Warning, Zone};
use crate::read::{BatchSize, FactSink, Pass};
use crate::source::document::{self, Loaded};
use crate::source::{folder, glob, paths};
use crate::{Cancelled, Context};

const WATCHED_MESSAGES: usize = 8;

/// In the oldest layout, everything is under `storage/session/`, and parts are grouped by session too.
fn is_oldest(session: &Path) -> bool {
    session.parent().is_some_and(|folder| paths::name(folder) == b"info")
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

fn message_files(cx: &Context, session: &Path) -> Vec<PathBuf> {
    glob::find(cx, &message_folder(session), "*.json")
}

/// The session's file, and the folders of its messages and parts.
pub fn files(cx: &Context, session: &Path) -> Vec<PathBuf> {
    let parts = message_files(cx, session).into_iter().map(|message| part_folder(session, &message));
    [session.to_owned(), message_folder(session)].into_iter().chain(parts).collect()
}

/// A new message or part changes its folder, and a reply's file is written again when it ends.
pub fn watched(cx: &Context, session: &Path) -> Vec<PathBuf> {
    let latest = message_files(cx, session).into_iter().rev().take(WATCHED_MESSAGES);
    let with_parts = latest.flat_map(|message| [part_folder(session, &message), message]);
    [session.to_owned(), message_folder(session)].into_iter().chain(with_parts).collect()
}

pub fn parent_id(cx: &Context, session: &Path) -> Option<String> {
    document::settings(cx, session).root().get("parentID").as_string()
}

pub fn measure(cx: &Context, session: &mut Session) -> bool {
    let info = document::settings(cx, &session.path);
    let [time, directory, title, parent] = info.root().pick(["time", "directory", "title", "parentID"]);
    let [created, updated] = time.pick(["created", "updated"]).map(|time| time.millis(Zone::Local));
    let in_a_reply = || {
        message_files(cx, &session.path)
            .iter()
            .find_map(|path| document::settings(cx, path).root().dig(&["path", "cwd"]).as_string())
    };
    session.project = Detail::Known(directory.as_string().or_else(in_a_reply));
    (session.title, session.parent_id) =
        (Detail::Known(messages::title(title.as_string())), Detail::Known(parent.as_string()));
    session.started_at = created;
    let found = files::measure(cx, session);
    session.updated_at = updated.or(session.updated_at);
    session.bytes = Some(files(cx, &session.path).iter().map(|path| folder::size(cx, path)).sum());
    found
}

pub fn read(session: &Session, costs: Costs, want: &Want) -> Box<dyn Pass> {
    let (path, mut batch_size, mut state) = (session.path.clone(), BatchSize::new(want), None);
    Box::new(move |cx: &Context, out: &mut FactSink| -> Result<bool, Cancelled> {
        let (conversation, files) = state.get_or_insert_with(|| {
            let info = load(&path, out)
                .and_then(|loaded| out.object(loaded, || path.display().to_string()))
                .unwrap_or_default();
            let created = info.root().dig(&["time", "created"]).millis(Zone::Utc).map(Timestamp::millis);
            (
                Conversation { created, subagent: !info.root().get("parentID").is_nil(), costs },
                in_order(cx, &path).into_iter().enumerate(),
            )
        });
        let mut left = batch_size.take(cx) as u64;
        while left > 0 {
            let Some((index, file)) = files.next() else { return Ok(false) };
            out.at_message(index);
            let Some(data) = load(&file, out)
                .and_then(|loaded| out.object(loaded, || format!("message {}", paths::name_text(&file))))
            else {
                continue;
            };
            let part_files = if messages::needs_parts(data.root(), &out.want, true) {
                glob::find(cx, &part_folder(&path, &file), "*.json")
            } else {
                Vec::new()
            };
            let parts: Vec<_> =
                part_files.iter().filter_map(|part| Some((paths::name_text(part), load(part, out)?))).collect();
            left = left.saturating_sub(
                parts.iter().map(|(_, part)| part.size).sum::<u64>() + data.root().source().len() as u64,
            );
            conversation.first_generation(data.root(), parts, out);
        }
        Ok(true)
    })
}

/// Ids sort by time too, but their clock wraps around.
fn in_order(cx: &Context, session: &Path) -> Vec<PathBuf> {
    let mut files = message_files(cx, session);
    files.sort_by_cached_key(|path| messages::created(document::settings(cx, path).root()).map(Timestamp::millis));
    files
}

fn load(path: &Path, out: &mut FactSink) -> Option<Loaded> {
    let loaded = document::load(path).map_err(|error| out.warning(Warning::of_io(path, &error))).ok()?;
    loaded.damage.iter().for_each(|_| out.signal(Signal::HalfWritten));
    Some(loaded)
}
