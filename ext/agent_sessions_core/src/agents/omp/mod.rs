//! oh-my-pi, a fork of pi: `sessions/<project>/<UTC time>_<id>.jsonl`. A folder of the same name holds the subagents.

mod entries;
mod family;
mod tools;

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::dialects::pi::{self, Entries, sharing};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::pi::Pi;
use super::{Content, Declaration, Documented, files, names, title};
use crate::json::Json;
use crate::model::{Detail, Format, Session, Want};
use crate::read::{LinePass, Pass};
use crate::source::{file, glob, paths, scan};
use crate::store::{Env, Home, LayerSpec, Listing, Os, Place, Root, Store};
use crate::{Cancelled, Context, Error, os};

pub struct Omp;

const CONFIG_DIR: &str = "PI_CONFIG_DIR";
const PROFILES: [&str; 2] = ["OMP_PROFILE", "PI_PROFILE"];
const SESSIONS: LayerSpec = LayerSpec::sessions("sessions", "sessions", "*/*.jsonl{,.gz}", Format::Jsonl);
/// Where `omp gc` moves old sessions.
const ARCHIVED: LayerSpec =
    LayerSpec::sessions("archived", "archive/sessions", "{*/,}*.jsonl{,.gz}", Format::Jsonl).optional();
/// A log has shown whose it is by its first prompt.
const OPENING_RECORDS: usize = 8;

static DECLARATION: Declaration = Declaration {
    name: "omp",
    label: "oh-my-pi",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    fork_of: Some("pi"),
    home: Home { name: "omp", variable: Some("PI_CODING_AGENT_DIR"), places: &[Place::at("~/.omp/agent")] },
    variables: &[CONFIG_DIR, PROFILES[0], PROFILES[1], "XDG_DATA_HOME"],
    layers: &[SESSIONS, ARCHIVED],
    resume: Some(&["omp", "--resume"]),
    author_clues: pi::AUTHOR_CLUES,
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Omp {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Omp {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let config = || env.expand(env.get(CONFIG_DIR).unwrap_or(b".omp"));
        let is_named = |name: &&[u8]| *name != b"default" && str::from_utf8(name).is_ok_and(names::is_plain_name);
        let profile = PROFILES.iter().find_map(|name| env.get(name)).map(<[u8]>::trim_ascii).filter(is_named);
        let (base, other) = match (profile, DECLARATION.home.overridden(env)?) {
            (Some(name), chosen) => (config()?.join("profiles").join(os::path(name)).join("agent"), chosen),
            (None, Some(chosen)) => (chosen, None),
            (None, None) => {
                let moved = Place::under(Root::OptionalVariable("XDG_DATA_HOME"), "omp").resolve(env)?;
                match moved.filter(|moved| env.layout != Os::Windows && file::is_folder(cx, moved)) {
                    // What was written before the move stays where it was.
                    Some(moved) => (moved, config().ok().map(|config| config.join("agent"))),
                    None => (config()?.join("agent"), None),
                }
            }
        };
        let mut store = Store::new(env, base, DECLARATION.layers)?;
        for (spec, other) in [SESSIONS, ARCHIVED].into_iter().filter_map(|spec| Some((spec, other.as_ref()?))) {
            store.discover(cx, spec, other.join(spec.relative));
        }
        Ok(store)
    }
}

/// Whether a log in a folder that pi uses too is this agent's. One that shows no difference is pi's.
pub fn is_own_log(cx: &Context, log: &Path) -> Result<bool, Cancelled> {
    // The reading reports a log that cannot be read.
    let look = || scan::first(cx, log, OPENING_RECORDS, |record| Omp.recognizes(record).then_some(()));
    Ok(is_packed(log) || cx.capture(look).0?.is_some())
}

fn is_packed(log: &Path) -> bool {
    paths::has_suffix(log, ".gz")
}

impl List for Omp {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let (mut sessions, mut earlier) = (Vec::new(), HashSet::default());
        for layer in store.session_layers() {
            let mut found = layer.files(cx);
            found.retain(|log| !log.parent().is_some_and(family::is_named_as_session));
            let own = sharing::own_files(cx, store, found, &Pi, is_own_log)?;
            // A move that was cut short leaves both. The plain file sorts first.
            let new = own.into_iter().filter(|log| earlier.insert(family::place_in_store(log, &layer.path)));
            sessions.extend(new.map(|log| Session { parent_id: Detail::Known(None), ..self.session_at(log) }));
        }
        Ok(Listing::of(sessions))
    }

    fn orphans(&self, cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
        let mut orphans = Vec::new();
        for folder in abandoned_folders(cx, store) {
            orphans.extend(self.unlisted_subagents(cx, &self.session_at(family::log_of(&folder)))?);
        }
        Ok(orphans)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let folder = family::folder(&path);
        let (started_at, id) = pi::parse_name(paths::name(&folder)).unwrap_or((None, paths::name(&folder)));
        Session { started_at, ..Session::new(id, path, Format::Jsonl) }
    }

    fn recognizes(&self, record: Json) -> bool {
        let [kind, title, parent] = record.pick(["type", "title", "parentId"]);
        match &*kind.str_or_empty() {
            "title" => record.get("pad").exists(),
            "session" => title.exists() && record.get("cwd").exists(),
            "model_change" => parent.exists() && record.get("model").exists() && !record.get("modelId").exists(),
            "message" => parent.exists() && record.dig(&["message", "attribution"]).exists(),
            "session_init" | "title_change" => parent.exists(),
            _ => false,
        }
    }
}

