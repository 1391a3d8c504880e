//! Gemini CLI: `tmp/<project>/chats/session-<UTC minute>-<id8>.jsonl`, a log of edits; before that, one `.json` document.
//!
//! Upgrades and resumes leave several files for one session.

pub(super) mod chat;
mod copies;
mod edits;
pub(super) mod projects;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use super::shared::{names, stat};
use super::{Agent, Holding, Lookup};
use crate::model::{Fidelity, Format, Session, Timestamp, Want, Warning, Zone};
use crate::read::{self, LinePass, Pass, Sink};
use crate::source::{document, walk};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct Gemini;

const HOME: &str = "GEMINI_CLI_HOME";
const CHATS: LayerSpec = LayerSpec::folder("chats", "tmp", "*/chats/session-*.json{,l}", Format::Jsonl);
const DEFAULT_LIFETIME_DAYS: u64 = 30;

static DECLARATION: Declaration = Declaration {
    name: "gemini",
    label: "Gemini CLI",
    documented: Documented::No,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("gemini", None),
    variables: &[HOME],
    layers: &[CHATS, LayerSpec::file("projects", "projects.json", Format::Json).optional()],
    warnings: &[],
};

impl Agent for Gemini {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let home = env.expand(env.get(HOME).unwrap_or(b"~"))?;
        let mut store = Store::new(env, env.layer_path(&home, b".gemini", None)?, DECLARATION.layers)?;
        // Where chats go under the macOS sandbox.
        store.discover(
            LayerSpec { kind: "sandbox_chats", ..CHATS },
            env.layer_path(&home, b".cache/.gemini/tmp", None)?,
        );
        Ok(store)
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = stat::list(self, roots(store).map(|root| (root, "*/chats/session-*")));
        listing.sessions.retain(|session| is_chat(&session.path));
        listing.sessions = copies::merge(cx, listing.sessions)?;
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let format = if is_log(&path) { Format::Jsonl } else { Format::Json };
        Session { started_at: time_in_name(&path), ..Session::new(walk::stem(&path).to_vec(), path, format) }
    }

    fn project_folder_level(&self) -> usize {
        2
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (logs, documents): (Vec<_>, Vec<_>) = copies::parts(session).into_iter().partition(|path| is_log(path));
        let (mut passes, mut given) = (Vec::new(), HashSet::default());
        for (index, path) in documents.iter().enumerate() {
            passes.push(chat::read_document(path.clone(), given.clone()));
            if index + 1 < documents.len() || !logs.is_empty() {
                given.extend(chat::ids_in(path));
            }
        }
        let log = LinePass::boxed(edits::Edits::new(parent_folder(&session.path).is_some(), given), logs, want);
        Ok(passes.into_iter().rfold(log, |rest, document| read::chain(document, rest)))
    }

    fn project(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(projects::of(&session.path))
    }

    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        let Some(folder) = parent_folder(&session.path) else { return Ok(None) };
        // Sessions are known by their file names, which have only the start of the id.
        let id = walk::name_text(folder);
        let short = id.get(..8).unwrap_or(&id);
        let is_parent = |path: &PathBuf| is_chat(path) && walk::stem(path).ends_with(short.as_bytes());
        let parent = walk::glob(session.folder(2), "session-*").into_iter().find(is_parent);
        Ok(Some(parent.map_or(id.clone(), |path| String::from_utf8_lossy(walk::stem(&path)).into_owned())))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(stat::children(
            session,
            subagent_folder(cx, session)?.map(|folder| walk::glob(&folder, "*.jsonl")).unwrap_or_default(),
        ))
    }

    fn metadata(&self, cx: &Context, session: &Session) -> Result<(String, Vec<Warning>), Cancelled> {
        let mut sink = Sink::new(Want::default());
        let header = if is_log(&session.path) {
            edits::header(cx, &session.path)?
        } else {
            chat::header(&session.path, &mut sink)
        };
        Ok((header, sink.take_warnings()))
    }

    fn lifetime(&self, session: &Session) -> Option<Duration> {
        let settings = document::settings(&projects::folder(&session.path)?.parent()?.with_file_name("settings.json"));
        let [enabled, age] = settings.root().dig(&["general", "sessionRetention"]).pick(["enabled", "maxAge"]);
        let set = || {
            let age = age.str()?;
            let hours = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)];
            hours.into_iter().find_map(|(unit, hours)| {
                age.strip_suffix(unit)?
                    .parse::<u32>()
                    .ok()
                    .map(|count| Duration::from_secs(u64::from(count) * hours * 3600))
            })
        };
        (!enabled.is_false()).then(|| set().unwrap_or(names::days(DEFAULT_LIFETIME_DAYS)))
    }

    fn resume_command(&self, cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        let id = copies::session_id(cx, &session.path)?.filter(|_| parent_folder(&session.path).is_none());
        Ok(id.and_then(|id| names::command("gemini --resume", &id)))
    }

    fn holdings(&self, cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        let mut holdings = Holding::files_of(session);
        holdings.extend(Holding::files(subagent_folder(cx, session)?));
        Ok(holdings)
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        Holding::files(roots(store).flat_map(side_files))
    }
}

fn roots(store: &Store) -> impl Iterator<Item = &Path> {
    store.paths("chats").chain(store.paths("sandbox_chats"))
}

/// Prompt and shell histories, saved chats, large tool output and leftovers, under a `tmp` folder.
pub(super) fn side_files(tmp: &Path) -> Vec<PathBuf> {
    let kept = ["*/logs.json", "*/shell_history", "*/checkpoint-*.json", "*/tool-outputs", "*/*.output"]
        .into_iter()
        .flat_map(|pattern| walk::glob(tmp, pattern));
    kept.chain(walk::glob(tmp, "*/chats/session-*").into_iter().filter(|path| !is_chat(path))).collect()
}

fn is_log(path: &Path) -> bool {
    walk::has_suffix(path, ".jsonl")
}

fn is_chat(path: &Path) -> bool {
    walk::has_suffix(path, ".json") || walk::has_suffix(path, ".jsonl")
}

/// A subagent's file is `chats/<parent id>/<own id>.jsonl`.
fn parent_folder(path: &Path) -> Option<&Path> {
    path.parent().filter(|folder| {
        walk::name(folder) != b"chats" && folder.parent().is_some_and(|chats| walk::name(chats) == b"chats")
    })
}

fn subagent_folder(cx: &Context, session: &Session) -> Result<Option<PathBuf>, Cancelled> {
    let chats = session.folder(if parent_folder(&session.path).is_some() { 2 } else { 1 });
    let id = if is_log(&session.path) { copies::session_id(cx, &session.path)? } else { None };
    Ok(id.filter(|id| names::is_plain_name(id)).map(|id| chats.join(id)).filter(|folder| folder != session.folder(1)))
}

pub(super) fn time_in_name(path: &Path) -> Option<Timestamp> {
    let (minute, rest) = walk::stem(path).strip_prefix(b"session-")?.split_at_checked("YYYY-MM-DDThh-mm".len())?;
    let fields = Timestamp::leading_fields(&[minute, b"-00"].concat(), b'-')?.0;
    Timestamp::from_fields(fields, Zone::Utc).filter(|_| rest.starts_with(b"-"))
}
