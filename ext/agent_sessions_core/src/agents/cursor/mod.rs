//! Cursor CLI: `chats/<md5 of cwd>/<id>/store.db`, a table of blobs that refer to each other.
//!
//! Both the CLI and the editor also write lossy transcripts. One is a session only if neither has its id.

mod blobs;
mod messages;
mod projects;
mod tools;
mod transcripts;

use std::path::PathBuf;

use foldhash::HashSet;

use self::projects::transcript_folders;
use self::transcripts::is_transcript;
use super::files::{self, BySession};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, cursor_ide, names};
use crate::json::{Document, Json};
use crate::model::{Detail, Fidelity, Format, Session, Want, Zone};
use crate::read::{self, Pass, rows};
use crate::source::{document, file, glob, paths, sqlite};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Cursor;

const CHATS: LayerSpec = LayerSpec::sessions("chats", "chats", "*/*/store.db", Format::Sqlite);
const ACP: LayerSpec = LayerSpec::sessions("acp_sessions", "acp-sessions", "*/store.db", Format::Sqlite).optional();
const PROJECTS: LayerSpec = LayerSpec::sessions(
    "projects",
    "projects",
    "{{*/,}agent-transcripts/{*/,}*.{jsonl,txt},*/sdk-agent-store/*/agents/*/store.db}",
    Format::Jsonl,
);
/// The agent may have run with other variables than we do, so every usual place is looked at.
const ALL_HOMES: [Place; 3] = [Place::at("~/.cursor"), Place::xdg_config("cursor"), Place::at("~/.config/cursor")];

static DECLARATION: Declaration = Declaration {
    name: "cursor",
    label: "Cursor CLI",
    verified_on: "2026-07-21",
    warnings: &[
        "Cursor CLI records no token usage",
        "this format follows public descriptions, and has not been checked against real output",
    ],
    home: Home { name: "cursor", variable: None, places: &[ALL_HOMES[0]] },
    variables: &["CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR", "XDG_CONFIG_HOME"],
    layers: &[CHATS, ACP],
    resume: Some(&["cursor-agent", "--resume"]),
    shared_content: &["prompt_history.json"],
    author_clues: AuthorClues {
        typed_places: &["prompt_history."],
        tool_places: &["agent-tools", "terminals"],
        tool_marks: &["tool-result", "toolCallId", "tool_use", "tool_result"],
        ..AuthorClues::NONE
    },
    private_members: cursor_ide::ENCRYPTION_KEYS,
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Cursor {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Cursor {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut bases = match env.directory("CURSOR_CONFIG_DIR")? {
            Some(chosen) => vec![chosen],
            None => Home { places: &ALL_HOMES, ..DECLARATION.home }.candidates(env)?,
        };
        let in_use = bases.iter().position(|base| file::is_folder(cx, &base.join(CHATS.relative)));
        let mut store = Store::new(env, bases.remove(in_use.unwrap_or(0)), DECLARATION.layers)?;
        for other in bases {
            store.discover(cx, LayerSpec { kind: "other_chats", ..CHATS }, other.join(CHATS.relative));
            store.discover(cx, LayerSpec { kind: "other_acp_sessions", ..ACP }, other.join(ACP.relative));
        }
        if let Ok(data) = env.expand(env.get("CURSOR_DATA_DIR").unwrap_or(b".cursor")) {
            store.discover(cx, PROJECTS, data.join(PROJECTS.relative));
        }
        Ok(store)
    }
}

impl List for Cursor {
    fn recognizes(&self, record: Json) -> bool {
        let [role, kind, message] = record.pick(["role", "type", "message"]);
        role.exists() && !kind.exists() && message.get("content").is_array()
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let found = store.session_files(cx).map(|path| self.session_at(path));
        let (mut transcripts, databases): (Vec<_>, Vec<_>) = found.partition(|session| is_transcript(&session.path));
        let mut listing = Listing::of(databases).first_of_each_id();
        if !transcripts.is_empty() {
            let mut known: HashSet<_> =
                listing.sessions.iter().map(|chat| paths::name(chat.folder(1)).to_vec()).collect();
            known.extend(cursor_ide::composer_ids(cx, &store.env)?);
            // The fuller form comes first.
            transcripts.sort_by_key(|transcript| paths::has_suffix(&transcript.path, ".txt"));
            transcripts.retain(|transcript| known.insert(transcript.id.clone()));
        }
        if !transcripts.is_empty() {
            projects::match_with(cx, self.known_projects(cx, &store.env, &listing.sessions)?, &mut transcripts);
        }
        listing.sessions.extend(transcripts);
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        if is_transcript(&path) {
            let id = paths::stem(&path).to_vec();
            return Session { fidelity: Fidelity::Messages, ..Session::new(id, path, Format::Jsonl) };
        }
        let [own, group] = [1, 2].map(|level| path.ancestors().nth(level).map_or(&[][..], paths::name));
        let id = if matches!(group, b"acp-sessions" | b"agents") { own.to_vec() } else { [group, b"/", own].concat() };
        Session::new(id, path, Format::Sqlite)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        if is_transcript(&session.path) {
            return files::measure(cx, session);
        }
        let [created, updated] =
            meta_file(cx, session).root().pick(["createdAtMs", "updatedAtMs"]).map(|time| time.millis(Zone::Local));
        // The latest rows, even all of them, may be only in the `-wal`.
        (session.started_at, session.companions) = (created, vec![sqlite::side_file(&session.path, "-wal")]);
        let found = files::measure(cx, session);
        session.updated_at = updated.or(session.updated_at);
        session.companions.clear();
        found
    }
}

impl Read for Cursor {
    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(if !want.messages && !want.compactions {
            read::nothing()
        } else if is_transcript(&session.path) {
            transcripts::read(&session.path)
        } else {
            rows::read(blobs::Blobs::default(), session.path.clone(), want)
        })
    }
}

