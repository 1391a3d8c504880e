//! Claude Code: `projects/<slug>/<id>.jsonl`, with subagents and large tool output in the folder `<id>/` beside it.

mod prompt;
mod records;
mod spills;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::shared::{names, stat};
use super::{Agent, Holding, Lookup, homes};
use crate::model::{Fidelity, Format, Session, Want};
use crate::read::{LinePass, Pass};
use crate::source::sieve::Sieve;
use crate::source::walk::{self, Walk};
use crate::source::{document, records as lines};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Paths, Store, Xdg};
use crate::{Cancelled, Context, Error};

pub struct Claude;

const PROJECTS: LayerSpec = LayerSpec::folder("projects", "projects", "*/*.jsonl", Format::Jsonl);
const DESKTOP: LayerSpec = LayerSpec { kind: "desktop", glob: Some("*/*/*/.claude/projects/*/*.jsonl"), ..PROJECTS };
const DEFAULT_RETENTION_DAYS: u64 = 30;

static DECLARATION: Declaration = Declaration {
    name: "claude",
    label: "Claude Code",
    documented: Documented::Yes,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("claude_code", None),
    variables: &[],
    layers: &[PROJECTS, LayerSpec::file("history", "history.jsonl", Format::Jsonl).optional()],
    warnings: &[],
};

impl Agent for Claude {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let mut home = homes::named(DECLARATION.home.0)?;
        home.paths =
            Paths::Many(vec![home.paths, Paths::xdg(Xdg::Config, "claude"), Paths::literal("~/.config/claude")]);
        let mut store = Store::new(env, home.resolve_by(env, |base| has_sessions(base))?, DECLARATION.layers)?;
        if home.overridden(env)?.is_none() {
            for path in Paths::application("Claude/local-agent-mode-sessions").candidates(env).unwrap_or_default() {
                store.discover(DESKTOP, path);
            }
        }
        Ok(store)
    }

    fn store_warnings(&self, env: &Env) -> Vec<String> {
        let warning = "CLAUDE_CODE_SKIP_PROMPT_HISTORY is set, so history.jsonl is not being updated";
        Vec::from_iter(env.get("CLAUDE_CODE_SKIP_PROMPT_HISTORY").map(|_| warning.into()))
    }

    fn retention(&self, base: &Path) -> Option<(u64, bool)> {
        let set = document::settings(&base.join("settings.json")).root().get("cleanupPeriodDays").source().parse().ok();
        Some((set.unwrap_or(DEFAULT_RETENTION_DAYS), set.is_some()))
    }

    fn list(&self, _cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let (mut walk, mut sessions) = (Walk::default(), Vec::new());
        for project in project_folders(&mut walk, store) {
            let entries = walk.entries(&project);
            for entry in entries.iter().filter(|entry| walk::matches("*.jsonl", entry.bytes())) {
                let id = entry.bytes().strip_suffix(b".jsonl").unwrap_or_default();
                let mut session = Session::new(id, walk::join(&project, entry), Format::Jsonl);
                if entries.binary_search_by(|other| other.bytes().cmp(id)).is_ok() {
                    session.companions.push(sidecar(&session.path));
                }
                sessions.push(session);
            }
        }
        Ok(Listing { sessions, warnings: walk.warnings, ..Listing::default() })
    }

    fn orphans(&self, cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
        let (mut walk, mut orphans) = (Walk::default(), Vec::new());
        for project in project_folders(&mut walk, store) {
            for folder in outlived_sidecars(&mut walk, &project) {
                orphans.extend(self.unlisted_subagents(cx, &self.session_at(folder.with_extension("jsonl")))?);
            }
        }
        Ok(orphans)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let companions = Vec::from_iter(Some(sidecar(&path)).filter(|folder| folder.is_dir()));
        Session { companions, ..Session::new(walk::stem(&path).to_vec(), path, Format::Jsonl) }
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(names::dashed(dir))
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(LinePass::boxed(records::Transcript::new(&session.path), [session.path.clone()], want))
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        first_string(cx, &session.path, "cwd")
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let side_file = |path: PathBuf, key| document::settings(&path).root().get(key).filled();
        if is_subagent(&session.path) {
            return Ok(side_file(session.path.with_extension("meta.json"), "description"));
        }
        let recorded = super::shared::title::recorded(cx, (self as &dyn Agent).read(cx, session, &Want::titles())?)?;
        Ok(side_file(sidecar(&session.path).join("custom-title.json"), "customTitle").or(recorded))
    }

    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        match parent_folder(&session.path) {
            Some(folder) => Ok(Some(walk::name_text(folder))),
            None if is_subagent(&session.path) => first_string(cx, &session.path, "sessionId"),
            None => Ok(None),
        }
    }

    fn unlisted_subagents(&self, _cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let root = sidecar(&session.path).join("subagents");
        let mut paths = walk::files(&root);
        paths.retain(|path| walk::has_suffix(path, ".jsonl") && walk::name(path) != b"journal.jsonl");
        // One in another subagent's own `subagents` folder is that one's to give.
        let all = paths.clone();
        let owns = |other: &PathBuf, path: &PathBuf| path.starts_with(sidecar(other).join("subagents"));
        paths.retain(|path| path.parent() == Some(&root) || !all.iter().any(|other| owns(other, path)));
        Ok(stat::children(session, paths))
    }

    /// Before 2.1.2, subagents were `agent-*.jsonl` files beside the sessions.
    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut paths = Vec::new();
        for path in walk::glob(session.folder(1), "agent-*.jsonl").into_iter().filter(|_| !is_subagent(&session.path)) {
            if first_string(cx, &path, "sessionId")?
                .is_some_and(|parent| parent.as_bytes() == walk::stem(&session.path))
            {
                paths.push(path);
            }
        }
        Ok(stat::children(session, paths))
    }

    fn is_branching(&self, _cx: &Context, _session: &Session) -> Result<bool, Cancelled> {
        Ok(true)
    }

    fn lifetime(&self, session: &Session) -> Option<Duration> {
        let base = session.path.ancestors().find(|folder| walk::name(folder) == b"projects")?.parent()?;
        self.retention(base).map(|(days, _)| names::days(days))
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("claude --resume", &session.id_text()).filter(|_| !is_subagent(&session.path)))
    }

    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        Ok(Holding::files([session.path.clone(), sidecar(&session.path)]))
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        let is_leftover =
            |path: &PathBuf| walk::name_text(path).contains(".jsonl.") || walk::name(path) == b"sessions-index.json";
        let mut walk = Walk::default();
        let mut strays = Vec::new();
        for project in project_folders(&mut walk, store) {
            strays.extend(walk.glob(&project, "*").into_iter().filter(is_leftover));
            strays.extend(outlived_sidecars(&mut walk, &project));
        }
        Holding::files(store.paths("history").map(Path::to_owned).chain([store.base.join("paste-cache")]).chain(strays))
    }
}

