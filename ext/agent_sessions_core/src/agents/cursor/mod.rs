//! Cursor CLI: `chats/<md5 of cwd>/<id>/store.db`, a table of blobs that refer to each other.
//!
//! Both the CLI and the editor also write lossy transcripts. One is a session only if neither has its id.

mod blobs;
mod messages;
mod transcripts;

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::shared::{names, pages, stat};
use super::{Agent, Holding, Lookup, cursor_ide};
use crate::json::Document;
use crate::model::{Fidelity, Format, Known, Session, Want, Zone};
use crate::read::Pass;
use crate::source::{document, sqlite, walk};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Paths, Store, Xdg};
use crate::{Cancelled, Context, Error};

pub struct Cursor;

const CHATS: LayerSpec = LayerSpec::folder("chats", "chats", "*/*/store.db", Format::Sqlite);
const ACP: LayerSpec = LayerSpec::folder("acp_sessions", "acp-sessions", "*/store.db", Format::Sqlite).optional();
const PROJECTS: LayerSpec =
    LayerSpec::folder("projects", "projects", "*/agent-transcripts/{*/,}*.{jsonl,txt}", Format::Jsonl);
const SDK_STORES: &str = "*/sdk-agent-store/*/agents/*/store.db";
/// The fuller forms come first.
const TRANSCRIPTS: [&str; 4] = [
    "*/agent-transcripts/*/*.jsonl",
    "*/agent-transcripts/*.jsonl",
    "*/agent-transcripts/*/*.txt",
    "*/agent-transcripts/*.txt",
];

static DECLARATION: Declaration = Declaration {
    name: "cursor",
    label: "Cursor CLI",
    documented: Documented::No,
    verified_on: "2026-07-21",
    fidelity: Fidelity::Full,
    home: ("cursor", None),
    variables: &["CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR", "XDG_CONFIG_HOME"],
    layers: &[CHATS, ACP],
    warnings: &[
        "Cursor CLI records no token usage",
        "this format follows public descriptions, and has not been checked against real output",
    ],
};

impl Agent for Cursor {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        // The agent may have run with other variables than we do, so every usual place is looked at.
        let usual = Paths::Many(vec![
            Paths::literal("~/.cursor"),
            Paths::xdg(Xdg::Config, "cursor"),
            Paths::literal("~/.config/cursor"),
        ]);
        let mut bases = match env.directory("CURSOR_CONFIG_DIR")? {
            Some(chosen) => vec![chosen],
            None => usual.candidates(env)?,
        };
        let base = bases.remove(bases.iter().position(|base| base.join(CHATS.relative).is_dir()).unwrap_or(0));
        let mut store = Store::new(env, base, DECLARATION.layers)?;
        for other in bases {
            store.discover(LayerSpec { kind: "other_chats", ..CHATS }, other.join(CHATS.relative));
            store.discover(LayerSpec { kind: "other_acp_sessions", ..ACP }, other.join(ACP.relative));
        }
        if let Ok(data) = env.expand(env.get("CURSOR_DATA_DIR").unwrap_or(b".cursor")) {
            store.discover(PROJECTS, data.join(PROJECTS.relative));
        }
        Ok(store)
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let of = |kinds: [&'static str; 2], pattern| {
            kinds.into_iter().flat_map(|kind| store.paths(kind)).map(move |root| (root, pattern))
        };
        let databases = of(["chats", "other_chats"], "*/*/store.db")
            .chain(of(["acp_sessions", "other_acp_sessions"], "*/store.db"));
        let mut listing = stat::list(self, databases.chain(store.paths("projects").map(|root| (root, SDK_STORES))));
        listing.keep_first_of_each_id();
        let mut copies =
            stat::list(self, store.paths("projects").flat_map(|root| TRANSCRIPTS.map(|pattern| (root, pattern))));
        if !copies.sessions.is_empty() {
            let mut known: HashSet<_> =
                listing.sessions.iter().map(|session| walk::name(session.folder(1)).to_vec()).collect();
            known.extend(cursor_ide::composer_ids(cx, &store.env)?);
            copies.sessions.retain(|transcript| known.insert(transcript.id.clone()));
            self.match_projects(cx, &store.env, &listing.sessions, &mut copies.sessions)?;
        }
        listing.sessions.extend(copies.sessions);
        listing.warnings.extend(copies.warnings);
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        if is_transcript(&path) {
            return Session {
                fidelity: Fidelity::Messages,
                ..Session::new(walk::stem(&path).to_vec(), path, Format::Jsonl)
            };
        }
        let [own, group] = [1, 2].map(|level| path.ancestors().nth(level).map_or(&[][..], walk::name));
        let id = if matches!(group, b"acp-sessions" | b"agents") { own.to_vec() } else { [group, b"/", own].concat() };
        Session::new(id, path, Format::Sqlite)
    }

    fn describe(&self, session: &mut Session) -> bool {
        if is_transcript(&session.path) {
            return stat::describe(session);
        }
        let [created, updated] =
            meta(session).root().pick(["createdAtMs", "updatedAtMs"]).map(|time| time.millis(Zone::Local));
        // The latest rows, even all of them, may be only in the `-wal`.
        (session.started_at, session.companions) = (created, vec![sqlite::side_file(&session.path, "-wal")]);
        let found = stat::describe(session);
        session.updated_at = updated.or(session.updated_at);
        session.companions.clear();
        found
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if !want.messages && !want.compactions {
            return Ok(crate::read::once(|_, _| Ok(())));
        }
        Ok(if is_transcript(&session.path) {
            transcripts::read(&session.path, want)
        } else {
            pages::read(blobs::Blobs::default(), session.path.clone(), want)
        })
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let in_database = || Ok(Error::optional(cx.query(&session.path, blobs::workspace))?.flatten());
        if is_transcript(&session.path) {
            Ok(None)
        } else {
            Known::if_some(meta(session).root().get("cwd").string()).or_find(in_database)
        }
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let stored = || Ok(stored_meta(cx, session)?.root().get("name").filled().filter(|name| name != "New Agent"));
        Known::if_some(meta(session).root().get("title").filled()).or_find(stored)
    }

    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        if is_transcript(&session.path) {
            return Ok(transcripts::is_subagent(&session.path).then(|| walk::name_text(session.folder(2))));
        }
        let parent = stored_meta(cx, session)?
            .root()
            .dig(&["subagentInfo", "parentAgentId"])
            .string()
            .filter(|id| names::is_plain_name(id));
        Ok(parent.map(|parent| self.session_at(session.folder(2).join(parent).join("store.db")).id_text().into_owned()))
    }

    fn unlisted_subagents(&self, _cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut paths: Vec<_> =
            transcript_folders(session).iter().flat_map(|folder| walk::glob(folder, "subagents/*.jsonl")).collect();
        paths.retain(|path| {
            is_transcript(&session.path) || !session.folder(2).join(path.file_stem().unwrap_or_default()).exists()
        });
        let as_transcript = |child| Session {
            format: Format::Jsonl,
            fidelity: Fidelity::Messages,
            project: session.project.clone(),
            ..child
        };
        Ok(stat::children(session, paths).into_iter().map(as_transcript).collect())
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = Vec::new();
        for path in walk::glob(session.folder(2), "*/store.db").into_iter().filter(|_| !is_transcript(&session.path)) {
            let mut other = self.session_at(path);
            if self.parent_id(cx, &other)?.as_deref() == Some(&session.id_text()) && self.describe(&mut other) {
                children.push(other.child_of(session));
            }
        }
        Ok(children)
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("cursor-agent --resume", &walk::name_text(session.folder(1)))
            .filter(|_| !is_transcript(&session.path)))
    }

    /// The `meta` table holds the chat's encryption key, and is left out.
    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        if is_transcript(&session.path) {
            return Ok(Holding::files(std::iter::once(session.path.clone()).chain(transcript_folders(session))));
        }
        let mut holdings = vec![Holding::rows(&session.path, "blobs", "SELECT id, data FROM blobs", &[])];
        holdings.extend(Holding::files(
            ["meta.json", "prompt_history.json"]
                .map(|name| session.path.with_file_name(name))
                .into_iter()
                .chain(transcript_folders(session)),
        ));
        Ok(holdings)
    }

    /// Transcripts that are copies of a database's session are in no listing, so all are named here.
    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        let kept = store.paths("projects").flat_map(|root| {
            ["*/agent-transcripts", "*/agent-tools", "*/terminals"].map(|pattern| walk::glob(root, pattern))
        });
        Holding::files(kept.flatten().chain([store.base.join("prompt_history.json")]))
    }
}

