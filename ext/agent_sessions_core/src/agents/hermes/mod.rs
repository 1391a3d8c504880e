//! Hermes Agent: `state.db`, and one more for each profile. Older versions also wrote files in `sessions/`.
//!
//! `config.yaml` holds keys, so it is not read, not even for the setting that makes Hermes delete old sessions.

mod copies;
mod database;
mod legacy;
mod lineage;
mod messages;
mod tokens;
mod tools;

use std::path::{Path, PathBuf};

use super::dialects::tables;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Content, Declaration, Documented, files};
use crate::json::Json;
use crate::model::{Detail, Format, Session, Want};
use crate::read::{self, Pass, rows};
use crate::source::{file, paths, sqlite};
use crate::store::{Env, Home, LayerSpec, Listing, Os, Place, Root, Store};
use crate::{Cancelled, Context, Error};

pub struct Hermes;

const PROFILES: &str = "profiles";
const DATABASE: LayerSpec = LayerSpec::database("database", "state.db");
/// Most machines have none of these. Their order decides which of several files with one id is listed.
const OTHER_LAYERS: [LayerSpec; 5] = [
    LayerSpec::sessions("profiles", PROFILES, "*/state.db", Format::Sqlite).optional(),
    LayerSpec::sessions("transcripts", "sessions", "*.jsonl", Format::Jsonl).optional(),
    LayerSpec::sessions("snapshots", "sessions", "session_*.json", Format::Json).optional(),
    LayerSpec::sessions("profile_transcripts", PROFILES, "*/sessions/*.jsonl", Format::Jsonl).optional(),
    LayerSpec::sessions("profile_snapshots", PROFILES, "*/sessions/session_*.json", Format::Json).optional(),
];

static DECLARATION: Declaration = Declaration {
    name: "hermes",
    label: "Hermes Agent",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    home: Home {
        // The name `hermes` is taken by the home of version 0.4, which has no place for Windows.
        name: "hermes_agent",
        variable: Some("HERMES_HOME"),
        places: &[Place::under(Root::Variable("LOCALAPPDATA"), "hermes").only_on(Os::Windows), Place::at("~/.hermes")],
    },
    layers: &[DATABASE],
    resume: Some(&["hermes", "chat", "--resume"]),
    author_clues: AuthorClues { tool_marks: &["tool_call_id", "arguments", "exit_code"], ..AuthorClues::NONE },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Hermes {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Hermes {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let has = |base: &Path, layer: &LayerSpec| file::exists(cx, &base.join(layer.relative));
        let in_use = |base: &PathBuf| has(base, &DATABASE) || OTHER_LAYERS.iter().any(|layer| has(base, layer));
        let base = DECLARATION.home.resolve_among(env, &[], in_use)?;
        let present = OTHER_LAYERS.into_iter().filter(|layer| has(&base, layer));
        let layers = Vec::from_iter([DATABASE].into_iter().chain(present));
        Store::new(env, base, &layers)
    }
}

impl List for Hermes {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        tables::list(store.session_files(cx).map(|path| self.session_at(path)), |path| database::sessions(cx, path))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        if paths::has_suffix(&path, ".db") {
            return Session::new(paths::stem(&path).to_vec(), path, Format::Sqlite);
        }
        legacy::session_at(path)
    }

    fn recognizes(&self, record: Json) -> bool {
        let is_snapshot = record.pick(["session_start", "last_updated", "messages"]).into_iter().all(Json::exists);
        is_snapshot || record.get("role").equals("session_meta")
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        session.format == Format::Sqlite || files::measure(cx, session)
    }
}

impl Read for Hermes {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if session.format != Format::Sqlite {
            return Ok(legacy::read(session.path.clone()));
        }
        if want.requests && !want.messages && !want.compactions {
            return Ok(tokens::read(session));
        }
        // Versions that wrote both did not always put the messages in the database.
        let conversation = match legacy::files_beside(cx, session).into_iter().next() {
            Some(path) if !database::has_messages(cx, session)? => legacy::read(path),
            _ => rows::read(database::Rows::new(session), session.path.clone(), want),
        };
        Ok(if want.requests { read::chain(tokens::read(session), conversation) } else { conversation })
    }
}

impl Describe for Hermes {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, |listed| listed.project)
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, |listed| listed.title)
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        if session.format != Format::Sqlite {
            return Ok(None);
        }
        sqlite::query_or_default(cx, &session.path, |db| database::branch(db, &session.id_text()))
    }

    /// Hermes looks only in its database.
    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok((session.format == Format::Sqlite).then(|| session.id_text().into_owned()))
    }

    fn resume_options(&self, session: &Session) -> Vec<String> {
        let is_in_profile = session.folder(2).ends_with(PROFILES);
        Vec::from_iter(is_in_profile.then(|| format!("--profile={}", paths::name_text(session.folder(1)))))
    }
}

impl Subagents for Hermes {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, |listed| listed.parent_id)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if session.format == Format::Sqlite {
            tables::children(cx, session, database::sessions)
        } else {
            Ok(Vec::new())
        }
    }
}

impl Contents for Hermes {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let mut contents = match session.format {
            Format::Sqlite => database::contents(&session.path, &session.id_text()),
            _ => Content::files_of(cx, session),
        };
        let others = legacy::files_beside(cx, session).into_iter().filter(|path| *path != session.path);
        contents.extend(others.map(Content::File));
        Ok(contents)
    }
}

/// The files record none of these.
fn detail(cx: &Context, session: &Session, pick: fn(Session) -> Detail) -> Lookup {
    if session.format != Format::Sqlite {
        return Ok(None);
    }
    tables::listed_detail(cx, session, database::sessions, pick)
}
