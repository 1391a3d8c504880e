//! Reading one task, and what its listing says of it.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::folders::{self, EARLY, ENTRY, HISTORY, METADATA, SCREEN, is_task_file};
use super::history::History;
use super::screen::{self, Screen};
use crate::agents::files::{self, BySession};
use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{
    Message, Origin, Part, Request, Role, Session, Settling, Signal, Timestamp, Warning, WarningKind, Zone,
};
use crate::read::{FactSink, documents};
use crate::source::list::List;
use crate::source::records::Damage;
use crate::source::{document, file, paths};
use crate::{Cancelled, Context};

const TASKS_PER_THREAD: usize = 32;
const FOLDER_HEADINGS: [&str; 2] = ["# Current Working Directory (", "# Current Workspace Directory ("];

/// The two programs differ in what their input counts hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Cline,
    Roo,
}

fn is_screen(list: Json) -> bool {
    list.items().find(|record| record.is_object()).is_some_and(|first| first.get("say").or(first.get("ask")).exists())
}

fn array(list: &List) -> Json<'_> {
    Some(list.root()).filter(|root| root.is_array()).unwrap_or_default()
}

/// A list, with a warning for whatever is wrong with it.
fn load(path: &Path, out: &mut FactSink) -> List {
    let list = List::load(path).map_err(|error| out.warning(Warning::of_io(path, &error)));
    let Ok(list) = list else { return List::default() };
    let name = path.display();
    let problem = match list.damage {
        None if list.root().is_array() => return list,
        None => format!("{name} is not a JSON array"),
        Some(Damage::TooLarge) => format!("{name} is larger than {MAX_RECORD_BYTES} bytes; not read"),
        Some(Damage::TooDeep) => Damage::TooDeep.warning(&format!("part of {name}")).text,
        Some(damage) => damage.warning(&name.to_string()).text,
    };
    out.signal(Signal::HalfWritten);
    out.warn(WarningKind::Damaged, problem);
    list
}

/// The history, if it is needed, and the screen of the task that `path` is in. Either may be missing.
fn load_lists(cx: &Context, path: &Path, needs_history: bool, out: &mut FactSink) -> (List, List) {
    let beside = |name: &str| Some(path.with_file_name(name)).filter(|path| file::exists(cx, path));
    let (history, screen) = if is_task_file(path) { (beside(HISTORY), beside(SCREEN)) } else { (None, None) };
    let is_known = [&history, &screen].iter().any(|known| known.as_deref() == Some(path));
    let lacks_one = history.is_none() || screen.is_none();
    let either = if is_known { beside(EARLY).filter(|_| lacks_one) } else { Some(path.to_owned()) };
    let mut lists = [history.filter(|_| needs_history), screen].map(|path| path.map(|path| load(&path, out)));
    if let Some(list) = either.map(|path| load(&path, out)) {
        lists[usize::from(is_screen(list.root()))].get_or_insert(list);
    }
    lists.map(Option::unwrap_or_default).into()
}

fn read_screen(cx: &Context, path: &Path, list: Json, flavour: Flavour, out: &mut FactSink) -> Screen {
    let metadata = is_task_file(path).then(|| document::side_file(cx, &path.with_file_name(METADATA)));
    out.file = Some(SCREEN.into());
    let screen = Screen::read(list, metadata.unwrap_or_default().root(), flavour, out);
    out.file = None;
    screen
}

/// Gives only the requests of the task that `path` is in. Returns its last time, and all that it output.
pub fn read_spending(cx: &Context, path: &Path, flavour: Flavour, out: &mut FactSink) -> (Option<Timestamp>, i128) {
    let (_, list) = load_lists(cx, path, false, out);
    let screen = read_screen(cx, path, array(&list), flavour, out);
    (screen.last_time, screen.output)
}

pub fn read(cx: &Context, path: &Path, flavour: Flavour, is_subtask: bool, out: &mut FactSink) {
    let needs_history = out.want.messages || out.want.compactions;
    let (records, shown) = load_lists(cx, path, needs_history, out);
    let Screen { mut turns, errors, .. } = read_screen(cx, path, array(&shown), flavour, out);
    if !needs_history {
        return;
    }
    let (mut errors, mut history, mut count) = (errors.into_iter().peekable(), History::default(), 0);
    let mut is_delegated = is_subtask;
    let mut give = |mut message: Message, out: &mut FactSink| {
        // The person can join in later.
        if message.asked().is_some() && std::mem::take(&mut is_delegated) {
            delegate(&mut message);
        }
        out.message(message);
    };
    documents::each_message(array(&records), out, |index, record, out| {
        count = index + 1;
        let at = record.get("ts").millis(Zone::Utc);
        while let Some(error) = errors.next_if(|error| error.is_before(index, at)) {
            out.message(error.message);
        }
        let Some(mut message) = history.message(record, out) else { return };
        message.at = at.or_else(|| turns.time_of(index));
        if message.role == Role::Assistant {
            let request = turns.take(index, at);
            let model = request.as_ref().and_then(|request| request.model.clone());
            message.model = record.dig(&["modelInfo", "modelId"]).as_shared_str().or(model);
            message.usage = request.map(|Request { usage, .. }| usage);
        }
        give(message, out);
    });
    if count == 0 {
        return screen::dialogue(shown.root(), &out.want, errors).into_iter().for_each(|it| give(it, out));
    }
    for mut error in errors {
        // The screen can be ahead of the history.
        if error.after.is_some_and(|index| index >= count) {
            error.message.settling = Settling::Unfinished;
        }
        out.message(error.message);
    }
}

