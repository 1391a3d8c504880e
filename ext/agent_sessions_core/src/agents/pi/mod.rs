//! pi: `sessions/--<cwd>--/<UTC time>_<id>.jsonl`. Entries form a tree, and a fork is a copy with no marks.

mod runs;
mod tools;

use std::path::PathBuf;

use super::dialects::pi::{self, Entries, Variant, sharing};
use super::dialects::settings;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{Content, Declaration, Documented, files, omp};
use crate::json::Json;
use crate::model::{Format, Session, Want};
use crate::read::builder::MessageBuilder;
use crate::read::{LinePass, Pass};
use crate::source::{document, glob, paths};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Pi;

const SESSION_DIR: &str = "PI_CODING_AGENT_SESSION_DIR";
/// A folder that the user chose has no level for projects.
const SESSIONS: LayerSpec = LayerSpec {
    variable: Some(SESSION_DIR),
    ..LayerSpec::sessions("sessions", "sessions", "{--*--/,}*.jsonl", Format::Jsonl)
};
/// Version 0.30.0 wrote sessions straight into the agent's folder.
const STRAY: LayerSpec = LayerSpec { has_sessions: true, ..LayerSpec::side_file("stray", "", Format::Jsonl) };

static DECLARATION: Declaration = Declaration {
    name: "pi",
    label: "pi",
    documented: Documented::Yes,
    verified_on: "2026-12-25",
    home: Home { name: "pi", variable: Some("PI_CODING_AGENT_DIR"), places: &[Place::at("~/.pi/agent")] },
    layers: &[SESSIONS],
    resume: Some(&["pi", "--session"]),
    author_clues: pi::AUTHOR_CLUES,
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Pi {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Variant for Pi {
    const REASONING: &'static str = "reasoning";

    fn describe_result(builder: &mut MessageBuilder, message: Json) {
        tools::describe_result(builder, message);
    }
}

impl Locate for Pi {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        let setting =
            document::settings(cx, &store.base.join("settings.json")).root().get("sessionDir").non_blank_string();
        if let Some(folder) = setting.filter(|path| env.get(SESSION_DIR).is_none() && settings::is_fixed_folder(path)) {
            let configured = LayerSpec { kind: "configured", variable: None, ..SESSIONS };
            store.discover(cx, configured, env.expand_fully(folder.as_bytes())?);
        }
        for path in glob::find(cx, &store.base, "2*.jsonl")
            .into_iter()
            .filter(|path| pi::parse_name(paths::stem(path)).is_some())
        {
            store.discover(cx, STRAY, path);
        }
        Ok(store)
    }
}

impl List for Pi {
    /// oh-my-pi reads the same variable, and so may write to the same folders.
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let files = store.session_files(cx).collect();
        let own = sharing::own_files(cx, store, files, &omp::Omp, |cx, path| Ok(!omp::is_own_log(cx, path)?))?;
        Ok(Listing::of(own.into_iter().map(|path| self.session_at(path))))
    }

    fn recognizes(&self, record: Json) -> bool {
        record.get("type").equals("session") && record.get("id").exists() && record.get("cwd").exists()
    }

    fn orphans(&self, cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
        let mut orphans = Vec::new();
        for parent in deleted_parents(cx, store) {
            orphans.extend(self.unlisted_subagents(cx, &self.session_at(parent))?);
        }
        Ok(orphans)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let (started_at, id) = pi::parse_name(paths::stem(&path)).unwrap_or((None, paths::stem(&path)));
        let id = id.to_vec();
        Session { started_at, ..Session::new(id, path, Format::Jsonl) }
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(format!("--{}--", dir.strip_prefix(['/', '\\']).unwrap_or(dir).replace(['/', '\\', ':'], "-")))
    }
}

impl Read for Pi {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let entries =
            Entries::<Self>::new(runs::parent_of(&session.path).is_some()).with_originals_beside(&session.path);
        Ok(LinePass::boxed(entries, [session.path.clone()]))
    }

    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        pi::has_ids(cx, &session.path)
    }
}

impl Describe for Pi {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        pi::project(cx, &session.path)
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(Some(session.path.to_string_lossy().into_owned()))
    }
}

impl Subagents for Pi {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        let Some(parent) = runs::parent_of(&session.path) else { return Ok(None) };
        if runs::parent_of(&parent).is_some() {
            return runs::id(cx, &parent);
        }
        Ok(Some(self.session_at(parent).id_text().into_owned()))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = files::children(cx, session, runs::of(cx, &session.path));
        for child in &mut children {
            let by_place = || [3, 2, 1].map(|level| paths::name_text(child.folder(level))).join("/");
            child.id = runs::id(cx, &child.path)?.unwrap_or_else(by_place).into_bytes();
        }
        Ok(children)
    }
}

impl Contents for Pi {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, [session.path.clone(), runs::folder(&session.path)]))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        Content::files(cx, deleted_parents(cx, store).iter().map(|parent| runs::folder(parent)))
    }
}

fn deleted_parents(cx: &Context, store: &Store) -> Vec<PathBuf> {
    store.session_globs().flat_map(|(root, _)| runs::deleted_parents(cx, root)).collect()
}
