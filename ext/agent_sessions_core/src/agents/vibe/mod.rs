//! Mistral Vibe. Version 3 keeps a session as a snapshot and a journal in `unified/<id>/`, version 2 as a folder with
//! `messages.jsonl`, and version 1 as one document. Each has only a total of its tokens.

mod chat;
mod entries;
mod family;
mod meta;
mod private;
mod tools;
mod unified;

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use self::meta::Meta;
use super::dialects::settings;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{AuthorClues, Content, Declaration, Documented, files};
use crate::json::Json;
use crate::model::{Format, Session, Timestamp, Want};
use crate::read::Pass;
use crate::source::{file, folder, glob, paths};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Vibe;

/// What the names of versions 1 and 2 begin with is a setting.
const SESSIONS: LayerSpec =
    LayerSpec::sessions("sessions", "logs/session", "{unified/*/CURRENT,*/messages.jsonl,*_*_*_*.json}", Format::Json);
const SESSIONS_PER_THREAD: usize = 32;

static DECLARATION: Declaration = Declaration {
    name: "vibe",
    label: "Mistral Vibe",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    home: Home { name: "mistral_vibe", variable: Some("VIBE_HOME"), places: &[Place::at("~/.vibe")] },
    layers: &[SESSIONS],
    resume: Some(&["vibe", "--resume"]),
    shared_content: &["vibehistory"],
    author_clues: AuthorClues {
        typed_places: &["vibehistory"],
        // A line of version 3 is a whole history, so the marks of its calls would say nothing of one text in it.
        tool_marks: &["tool_result"],
        ..AuthorClues::NONE
    },
    private_values: Some(private::SETTINGS),
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Unified,
    Lines,
    Document,
}

impl Form {
    fn of(log: &Path) -> Self {
        match paths::name(log) {
            b"CURRENT" => Self::Unified,
            name if name.ends_with(b".json") => Self::Document,
            _ => Self::Lines,
        }
    }
}

impl Declare for Vibe {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Vibe {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        let config = settings::load_toml(cx, &store.base.join("config.toml"));
        let setting = config.get("session_logging").and_then(|logging| logging.get("save_dir")?.as_str());
        if let Some(folder) = setting.filter(|path| settings::is_fixed_folder(path))
            && let Ok(folder) = env.expand_fully(folder.as_bytes())
        {
            store.discover(cx, LayerSpec { kind: "configured", ..SESSIONS }, folder);
        }
        Ok(store)
    }

    fn effective_layer(&self, _cx: &Context, store: &Store) -> usize {
        store.layers.len() - 1
    }
}

impl List for Vibe {
    fn recognizes(&self, record: Json) -> bool {
        let [format, role, injected, metadata] = record.pick(["store_format", "role", "injected", "metadata"]);
        format.str_or_empty().starts_with("mistral.vibe.")
            || role.exists() && injected.exists() && record.get("message_id").exists()
            || metadata.get("agent_config").exists() && record.get("messages").is_array()
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let logs = Vec::from_iter(store.session_files(cx));
        let mut sessions = cx.map(&logs, SESSIONS_PER_THREAD, |cx, log| self.session_with_whole_id(cx, log.clone()))?;
        // An upgrade turns a document into a folder with the same id.
        let mut seen = foldhash::HashSet::default();
        sessions.retain(|session| seen.insert(session.id.clone()) || Form::of(&session.path) == Form::Lines);
        Ok(Listing::of(sessions))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let id = own_folder(&path).map_or(paths::stem(&path), paths::name).to_vec();
        let format = if Form::of(&path) == Form::Lines { Format::Jsonl } else { Format::Json };
        Session::new(id, path, format)
    }

    /// The file that stands for a session is seldom the one that changed last.
    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        if !files::measure(cx, session) {
            return false;
        }
        if let Some(own) = own_folder(&session.path) {
            let files = folder::walk(cx, own).filter(|entry| !entry.file_type().is_dir());
            let stats = Vec::from_iter(files.filter_map(|entry| file::stat(cx, entry.path())));
            let newest = stats.iter().filter_map(|stat| stat.modified().ok()).max();
            session.bytes = Some(stats.iter().map(Metadata::len).sum());
            session.updated_at = newest.map(Timestamp::from).or(session.updated_at);
        }
        session.started_at = Meta::of(cx, &session.path).ok().and_then(|meta| meta.started_at);
        true
    }
}