fn project_folders(walk: &mut Walk, store: &Store) -> Vec<PathBuf> {
    let own = store.paths("projects").map(|root| (root, "*"));
    let desktop = store.paths("desktop").map(|root| (root, "*/*/*/.claude/projects/*"));
    own.chain(desktop).flat_map(|(root, pattern)| walk.glob(root, pattern)).collect()
}

/// Claude's cleanup can delete a transcript and leave its sidecar.
fn outlived_sidecars(walk: &mut Walk, project: &Path) -> Vec<PathBuf> {
    let entries = walk.entries(project);
    let folders = entries.iter().filter(|entry| names::is_uuid(entry.bytes())).map(|entry| walk::join(project, entry));
    folders.filter(|folder| !folder.with_extension("jsonl").exists()).collect()
}

fn has_sessions(base: &Path) -> bool {
    let holds_one = |project: PathBuf| {
        std::fs::read_dir(project)
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| walk::has_suffix(&entry.path(), ".jsonl"))
    };
    walk::glob(&base.join("projects"), "*").into_iter().any(holds_one)
}

fn sidecar(transcript: &Path) -> PathBuf {
    transcript.with_extension("")
}

/// For a subagent's transcript, the sidecar of each session that it is under, nearest first.
fn enclosing_sidecars(transcript: &Path) -> impl Iterator<Item = &Path> {
    let within_store = transcript.ancestors().skip(1).take_while(|folder| walk::name(folder) != b"projects");
    within_store.filter(|folder| walk::name(folder) == b"subagents").filter_map(Path::parent)
}

fn parent_folder(transcript: &Path) -> Option<&Path> {
    enclosing_sidecars(transcript).next()
}

fn is_subagent(transcript: &Path) -> bool {
    walk::name(transcript).starts_with(b"agent-") || parent_folder(transcript).is_some()
}

/// Any number of bookkeeping rows can come before the first row that has `key`.
fn first_string(cx: &Context, path: &Path, key: &str) -> Lookup {
    lines::scan(cx, path, &Sieve::ALL, |_, record| {
        record.get(key).string().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })
}