impl Describe for Cursor {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if is_transcript(&session.path) {
            return Ok(projects::trusted_workspace(cx, &session.path));
        }
        Detail::if_some(meta_file(cx, session).root().get("cwd").as_string())
            .or_find(|| sqlite::query_or_default(cx, &session.path, blobs::workspace))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        Detail::if_some(meta_file(cx, session).root().get("title").non_blank_string()).or_find(|| {
            Ok(meta_row(cx, session)?.root().get("name").non_blank_string().filter(|name| name != "New Agent"))
        })
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok((!is_transcript(&session.path)).then(|| paths::name_text(session.folder(1))))
    }
}

impl Subagents for Cursor {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        if is_transcript(&session.path) {
            return Ok(transcripts::is_subagent(&session.path).then(|| paths::name_text(session.folder(2))));
        }
        let parent = meta_row(cx, session)?.root().dig(&["subagentInfo", "parentAgentId"]).as_string();
        let database =
            parent.filter(|id| names::is_plain_name(id)).map(|id| session.folder(2).join(id).join("store.db"));
        Ok(database.map(|database| self.session_at(database).id_text().into_owned()))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let folders = transcript_folders(cx, session)?;
        let mut found: Vec<_> = folders.iter().flat_map(|folder| glob::find(cx, folder, "subagents/*.jsonl")).collect();
        let has_database =
            |path: &PathBuf| file::exists(cx, &session.folder(2).join(path.file_stem().unwrap_or_default()));
        found.retain(|path| is_transcript(&session.path) || !has_database(path));
        let as_transcript = |child| Session {
            format: Format::Jsonl,
            fidelity: Fidelity::Messages,
            project: session.project.clone(),
            ..child
        };
        Ok(files::children(cx, session, found).into_iter().map(as_transcript).collect())
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        struct Children(BySession<Session>);

        if is_transcript(&session.path) {
            return Ok(Vec::new());
        }
        let children = cx.once_per_query(session.folder(2), || {
            let mut found = Vec::new();
            for chat in glob::find(cx, session.folder(2), "*/store.db").into_iter().map(|path| self.session_at(path)) {
                found.extend(self.parent_id(cx, &chat)?.map(|parent| (parent, chat)));
            }
            Ok(Children(found.into_iter().collect()))
        })?;
        let own = children.0.of(&session.id_text()).iter().cloned();
        Ok(own.filter_map(|mut child| self.measure(cx, &mut child).then(|| child.child_of(session))).collect())
    }
}

impl Contents for Cursor {
    fn belongings(&self, cx: &Context, store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let mut own = self.contents(cx, session)?;
        if !is_transcript(&session.path) {
            own.push(Content::rows(&session.path, "meta", "key, value", "1", &[]));
            return Ok(Belonging::all(own, Vec::new()));
        }
        let mut notes = Vec::from_iter(projects::trust_note(&session.path).map(Content::File));
        if let Some(project) = session.project.clone().known() {
            notes.extend(cursor_ide::workspace_notes(cx, &store.env, &project)?);
        }
        Ok(Belonging::all(own, notes))
    }

    /// The `meta` table holds the chat's encryption key, and is left out.
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let folders = transcript_folders(cx, session)?;
        if is_transcript(&session.path) {
            return Ok(Content::files(cx, std::iter::once(session.path.clone()).chain(folders)));
        }
        let beside = ["meta.json", "prompt_history.json"].map(|name| session.path.with_file_name(name));
        let mut contents = vec![Content::rows(&session.path, "blobs", "id, data", "1", &[])];
        contents.extend(Content::files(cx, beside.into_iter().chain(folders)));
        Ok(contents)
    }

    /// Transcripts that are copies of a database's session are in no listing, so all are named here.
    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let kept = |root| glob::find(cx, root, "{*/,}{agent-transcripts,agent-tools,terminals}");
        Content::files(cx, store.paths(PROJECTS.kind).flat_map(kept))
    }
}

impl Cursor {
    /// The folders that the editor has had open, and that of each group of chats.
    fn known_projects(&self, cx: &Context, env: &Env, chats: &[Session]) -> Result<Vec<String>, Cancelled> {
        let (mut known, mut answered) = (cursor_ide::workspace_folders(cx, env), HashSet::default());
        for chat in chats {
            if !answered.contains(chat.folder(2))
                && let Some(project) = self.project(cx, chat)?
            {
                answered.insert(chat.folder(2));
                known.push(project);
            }
        }
        Ok(known)
    }
}

fn meta_file(cx: &Context, session: &Session) -> Document {
    if is_transcript(&session.path) {
        return Document::default();
    }
    document::settings(cx, &session.path.with_file_name("meta.json"))
}

fn meta_row(cx: &Context, session: &Session) -> Result<Document, Cancelled> {
    if is_transcript(&session.path) {
        return Ok(Document::default());
    }
    sqlite::query_or_default(cx, &session.path, blobs::meta)
}
