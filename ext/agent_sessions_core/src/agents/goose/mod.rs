//! Goose: `sessions/sessions.db`; before that, `sessions/<id>.jsonl`, which stays behind after its import.
//!
//! A session's row also has the settings of its extensions, which may hold keys, and are never read.

mod database;
mod legacy;
mod messages;
mod tokens;
mod tools;

use std::path::PathBuf;

use super::dialects::tables;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Content, Declaration, Documented, files, names};
use crate::json::Json;
use crate::model::{Detail, Format, Session, Want};
use crate::read::{LinePass, Pass, rows};
use crate::source::{file, paths, scan};
use crate::store::{Env, Home, LayerSpec, Listing, Os, Place, Root, Store};
use crate::{Cancelled, Context, Error};

pub struct Goose;

const ROOT_VARIABLE: &str = "GOOSE_PATH_ROOT";

static DECLARATION: Declaration = Declaration {
    name: "goose",
    label: "Goose",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    home: Home {
        name: "goose",
        variable: None,
        places: &[
            Place::xdg_data("goose").only_on(Os::Linux),
            Place::xdg_data("goose").only_on(Os::Macos),
            Place::application("Block/goose").only_on(Os::Macos),
            Place::application("Block/goose/data").only_on(Os::Macos),
            Place::application("Block/goose/data").only_on(Os::Windows),
        ],
    },
    variables: &[ROOT_VARIABLE, "XDG_DATA_HOME"],
    layers: &[
        LayerSpec::database("database", "sessions/sessions.db"),
        LayerSpec::sessions("legacy", "sessions", "*.jsonl", Format::Jsonl).optional(),
    ],
    resume: Some(&["goose", "session", "--resume", "--session-id"]),
    author_clues: AuthorClues { tool_marks: &["toolRequest", "toolResponse"], ..AuthorClues::NONE },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Goose {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Goose {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let base = match Place::under(Root::OptionalVariable(ROOT_VARIABLE), "data").resolve(env)? {
            Some(moved) => moved,
            None => DECLARATION.home.resolve_among(env, &[], |base| file::is_folder(cx, &base.join("sessions")))?,
        };
        Store::new(env, base, DECLARATION.layers)
    }
}

impl List for Goose {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        tables::list(store.session_files(cx).map(|path| self.session_at(path)), |path| database::sessions(cx, path))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let format = if paths::has_suffix(&path, ".db") { Format::Sqlite } else { Format::Jsonl };
        Session::new(paths::stem(&path).to_vec(), path, format)
    }

    fn recognizes(&self, record: Json) -> bool {
        record.pick(["working_dir", "description", "message_count"]).into_iter().all(Json::exists)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        session.format == Format::Sqlite || files::measure(cx, session)
    }
}

impl Read for Goose {
    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if session.format != Format::Sqlite {
            return Ok(LinePass::boxed(legacy::Lines::default(), [session.path.clone()]));
        }
        let conversation = || rows::read(database::Rows::new(session), session.path.clone(), want);
        Ok(tables::wanted_passes(want, || tokens::read(session), conversation))
    }
}

impl Describe for Goose {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, |listed| listed.project, |header| header.get("working_dir").non_blank_string())
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, |listed| listed.title, database::title)
    }
}

impl Subagents for Goose {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        if session.format == Format::Sqlite {
            tables::listed_detail(cx, session, database::sessions, |listed| listed.parent_id)
        } else {
            Ok(None)
        }
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if session.format == Format::Sqlite {
            tables::children(cx, session, database::sessions)
        } else {
            Ok(Vec::new())
        }
    }
}

impl Contents for Goose {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        if session.format != Format::Sqlite {
            return Ok(Content::files_of(cx, session));
        }
        let id = session.id_text();
        let left_behind = names::is_plain_name(&id).then(|| session.path.with_file_name(format!("{id}.jsonl")));
        Ok([database::contents(&session.path, &id), Content::files(cx, left_behind)].concat())
    }
}

/// From a session's row, or from the first line of its file.
fn detail(
    cx: &Context,
    session: &Session,
    listed: fn(Session) -> Detail,
    header: fn(Json) -> Option<String>,
) -> Lookup {
    if session.format == Format::Sqlite {
        return tables::listed_detail(cx, session, database::sessions, listed);
    }
    scan::first(cx, &session.path, 1, header)
}
