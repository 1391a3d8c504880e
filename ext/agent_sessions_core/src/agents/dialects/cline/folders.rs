//! Where task folders are, and which of their files hold a conversation.

use std::path::{Path, PathBuf};

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};

use crate::Context;
use crate::agents::{Belonging, Content};
use crate::model::{Format, Session, Timestamp, Zone};
use crate::source::{file, folder, glob, paths};
use crate::store::{Env, LayerSpec, Place, Store};

pub const HISTORY: &str = "api_conversation_history.json";
/// An early name. Its records show which of the two lists it is.
pub const EARLY: &str = "claude_messages.json";
pub const SCREEN: &str = "ui_messages.json";
pub const METADATA: &str = "task_metadata.json";
/// Roo's entry for one task.
pub const ENTRY: &str = "history_item.json";
/// The first of these that a task has stands for it.
const LISTS: [&str; 3] = [HISTORY, EARLY, SCREEN];
const LIST_FILES: &str = "*/{api_conversation_history,claude_messages,ui_messages}.json";
/// A task's folder may also have settings, and a git repository with copies of the project.
const SIDE_FILES: [&str; 3] = [METADATA, ENTRY, "context_history.json"];
const CHECKLIST: &[u8] = b"focus_chain_";

pub const TASKS: LayerSpec = LayerSpec::sessions("tasks", "tasks", LIST_FILES, Format::Json);
/// It is not the counterpart of any folder under the base, so an archive keeps each editor's tasks apart.
const EDITOR_TASKS: LayerSpec = LayerSpec { kind: "editor_tasks", relative: "", ..TASKS };

const EDITORS: [Place; 14] = [
    Place::application("Code"),
    Place::application("Code - Insiders"),
    Place::application("Code - OSS"),
    Place::application("VSCodium"),
    Place::application("Cursor"),
    Place::application("Windsurf"),
    Place::application("Kiro"),
    Place::application("Antigravity"),
    Place::at("~/.vscode-server/data"),
    Place::at("~/.vscode-server-insiders/data"),
    Place::at("~/.vscodium-server/data"),
    Place::at("~/.cursor-server/data"),
    Place::at("~/.windsurf-server/data"),
    Place::xdg_data("code-server"),
];

/// The folder of `extension` in each editor that has one.
pub fn editor_folders(cx: &Context, env: &Env, extension: &str) -> Vec<PathBuf> {
    let editors = EDITORS.iter().filter_map(|editor| editor.resolve(env).ok()?);
    let folders = editors
        .filter_map(|editor| env.layer_path(&editor, format!("User/globalStorage/{extension}").as_bytes(), None).ok());
    folders.filter(|folder| file::is_folder(cx, folder)).collect()
}

pub fn discover_editors(cx: &Context, store: &mut Store, roots: &[PathBuf]) {
    roots.iter().for_each(|root| store.discover(cx, EDITOR_TASKS, root.join(TASKS.relative)));
}

pub fn is_task_file(path: &Path) -> bool {
    LISTS.iter().any(|name| name.as_bytes() == paths::name(path))
}

/// Cline's ids begin with the time in milliseconds.
pub fn session_at(id: &[u8], path: PathBuf) -> Session {
    let digits = id.split(|byte| *byte == b'_').next().filter(|digits| digits.len() == 13);
    let millis = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
    let started_at = millis.and_then(|millis| Timestamp::from_millis(millis as f64, Zone::Utc));
    Session { started_at, ..Session::new(id, path, Format::Json) }
}

pub fn list(cx: &Context, store: &Store) -> Vec<Session> {
    task_folders(store).flat_map(|tasks| list_folder(cx, tasks)).collect()
}

fn task_folders(store: &Store) -> impl Iterator<Item = &Path> {
    store.session_globs().filter(|(_, pattern)| *pattern == LIST_FILES).map(|(tasks, _)| tasks)
}

pub fn list_folder(cx: &Context, tasks: &Path) -> Vec<Session> {
    let mut found = Vec::<Session>::new();
    // The names in a folder come sorted, which is also the order of `LISTS`.
    for path in glob::find(cx, tasks, LIST_FILES) {
        match found.last_mut().filter(|task| Some(task.folder(1)) == path.parent()) {
            Some(task) => task.companions.push(path),
            None => found.push(session_at(path.parent().map_or(&[], paths::name), path.clone())),
        }
    }
    found
}

/// An editor can import another's tasks. The larger copy is read, and the other's files become its companions.
/// A session in the newer format is always chosen over a task.
pub fn keep_one_of_each_id(cx: &Context, sessions: impl IntoIterator<Item = Session>) -> Vec<Session> {
    let rank = |session: &Session| {
        let own = session.companions.iter().filter(|path| path.parent() == session.path.parent());
        (!is_task_file(&session.path), own.chain([&session.path]).map(|path| folder::size(cx, path)).sum::<u64>())
    };
    let mut by_id = IndexMap::<_, Session, foldhash::fast::RandomState>::default();
    for mut session in sessions {
        match by_id.entry(session.id.clone()) {
            Entry::Vacant(free) => drop(free.insert(session)),
            Entry::Occupied(mut known) => {
                let known = known.get_mut();
                if rank(&session) > rank(known) {
                    std::mem::swap(known, &mut session);
                }
                known.companions.push(session.path);
                known.companions.extend(session.companions);
            }
        }
    }
    by_id.into_values().collect()
}

/// Both lists of the task that `path` is in, whether or not they are written yet.
pub fn watched(path: &Path) -> Vec<PathBuf> {
    if is_task_file(path) { LISTS.map(|name| path.with_file_name(name)).into() } else { vec![path.to_owned()] }
}

/// The task folders that a session has files in.
fn folders_of(session: &Session) -> IndexSet<&Path> {
    let lists = [&session.path].into_iter().chain(&session.companions).filter(|path| is_task_file(path));
    lists.filter_map(|path| path.parent()).collect()
}

/// The session's own file, and what its task folders hold of the conversation.
pub fn files(cx: &Context, session: &Session) -> Vec<PathBuf> {
    let is_content = |name: &[u8]| {
        name.starts_with(CHECKLIST) || LISTS.iter().chain(&SIDE_FILES).any(|known| known.as_bytes() == name)
    };
    let mut found = Vec::from_iter([&session.path].into_iter().chain(&session.companions).cloned());
    for task in folders_of(session) {
        // A link could lead to credentials.
        let entries = folder::entries(cx, task).into_iter().filter(|entry| !entry.may_be_folder);
        found.extend(entries.filter(|entry| is_content(entry.bytes())).map(|entry| entry.path_in(task)));
    }
    found
}

/// Cline's listing of a folder of tasks, and Roo's.
pub fn indexes_of(tasks: &Path) -> [PathBuf; 2] {
    [tasks.with_file_name("state").join("taskHistory.json"), tasks.join("_index.json")]
}

/// The listings keep each task's first prompt, even after its folder is deleted.
pub fn indexes(cx: &Context, store: &Store) -> Vec<Content> {
    Content::files(cx, task_folders(store).flat_map(indexes_of))
}

pub fn belongings(cx: &Context, session: &Session, own: Vec<Content>) -> Vec<Belonging> {
    let indexes = folders_of(session).into_iter().filter_map(Path::parent).flat_map(indexes_of);
    Belonging::all(own, Content::files(cx, indexes))
}