impl Cursor {
    /// A transcript's folder is a slug that cannot be reversed, but can be matched with a path known from elsewhere.
    fn match_projects(
        &self,
        cx: &Context,
        env: &Env,
        databases: &[Session],
        transcripts: &mut [Session],
    ) -> Result<(), Cancelled> {
        if transcripts.is_empty() {
            return Ok(());
        }
        let (mut known, mut answered) = (cursor_ide::workspace_folders(env), HashSet::default());
        for session in databases {
            if !answered.contains(session.folder(2))
                && let Some(project) = self.project(cx, session)?
            {
                answered.insert(session.folder(2));
                known.push(project);
            }
        }
        let slugs: Vec<_> = known.iter().map(|path| transcripts::slug(path)).collect();
        for transcript in transcripts {
            let folder = transcript
                .path
                .ancestors()
                .find(|folder| walk::name(folder) == b"agent-transcripts")
                .and_then(Path::parent);
            let mut matches = known
                .iter()
                .zip(&slugs)
                .filter(|(_, slug)| folder.is_some_and(|folder| walk::name(folder) == slug.as_bytes()))
                .map(|(path, _)| path);
            let first = matches.next();
            transcript.project = Known::Is(first.filter(|first| matches.all(|other| other == *first)).cloned());
        }
        Ok(())
    }
}

fn is_transcript(path: &Path) -> bool {
    walk::has_suffix(path, ".jsonl") || walk::has_suffix(path, ".txt")
}

/// The folders `agent-transcripts/<id>` of a session.
fn transcript_folders(session: &Session) -> Vec<PathBuf> {
    if is_transcript(&session.path) {
        let in_own_folder = walk::name(session.folder(1)) == session.id;
        let folder = if in_own_folder { session.folder(1).to_owned() } else { session.path.with_extension("") };
        return Vec::from_iter(folder.is_dir().then_some(folder));
    }
    let base = session.folder(if walk::name(session.folder(2)) == b"acp-sessions" { 3 } else { 4 });
    // Transcripts stay in `~/.cursor` when the chats are in `~/.config/cursor`.
    let home = base.ancestors().nth(2).filter(|_| base.ends_with(".config/cursor"));
    let pattern = format!("projects/*/agent-transcripts/{}", walk::name_text(session.folder(1)));
    walk::glob(&home.map_or_else(|| base.to_owned(), |home| home.join(".cursor")), &pattern)
}

fn meta(session: &Session) -> Document {
    if is_transcript(&session.path) {
        Document::default()
    } else {
        document::settings(&session.path.with_file_name("meta.json"))
    }
}

fn stored_meta(cx: &Context, session: &Session) -> Result<Document, Cancelled> {
    if is_transcript(&session.path) {
        Ok(Document::default())
    } else {
        Ok(Error::optional(cx.query(&session.path, blobs::meta))?.unwrap_or_default())
    }
}