/// Takes the parent's words out of what is around them, which is no part of the task.
fn delegate(message: &mut Message) {
    let split = |mut part: Part| {
        let Origin::Wrapped(task) = &part.origin else { return vec![part] };
        let rest = Part::injected(part.text.take().unwrap_or_default().replacen(task, "", 1));
        vec![Part::text(task.clone()), rest]
    };
    message.parts = std::mem::take(&mut message.parts).into_iter().flat_map(split).collect();
    message.delegate();
}

/// Whether a loose list is one of this program's.
pub fn is_log_of(list: Json, flavour: Flavour) -> bool {
    let first = list.items().next().unwrap_or_default();
    let has = |heading| first.get("role").equals("user") && first.get("content").source().contains(heading);
    match flavour {
        Flavour::Cline => has(FOLDER_HEADINGS[0]) || first.get("say").equals("task"),
        Flavour::Roo => has(FOLDER_HEADINGS[1]),
    }
}

#[derive(Clone, Default)]
struct Listed {
    project: Option<String>,
    parent: Option<String>,
}

impl Listed {
    fn of(entry: Json) -> Self {
        let [folder, workspace, parent] = entry.pick(["cwdOnTaskInitialization", "workspace", "parentTaskId"]);
        Self { project: folder.or(workspace).non_blank_string(), parent: parent.non_blank_string() }
    }
}

struct Index(HashMap<String, Listed>);

fn index(cx: &Context, tasks: &Path) -> Result<Arc<Index>, Cancelled> {
    let [of_cline, of_roo] = folders::indexes_of(tasks);
    cx.until_changed(&[&of_cline, &of_roo], || {
        let mut by_id = HashMap::default();
        for list in [&of_cline, &of_roo].map(|path| List::quietly(cx, path)) {
            for entry in list.root().get("entries").or(list.root()).items() {
                // In an archive, an entry's older versions follow it.
                by_id.entry(entry.get("id").text_or_empty()).or_insert_with(|| Listed::of(entry));
            }
        }
        Ok(Index(by_id))
    })
}

fn listed(cx: &Context, session: &Session) -> Result<Listed, Cancelled> {
    if !is_task_file(&session.path) {
        return Ok(Listed::default());
    }
    let own = document::settings(cx, &session.path.with_file_name(ENTRY));
    if own.root().get("id").exists() {
        return Ok(Listed::of(own.root()));
    }
    Ok(index(cx, session.folder(2))?.0.get(&paths::name_text(session.folder(1))).cloned().unwrap_or_default())
}

pub fn project(cx: &Context, session: &Session) -> Lookup {
    let in_text = |text: &str| {
        let (_, details) = text.rsplit_once("<environment_details>")?;
        let line = FOLDER_HEADINGS.iter().find_map(|heading| details.split_once(heading))?.1.lines().next()?;
        Some(line.rsplit_once(')')?.0.to_owned())
    };
    let in_record = |record: Json| {
        let request = record.get("say").equals("api_req_started").then(|| record.get("text").embedded());
        let request = request.unwrap_or_default();
        record.get("content").or(request.root().get("request")).scalars().find_map(|text| in_text(&text))
    };
    Ok(listed(cx, session)?.project.or_else(|| List::quietly(cx, &session.path).root().items().find_map(in_record)))
}

pub fn agent_version(cx: &Context, session: &Session) -> Option<String> {
    let metadata = document::settings(cx, &session.path.with_file_name(METADATA));
    metadata.root().get("environment_history").items().find_map(|entry| entry.get("cline_version").non_blank_string())
}

pub fn parent_id(cx: &Context, session: &Session) -> Lookup {
    Ok(listed(cx, session)?.parent.filter(|parent| parent.as_bytes() != session.id))
}

struct ByParent(BySession<Session>);

pub fn subtasks(cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
    if !is_task_file(&session.path) {
        return Ok(Vec::new());
    }
    let folder = session.folder(2);
    let by_parent = cx.once_per_query(folder, || {
        let tasks = folders::list_folder(cx, folder);
        let parents = cx.map(&tasks, TASKS_PER_THREAD, parent_id)?;
        Ok(ByParent(parents.into_iter().zip(tasks).filter_map(|(parent, task)| Some((parent?, task))).collect()))
    })?;
    let children = by_parent.0.of(&session.id_text()).iter().cloned();
    Ok(children.filter_map(|mut child| files::measure(cx, &mut child).then(|| child.child_of(session))).collect())
}