impl Vibe {
    /// Before version 3, a name has only the start of the id.
    fn session_with_whole_id(&self, cx: &Context, log: PathBuf) -> Result<Session, Cancelled> {
        let id = if Form::of(&log) == Form::Unified { None } else { Meta::of(cx, &log)?.id.clone() };
        let session = self.session_at(log);
        Ok(Session { id: id.map_or(session.id.clone(), String::into_bytes), ..session })
    }

    fn children(&self, cx: &Context, parent: &Session, logs: Vec<PathBuf>) -> Result<Vec<Session>, Cancelled> {
        let named = logs.into_iter().map(|log| Ok(self.session_with_whole_id(cx, log)?.child_of(parent)));
        let mut children = named.collect::<Result<Vec<_>, Cancelled>>()?;
        children.retain_mut(|child| self.measure(cx, child));
        Ok(children)
    }
}

impl Read for Vibe {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        match Form::of(&session.path) {
            Form::Unified => Ok(unified::open(session.path.clone())),
            Form::Lines => chat::open_lines(cx, session, want),
            Form::Document => Ok(chat::open_document(session.clone())),
        }
    }

    fn watched(&self, cx: &Context, session: &Session) -> Vec<PathBuf> {
        let mut all = files::watched(session);
        if Form::of(&session.path) == Form::Unified {
            all.extend(glob::find(cx, session.folder(1), "journal/*.jsonl"));
        }
        all
    }
}

impl Describe for Vibe {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let stated = Meta::of(cx, &session.path)?.project.clone();
        let is_unified = Form::of(&session.path) == Form::Unified;
        Ok(stated.or_else(|| is_unified.then(|| unified::runtime_setting(cx, &session.path, "cwd")).flatten()))
    }

    /// A subagent is given its parent's.
    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let latest = match Form::of(&session.path) {
            Form::Unified if unified::is_subagent(&session.path) => return Ok(None),
            Form::Unified => unified::current_text(cx, &session.path, "title")?,
            _ => None,
        };
        Ok(latest.or(Meta::of(cx, &session.path)?.title.clone()))
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Meta::of(cx, &session.path)?.branch.clone())
    }

    fn resume_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(match Form::of(&session.path) {
            Form::Unified => (!unified::is_subagent(&session.path)).then(|| session.id_text().into_owned()),
            Form::Lines if family::caller(&session.path).is_some() => None,
            Form::Lines | Form::Document => Meta::of(cx, &session.path)?.id.clone(),
        })
    }
}

impl Subagents for Vibe {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        match family::caller(&session.path) {
            Some(caller) => Ok(Some(self.session_with_whole_id(cx, caller)?.id_text().into_owned())),
            None if unified::is_subagent(&session.path) => unified::current_text(cx, &session.path, "parentSessionId"),
            None => Ok(None),
        }
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let own = own_folder(&session.path).filter(|_| Form::of(&session.path) == Form::Lines);
        self.children(cx, session, own.map(|own| glob::find(cx, own, "agents/*/messages.jsonl")).unwrap_or_default())
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let is_unified = Form::of(&session.path) == Form::Unified;
        self.children(cx, session, if is_unified { family::unified_children(cx, session)? } else { Vec::new() })
    }
}

impl Contents for Vibe {
    /// An archive copies in this order, and `CURRENT` must not name a snapshot that has not arrived.
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let mut all = Content::files(cx, [own_folder(&session.path).unwrap_or(&session.path).to_owned()]);
        all.sort_by_key(|content| content.path() == session.path);
        Ok(all)
    }
}

fn own_folder(log: &Path) -> Option<&Path> {
    log.parent().filter(|_| matches!(paths::name(log), b"CURRENT" | b"messages.jsonl"))
}