/// The folders of subagents whose session's log is gone, unless it has only moved and taken them along.
fn abandoned_folders(cx: &Context, store: &Store) -> Vec<PathBuf> {
    let logs = store.session_globs().flat_map(|(root, _)| glob::find(cx, root, "{*/,}2*Z_*/*.jsonl{,.gz}"));
    let mut folders = Vec::from_iter(logs.filter_map(|log| Some(log.parent()?.to_owned())));
    folders.dedup();
    let (kept, mut abandoned): (Vec<_>, Vec<_>) = folders.into_iter().partition(|it| family::log_of(it).exists());
    let kept = HashSet::from_iter(kept.iter().map(|folder| paths::name(folder)));
    abandoned.retain(|folder| !kept.contains(paths::name(folder)));
    abandoned
}

impl Read for Omp {
    fn open(&self, cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let is_subagent = family::parent_of(&session.path).is_some();
        // The pass reports a log that cannot be read.
        let copy = if is_subagent { cx.capture(|| family::as_copy(cx, &session.path)).0? } else { None };
        let entries = Entries::<Self>::new(is_subagent).copied_at(copy.map(|copy| copy.at));
        Ok(LinePass::boxed(entries, [session.path.clone()]))
    }

    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        pi::has_ids(cx, &session.path)
    }
}

impl Describe for Omp {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        pi::project(cx, &session.path)
    }

    /// The first line is kept up to date, which spares a reading of the rest.
    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let own = |line: Json| line.get("title").non_blank_string().filter(|_| line.get("type").equals("title"));
        scan::first(cx, &session.path, 1, own)?.map_or_else(|| title::recorded(cx, self, session), |it| Ok(Some(it)))
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        let can_resume = !is_packed(&session.path) && family::parent_of(&session.path).is_none();
        Ok(can_resume.then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Omp {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        let Some(parent) = family::parent_of(&session.path) else { return Ok(None) };
        if family::parent_of(&parent).is_some() {
            return family::subagent_id(cx, &parent).map(Some);
        }
        Ok(Some(self.session_at(parent).id_text().into_owned()))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut own = Vec::new();
        for mut child in files::children(cx, session, family::children(cx, &session.path)) {
            if !family::is_redundant_copy(cx, &child.path)? {
                child.id = family::subagent_id(cx, &child.path)?.into_bytes();
                own.push(child);
            }
        }
        Ok(own)
    }
}

impl Contents for Omp {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, [session.path.clone(), family::folder(&session.path)]))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        Content::files(cx, abandoned_folders(cx, store))
    }
}
