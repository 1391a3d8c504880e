//! GitHub Copilot CLI: `session-state/<id>/events.jsonl` is the transcript. `session-store.db` is an index
//! with only each prompt and its final answer, and is read for what the events lack.

mod events;
mod index;
mod outline;
mod quotas;
mod tokens;
mod tools;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use self::events::Events;
use self::outline::Outline;
use self::tokens::TokenCounter;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, files};
use crate::json::Json;
use crate::model::{Detail, Format, Quota, Session, Timestamp, Want};
use crate::read::{LinePass, Pass, rows};
use crate::source::{file, paths, scan, yaml};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Root, Store};
use crate::{Cancelled, Context, Error};

pub struct Copilot;

const DATABASE: LayerSpec = LayerSpec::database("database", "session-store.db");
const TRANSCRIPTS: LayerSpec =
    LayerSpec::sessions("session_state", "session-state", "{*/events,*}.jsonl", Format::Jsonl).optional();
/// Where old releases kept everything, until a newer one moves it.
const OLD_HOME: Place = Place::under(Root::OptionalVariable("XDG_STATE_HOME"), ".copilot");
const RECORDS_BEFORE_CWD: usize = 25;

static DECLARATION: Declaration = Declaration {
    name: "copilot",
    label: "GitHub Copilot CLI",
    verified_on: "2026-12-25",
    warnings: &["a session with no events.jsonl is read from the database, which has only prompts and final answers"],
    home: Home { name: "github_copilot_cli", variable: Some("COPILOT_HOME"), places: &[Place::at("~/.copilot")] },
    layers: &[DATABASE, TRANSCRIPTS],
    resume: Some(&["copilot", "--resume"]),
    shared_content: &["command-history-state.json", "history-session-state"],
    splits_text: true,
    author_clues: AuthorClues {
        typed_places: &["command-history-state."],
        tool_marks: &["toolCallId", "toolCalls"],
        typed_marks: &["user.message"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    records_quotas: true,
    ..Declaration::USUAL
};

impl Declare for Copilot {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Copilot {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let in_use =
            |base: &PathBuf| DECLARATION.layers.iter().any(|layer| file::exists(cx, &base.join(layer.relative)));
        Store::new(env, DECLARATION.home.resolve_among(env, &[OLD_HOME], in_use)?, DECLARATION.layers)
    }

    fn effective_layer(&self, cx: &Context, store: &Store) -> usize {
        usize::from(store.session_files(cx).any(|path| is_transcript(&path)))
    }
}

impl List for Copilot {
    fn recognizes(&self, record: Json) -> bool {
        record.get("type").equals("session.start") && record.get("data").is_object()
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::default();
        for path in store.session_files(cx) {
            let sessions =
                if is_transcript(&path) { Ok(vec![self.session_at(path)]) } else { index::sessions(cx, &path) };
            listing.add_rows(sessions)?;
        }
        // The index comes first. The flat files come last, and are older than a folder with the same id.
        let mut by_id = IndexMap::new();
        for session in listing.sessions {
            if by_id.get(&session.id).is_none_or(|known: &Session| known.format == Format::Sqlite) {
                by_id.insert(session.id.clone(), session);
            }
        }
        Ok(Listing { sessions: by_id.into_values().collect(), ..listing })
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let id = if in_folder(&path) { path.parent().map_or(&[][..], paths::name) } else { paths::stem(&path) };
        Session::new(id.to_vec(), path, Format::Jsonl)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        if !in_folder(&session.path) {
            return !is_transcript(&session.path) || files::measure(cx, session);
        }
        let mut workspace = workspace(cx, session);
        session.started_at = workspace.get("created_at").and_then(|time| Timestamp::parse(time));
        session.project = Detail::if_some(workspace.remove("cwd"));
        files::measure_folder(cx, session)
    }
}

impl Read for Copilot {
    fn quotas(&self, cx: &Context, session: &Session) -> Result<Vec<Quota>, Cancelled> {
        // A subagent's events are in its parent's file.
        let has_own_file = is_transcript(&session.path) && files::inline_ids(session).is_none();
        if has_own_file { quotas::in_transcript(cx, &session.path) } else { Ok(Vec::new()) }
    }

    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if !is_transcript(&session.path) {
            return Ok(rows::read(index::Turns::new(session), session.path.clone(), want));
        }
        let subagent = files::inline_ids(session).map(|(_, own)| own);
        let outline = if want.requests || want.tool_details || subagent.is_some() {
            Outline::of(cx, &session.path)?
        } else {
            <_>::default()
        };
        let lines = subagent.as_ref().and_then(|subagent| outline.lines_of(subagent));
        let index =
            (want.requests && subagent.is_none()).then(|| index::requests(cx, &database_of(session))).transpose()?;
        let indexed = index.as_ref().map_or(&[][..], |index| index.of(&session.id_text()));
        let counter = TokenCounter::new(outline.end_of_copy, subagent.is_some(), indexed);
        Ok(Box::new(
            LinePass::new(Events::new(subagent, counter, outline.end_of_copy), [session.path.clone()]).only(lines),
        ))
    }
}

impl Describe for Copilot {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        Detail::if_some(workspace(cx, session).remove("cwd"))
            .or_find(|| in_first_events(cx, session, &["data", "context", "cwd"]))
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        if !is_transcript(&session.path) {
            return index::branch(cx, session);
        }
        let in_workspace = || workspace(cx, session).remove("branch");
        Ok(in_first_events(cx, session, &["data", "context", "branch"])?.or_else(in_workspace))
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        in_first_events(cx, session, &["data", "copilotVersion"])
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        if files::inline_ids(session).is_some() {
            return Ok(None);
        }
        let mut workspace = workspace(cx, session);
        Ok(["name", "summary"].into_iter().filter_map(|key| workspace.remove(key)).find(|name| !name.trim().is_empty()))
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(files::inline_ids(session).is_none().then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Copilot {
    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(files::inline_ids(session).map(|(parent, _)| parent))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if !is_transcript(&session.path) || files::inline_ids(session).is_some() {
            return Ok(Vec::new());
        }
        Ok(Outline::of(cx, &session.path)?.subagents().map(|own| files::inline_child(session, own)).collect())
    }
}

impl Contents for Copilot {
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let database = if is_transcript(&session.path) { database_of(session) } else { session.path.clone() };
        let mut own = self.contents(cx, session)?;
        own.extend(file::exists(cx, &database).then(|| index::request_rows(&database, &session.id_text())));
        Ok(Belonging::all(own, Vec::new()))
    }

    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        if !is_transcript(&session.path) {
            return Ok(index::contents(&session.path, &session.id_text()));
        }
        let own = if in_folder(&session.path) { session.folder(1) } else { &session.path };
        let mut contents = Content::files(cx, [own.to_owned()]);
        // `session.db` has the agent's working tables.
        contents
            .retain(|content| !matches!(content, Content::File(path) if paths::name(path).starts_with(b"session.db")));
        let database = database_of(session);
        if file::exists(cx, &database) {
            contents.extend(index::contents(&database, &session.id_text()));
        }
        Ok(contents)
    }
}

fn in_first_events(cx: &Context, session: &Session, keys: &[&str]) -> Lookup {
    if !is_transcript(&session.path) {
        return Ok(None);
    }
    scan::first(cx, &session.path, RECORDS_BEFORE_CWD, |event| event.dig(keys).non_blank_string())
}

fn is_transcript(path: &Path) -> bool {
    paths::has_suffix(path, ".jsonl")
}

fn in_folder(path: &Path) -> bool {
    paths::name(path) == b"events.jsonl"
}

fn database_of(transcript: &Session) -> PathBuf {
    transcript.folder(if in_folder(&transcript.path) { 3 } else { 2 }).join(DATABASE.relative)
}

fn workspace(cx: &Context, session: &Session) -> HashMap<String, String> {
    if in_folder(&session.path) {
        yaml::scalars(cx, &session.path.with_file_name("workspace.yaml"))
    } else {
        HashMap::new()
    }
}
