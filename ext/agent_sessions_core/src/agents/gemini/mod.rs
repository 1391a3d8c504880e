//! Gemini CLI: `tmp/<project>/chats/session-<UTC minute>-<id8>.jsonl`, a log of edits; before that, one `.json` document.
//!
//! Upgrades and resumes leave several files for one session.

mod copies;
mod edits;
mod layout;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use self::layout::{is_chat, is_log, parent_folder};
use super::dialects::gemini::{self as dialect, chat, projects};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Retention, Subagents};
use super::{Belonging, Content, Declaration, files, names};
use crate::json::Json;
use crate::model::{Format, Session, Want};
use crate::read::{self, LinePass, Pass};
use crate::source::{document, glob, paths};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Gemini;

const HOME: &str = "GEMINI_CLI_HOME";
const CHATS: LayerSpec = LayerSpec::sessions("chats", "tmp", "*/chats/session-*.json{,l}", Format::Jsonl);
/// Where chats go under the macOS sandbox.
const SANDBOX_CHATS: &str = ".cache/.gemini/tmp";
const DEFAULT_LIFETIME_DAYS: u64 = 30;

static DECLARATION: Declaration = Declaration {
    name: "gemini",
    label: "Gemini CLI",
    verified_on: "2026-12-25",
    home: Home { name: "gemini", variable: None, places: &[Place::at("~/.gemini")] },
    variables: &[HOME],
    layers: &[CHATS, LayerSpec::side_file("projects", "projects.json", Format::Json)],
    project_folder_level: 2,
    resume: Some(&["gemini", "--resume"]),
    author_clues: dialect::AUTHOR_CLUES,
    toolbox: &dialect::tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Gemini {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Gemini {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let home = env.expand(env.get(HOME).unwrap_or(b"~"))?;
        let mut store = Store::new(env, env.layer_path(&home, b".gemini", None)?, DECLARATION.layers)?;

        let sandbox = env.layer_path(&home, SANDBOX_CHATS.as_bytes(), None)?;
        store.discover(cx, LayerSpec { kind: "sandbox_chats", ..CHATS }, sandbox);
        Ok(store)
    }

    fn retention(&self, cx: &Context, base: &Path) -> Option<Retention> {
        let days = kept_for(cx, base)?.map(|age| age.as_secs().div_ceil(86_400));
        Some(Retention::new(days, DEFAULT_LIFETIME_DAYS))
    }
}

impl List for Gemini {
    fn recognizes(&self, record: Json) -> bool {
        dialect::is_header(record) && !dialect::has_replies_by(record, "qwen")
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(Listing::of(copies::merge(cx, store.session_files(cx).map(|path| self.session_at(path)).collect())?))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let format = if is_log(&path) { Format::Jsonl } else { Format::Json };
        Session { started_at: dialect::time_in_name(&path), ..Session::new(paths::stem(&path).to_vec(), path, format) }
    }
}

impl Read for Gemini {
    fn open(&self, cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (logs, documents): (Vec<_>, Vec<_>) = copies::parts(session).into_iter().partition(|path| is_log(path));
        let (mut passes, mut given) = (Vec::new(), HashSet::default());
        for (index, path) in documents.iter().enumerate() {
            passes.push(chat::read_document(path.clone(), given.clone()));
            if index + 1 < documents.len() || !logs.is_empty() {
                given.extend(chat::ids_in(cx, path));
            }
        }
        let log = LinePass::boxed(edits::Edits::new(parent_folder(&session.path).is_some(), given), logs);
        Ok(passes.into_iter().rfold(log, |rest, document| read::chain(document, rest)))
    }

    fn metadata(&self, cx: &Context, session: &Session) -> Result<String, Cancelled> {
        if is_log(&session.path) { edits::header(cx, &session.path) } else { Ok(chat::header(cx, &session.path)) }
    }
}

impl Describe for Gemini {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        projects::of(cx, &session.path)
    }

    fn lifetime(&self, cx: &Context, session: &Session) -> Result<Option<Duration>, Cancelled> {
        let Some(tmp) = projects::folder(&session.path).and_then(|folder| folder.parent()) else { return Ok(None) };
        // Under the sandbox the chats are in `~/.cache/.gemini`, and the settings stay where they were.
        let home = tmp.ancestors().nth(3).filter(|_| tmp.ends_with(SANDBOX_CHATS));
        let base = home.map_or_else(|| tmp.with_file_name(""), |home| home.join(".gemini"));
        Ok(kept_for(cx, &base).map(|age| age.unwrap_or(Retention::new(None, DEFAULT_LIFETIME_DAYS).duration())))
    }

    fn resume_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(copies::session_id(cx, &session.path)?.filter(|_| parent_folder(&session.path).is_none()))
    }
}

impl Subagents for Gemini {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        let Some(folder) = parent_folder(&session.path) else { return Ok(None) };
        // Sessions are known by their file names, which have only the start of the id.
        let id = paths::name_text(folder);
        let short = id.get(..8).unwrap_or(&id);
        let is_parent = |path: &PathBuf| is_chat(path) && paths::stem(path).ends_with(short.as_bytes());
        let parent = glob::find(cx, session.folder(2), "session-*").into_iter().find(is_parent);
        Ok(Some(parent.map_or(id.clone(), |path| String::from_utf8_lossy(paths::stem(&path)).into_owned())))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let logs = subagent_folder(cx, session)?.map(|folder| glob::find(cx, &folder, "*.jsonl"));
        Ok(files::children(cx, session, logs.unwrap_or_default()))
    }
}

impl Contents for Gemini {
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let id = copies::session_id(cx, &session.path)?.filter(|id| names::is_plain_name(id));
        let spills = projects::folder(&session.path)
            .zip(id)
            .map(|(folder, id)| folder.join(format!("tool-outputs/session-{id}")));
        let own = [self.contents(cx, session)?, Content::files(cx, spills)].concat();
        Ok(Belonging::all(own, projects::notes(&session.path)))
    }

    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok([Content::files_of(cx, session), Content::files(cx, subagent_folder(cx, session)?)].concat())
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        Content::files(cx, store.session_globs().flat_map(|(tmp, _)| dialect::side_files(cx, tmp)))
    }
}

/// `None` if the cleanup is turned off; else the age that the settings give, if they give one.
fn kept_for(cx: &Context, base: &Path) -> Option<Option<Duration>> {
    let settings = document::settings(cx, &base.join("settings.json"));
    let [enabled, age] = settings.root().dig(&["general", "sessionRetention"]).pick(["enabled", "maxAge"]);
    (!enabled.is_false()).then(|| duration(&age.str_or_empty()))
}

/// Reads an age such as `12h` or `30d`.
fn duration(age: &str) -> Option<Duration> {
    let (count, hours) = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)]
        .into_iter()
        .find_map(|(unit, hours)| Some((age.strip_suffix(unit)?.parse::<u32>().ok()?, hours)))?;
    Some(Duration::from_secs(u64::from(count) * hours * 3600))
}

fn subagent_folder(cx: &Context, session: &Session) -> Result<Option<PathBuf>, Cancelled> {
    let chats = session.folder(if parent_folder(&session.path).is_some() { 2 } else { 1 });
    let id = if is_log(&session.path) { copies::session_id(cx, &session.path)? } else { None };
    Ok(id.filter(|id| names::is_plain_name(id)).map(|id| chats.join(id)).filter(|folder| folder != session.folder(1)))
}
