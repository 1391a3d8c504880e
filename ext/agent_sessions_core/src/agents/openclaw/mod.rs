//! OpenClaw, whose entries descend from pi's. Each of its agents has a folder in `agents/`, with the database
//! `agent/openclaw-agent.sqlite` and, from before that, `sessions/<id>.jsonl`.
//!
//! A key such as `agent:main:main` names a conversation, which has one session at a time. The database also holds
//! credentials, so only the session tables are ever queried.

mod catalog;
mod entries;
mod logs;
mod prompts;
mod tables;
mod tools;
mod transcript;

use std::path::PathBuf;

use foldhash::HashSet;

use self::catalog::Catalog;
use super::dialects::pi::{self, Entries};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{Belonging, Content, Declaration, Documented, files, names};
use crate::json::Json;
use crate::model::{Detail, Format, Session, Want};
use crate::read::{LinePass, Pass, rows};
use crate::source::{paths, scan, sqlite};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Openclaw;

const HOME: &str = "OPENCLAW_HOME";
const PROFILE: &str = "OPENCLAW_PROFILE";
const DATABASES: LayerSpec =
    LayerSpec::sessions("databases", "agents", "*/agent/openclaw-agent.sqlite", Format::Sqlite);
const LOGS: LayerSpec =
    LayerSpec::sessions("legacy", "agents", "*/sessions/*.jsonl{,.zst,.reset.*,.deleted.*}", Format::Jsonl).optional();

static DECLARATION: Declaration = Declaration {
    name: "openclaw",
    label: "OpenClaw",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    fork_of: Some("pi"),
    home: Home { name: "openclaw", variable: Some("OPENCLAW_STATE_DIR"), places: &[Place::at("~/.openclaw")] },
    variables: &[HOME, PROFILE],
    layers: &[DATABASES, LOGS],
    resume: Some(&["openclaw", "tui", "--session"]),
    shared_content: &["agents/*/sessions/sessions.json"],
    author_clues: pi::AUTHOR_CLUES,
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Openclaw {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Openclaw {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        if let Some(chosen) = DECLARATION.home.overridden(env)? {
            return Store::new(env, chosen, DECLARATION.layers);
        }
        let home = env.expand(env.get(HOME).unwrap_or(b"~"))?;
        let profile = env.get(PROFILE).and_then(|name| str::from_utf8(name).ok()).map(str::trim);
        if let Some(name) = profile.filter(|name| names::is_plain_name(name) && !name.eq_ignore_ascii_case("default")) {
            return Store::new(env, home.join(format!(".openclaw-{name}")), DECLARATION.layers);
        }
        let mut store = Store::new(env, home.join(".openclaw"), DECLARATION.layers)?;
        store.discover(cx, LayerSpec { kind: "clawdbot", ..LOGS }, home.join(".clawdbot").join(LOGS.relative));
        Ok(store)
    }

    fn effective_layer(&self, cx: &Context, store: &Store) -> usize {
        store.layers.iter().position(|layer| !layer.files(cx).is_empty()).unwrap_or(0)
    }
}

impl List for Openclaw {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut roots = Vec::from_iter(store.session_layers().map(|layer| &layer.path));
        roots.dedup();
        let mut listing = Listing::default();
        for root in roots {
            let (found, failures) = catalog::gather(cx, root)?;
            // A move to the folder's new name may have left a copy behind.
            let known = HashSet::from_iter(listing.sessions.iter().map(|session| session.id.clone()));
            listing.sessions.extend(found.into_iter().map(|it| it.session).filter(|it| !known.contains(&it.id)));
            listing.failures.extend(failures);
        }
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let id = logs::parse_name(&path).map_or(paths::stem(&path), |name| name.id).to_vec();
        let format = if paths::has_suffix(&path, ".sqlite") { Format::Sqlite } else { Format::Jsonl };
        Session::new(id, path, format)
    }

    fn recognizes(&self, record: Json) -> bool {
        let [kind, custom, message] = record.pick(["type", "customType", "message"]);
        match &*kind.str_or_empty() {
            "session" => record.get("version").integer() == Some(4) && record.get("cwd").exists(),
            "custom" => custom.equals("model-snapshot") || custom.str_or_empty().starts_with("openclaw."),
            "message" => message.get("__openclaw").exists(),
            _ => false,
        }
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        if in_database(session) {
            return true;
        }
        // Nothing looks for a subagent's start later.
        if matches!(session.parent_id, Detail::Known(Some(_))) {
            let first = session.companions.first().unwrap_or(&session.path);
            session.started_at = scan::first(cx, first, 1, |header| header.get("timestamp").time()).ok().flatten();
        }
        files::measure(cx, session)
    }
}

impl Read for Openclaw {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let is_subagent = want.messages && session.parent_id.or_find(|| self.parent_id(cx, session))?.is_some();
        if in_database(session) {
            return Ok(rows::read(transcript::Rows::new(session, is_subagent), session.path.clone(), want));
        }
        let entries = Entries::<Self>::new(is_subagent);
        let entries = if session.companions.is_empty() { entries } else { entries.without_repeats() };
        Ok(LinePass::boxed(entries, session.companions.iter().chain([&session.path]).cloned()))
    }

    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        Ok(in_database(session) || pi::has_ids(cx, &session.path)?)
    }
}

impl Describe for Openclaw {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if in_database(session) {
            return sqlite::query_or_default(cx, &session.path, |db| transcript::project(db, session));
        }
        pi::project(cx, session.companions.first().unwrap_or(&session.path))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Catalog::around(cx, session)?.find(session).and_then(|known| known.session.title.clone().known()))
    }

    /// The key of a session that has been replaced would open its successor.
    fn resume_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Catalog::around(cx, session)?.find(session).filter(|known| known.is_current).and_then(|it| it.key.clone()))
    }
}

impl Subagents for Openclaw {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Catalog::around(cx, session)?.find(session).and_then(|known| known.session.parent_id.clone().known()))
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = Catalog::around(cx, session)?.children(session);
        children.retain_mut(|child| self.measure(cx, child));
        Ok(children)
    }
}

impl Contents for Openclaw {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let mut all = own_contents(cx, session);
        all.extend(conversation_row(cx, session)?);
        Ok(all)
    }

    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let index = (!in_database(session)).then(|| session.path.with_file_name(logs::INDEX));
        let mut shared = Content::files(cx, index);
        shared.extend(conversation_row(cx, session)?);
        Ok(Belonging::all(own_contents(cx, session), shared))
    }
}

fn own_contents(cx: &Context, session: &Session) -> Vec<Content> {
    if !in_database(session) {
        return Content::files_of(cx, session);
    }
    let mut all = tables::contents(&session.path, &session.id_text());
    all.extend(Content::files(cx, session.companions.iter().cloned()));
    all
}

/// The row with the label, which all the sessions of a key share.
fn conversation_row(cx: &Context, session: &Session) -> Result<Option<Content>, Cancelled> {
    if !in_database(session) {
        return Ok(None);
    }
    let catalog = Catalog::around(cx, session)?;
    let key = catalog.find(session).and_then(|known| known.key.as_deref());
    Ok(key.map(|key| Content::rows(&session.path, "session_nodes", "session_key, *", "session_key = ?", &[key])))
}

fn in_database(session: &Session) -> bool {
    paths::has_suffix(&session.path, ".sqlite")
}
