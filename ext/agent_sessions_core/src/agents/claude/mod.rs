//! Claude Code: `projects/<slug>/<id>.jsonl`, with subagents and large tool output in the folder `<id>/` beside it.

mod billing;
mod expiry;
mod layout;
mod prompt;
mod quotas;
mod records;
mod responses;
mod spills;
mod titles;
mod tools;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use self::layout::{enclosing_sidecars, is_subagent, sidecar};
use super::files::{self, BySession};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Retention, Subagents};
use super::{AuthorClues, Content, Declaration, Documented, ResponseRows, names};
use crate::json::Json;
use crate::model::{Format, Quota, Session, Want};
use crate::read::Pass;
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::{document, file, folder, glob, paths, scan};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Claude;

const PROJECTS: LayerSpec = LayerSpec::sessions("projects", "projects", "*/*.jsonl", Format::Jsonl);
const DESKTOP: LayerSpec = LayerSpec { kind: "desktop", glob: Some("*/*/*/.claude/projects/*/*.jsonl"), ..PROJECTS };
const OTHER_HOMES: [Place; 2] = [Place::xdg_config("claude"), Place::at("~/.config/claude")];

static RELOCATIONS: Keywords = Keywords::new("relocatedCwd");

static DECLARATION: Declaration = Declaration {
    name: "claude",
    label: "Claude Code",
    documented: Documented::Yes,
    verified_on: "2026-12-25",
    home: Home { name: "claude_code", variable: Some("CLAUDE_CONFIG_DIR"), places: &[Place::at("~/.claude")] },
    layers: &[PROJECTS, LayerSpec::side_file("history", "history.jsonl", Format::Jsonl)],
    id_prefixes: &["agent-"],
    response_rows: Some(ResponseRows { id: &["message", "id"] }),
    resume: Some(&["claude", "--resume"]),
    shared_content: &["history.jsonl", "paste-cache"],
    author_clues: AuthorClues {
        typed_places: &["history.jsonl", "paste-cache"],
        tool_places: &["tool-results"],
        tool_marks: &["toolUseResult", "tool_result", "tool_use"],
        typed_marks: &["queue-operation", "queued_command", "last-prompt"],
    },
    toolbox: &tools::TOOLBOX,
    records_quotas: true,
    ..Declaration::USUAL
};

impl Declare for Claude {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Claude {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = Store::new(env, bases(cx, env)?.remove(0), DECLARATION.layers)?;
        if DECLARATION.home.overridden(env)?.is_none()
            && let Ok(Some(path)) = Place::application("Claude/local-agent-mode-sessions").resolve(env)
        {
            store.discover(cx, DESKTOP, path);
        }
        Ok(store)
    }

    fn other_bases(&self, cx: &Context, env: &Env) -> Result<Vec<PathBuf>, Error> {
        Ok(bases(cx, env)?.split_off(1))
    }

    fn store_warnings(&self, env: &Env) -> Vec<String> {
        let warning = "CLAUDE_CODE_SKIP_PROMPT_HISTORY is set, so history.jsonl is not being updated";
        Vec::from_iter(env.get("CLAUDE_CODE_SKIP_PROMPT_HISTORY").map(|_| warning.into()))
    }

    fn retention(&self, cx: &Context, base: &Path) -> Option<Retention> {
        Some(expiry::Settings::read(cx, base).retention)
    }
}

impl List for Claude {
    fn recognizes(&self, record: Json) -> bool {
        record.get("parentUuid").exists() && record.dig(&["message", "content"]).exists()
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::default();
        for (root, pattern) in store.session_globs() {
            glob::each(cx, root, pattern, |path, neighbours| {
                let mut session = Session::new(paths::stem(&path).to_vec(), path, Format::Jsonl);
                if neighbours.binary_search_by(|other| other.bytes().cmp(&session.id)).is_ok() {
                    session.companions.push(sidecar(&session.path));
                }
                listing.sessions.push(session);
            });
        }
        Ok(listing)
    }

    fn orphans(&self, cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
        let mut orphans = Vec::new();
        for folder in project_folders(cx, store).iter().flat_map(|project| outlived_sidecars(cx, project)) {
            orphans.extend(self.unlisted_subagents(cx, &self.session_at(folder.with_extension("jsonl")))?);
        }
        Ok(orphans)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let companions = Vec::from_iter(Some(sidecar(&path)).filter(|folder| folder.is_dir()));
        Session { companions, ..Session::new(paths::stem(&path).to_vec(), path, Format::Jsonl) }
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(names::dashed(dir))
    }
}

impl Read for Claude {
    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(records::read(session.path.clone(), want))
    }

    fn quotas(&self, cx: &Context, session: &Session) -> Result<Vec<Quota>, Cancelled> {
        quotas::in_transcript(cx, &session.path)
    }

    fn is_branching(&self, _cx: &Context, _session: &Session) -> Result<bool, Cancelled> {
        Ok(true)
    }
}

impl Describe for Claude {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let mut project = first_string(cx, &session.path, "cwd")?;
        // Moving a session to another project moves its file, so one that is where it began need not be read through.
        let is_in = |folder: &Path| {
            project.as_deref().is_some_and(|start| names::dashed_bytes(start).eq(paths::name(folder).iter().copied()))
        };
        if !session.path.ancestors().skip(1).any(is_in) {
            scan::each(cx, &session.path, &LineFilter::of(&RELOCATIONS), |_, row| {
                project = row.get("relocatedCwd").non_blank_string().or(project.take());
            })?;
        }
        Ok(project)
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(first_string(cx, &session.path, "gitBranch")?.filter(|branch| !branch.is_empty()))
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        first_string(cx, &session.path, "version")
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let side_file = |path: PathBuf, key| document::settings(cx, &path).root().get(key).non_blank_string();
        if is_subagent(&session.path) {
            return Ok(side_file(session.path.with_extension("meta.json"), "description"));
        }
        match side_file(sidecar(&session.path).join("custom-title.json"), "customTitle") {
            None => titles::find(cx, &session.path),
            custom => Ok(custom),
        }
    }

    fn lifetime(&self, cx: &Context, session: &Session) -> Result<Option<Duration>, Cancelled> {
        expiry::lifetime(cx, &session.path)
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok((!is_subagent(&session.path)).then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Claude {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        match enclosing_sidecars(&session.path).next() {
            Some(folder) => Ok(Some(paths::name_text(folder))),
            None if is_subagent(&session.path) => first_string(cx, &session.path, "sessionId"),
            None => Ok(None),
        }
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let root = sidecar(&session.path).join("subagents");
        if !file::exists(cx, &root) {
            return Ok(Vec::new());
        }
        let mut transcripts: Vec<_> = folder::walk(cx, &root).map(|entry| entry.into_path()).collect();
        transcripts.sort_unstable();
        transcripts.retain(|path| paths::has_suffix(path, ".jsonl") && paths::name(path) != b"journal.jsonl");
        // One in another subagent's own `subagents` folder is that one's to give.
        let sidecars: HashSet<PathBuf> = transcripts.iter().map(|path| sidecar(path)).collect();
        transcripts.retain(|path| !enclosing_sidecars(path).any(|folder| sidecars.contains(folder)));
        Ok(files::children(cx, session, transcripts))
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if is_subagent(&session.path) {
            return Ok(Vec::new());
        }
        let project = session.folder(1);
        let flat = cx.once_per_query(project, || FlatSubagents::of(cx, project))?;
        Ok(files::children(cx, session, flat.0.of(&String::from_utf8_lossy(paths::stem(&session.path))).to_vec()))
    }
}

impl Contents for Claude {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, [session.path.clone(), sidecar(&session.path)]))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let leftovers = |project: PathBuf| {
            [glob::find(cx, &project, "{*.jsonl.*,sessions-index.json}"), outlived_sidecars(cx, &project)].concat()
        };
        Content::files(cx, project_folders(cx, store).into_iter().flat_map(leftovers))
    }
}

/// Before 2.1.2, subagents were `agent-*.jsonl` files beside the sessions.
struct FlatSubagents(BySession<PathBuf>);

impl FlatSubagents {
    fn of(cx: &Context, project: &Path) -> Result<Self, Cancelled> {
        let mut found = Vec::new();
        for path in glob::find(cx, project, "agent-*.jsonl") {
            found.extend(first_string(cx, &path, "sessionId")?.map(|parent| (parent, path)));
        }
        Ok(Self(found.into_iter().collect()))
    }
}

fn project_folders(cx: &Context, store: &Store) -> Vec<PathBuf> {
    store.session_globs().flat_map(|(root, pattern)| glob::folders(cx, root, pattern)).collect()
}

/// Claude's cleanup can delete a transcript and leave its sidecar.
fn outlived_sidecars(cx: &Context, project: &Path) -> Vec<PathBuf> {
    let entries = folder::entries(cx, project);
    let folders = entries.iter().filter(|entry| names::is_uuid(entry.bytes())).map(|entry| entry.path_in(project));
    folders.filter(|folder| !file::exists(cx, &folder.with_extension("jsonl"))).collect()
}

/// The folders that the variable lists, or else the usual ones that have sessions. There is at least one.
fn bases(cx: &Context, env: &Env) -> Result<Vec<PathBuf>, Error> {
    if let Some(listed) = DECLARATION.home.listed(env)? {
        return Ok(listed);
    }
    let usual =
        Home { places: &[DECLARATION.home.places, &OTHER_HOMES].concat(), ..DECLARATION.home }.candidates(env)?;
    let mut seen = HashSet::default();
    let in_use = usual.iter().filter(|base| has_sessions(cx, base) && seen.insert(base.canonicalize().ok()));
    let in_use = Vec::from_iter(in_use.cloned());
    Ok(if in_use.is_empty() { usual.into_iter().take(1).collect() } else { in_use })
}

fn has_sessions(cx: &Context, base: &Path) -> bool {
    let holds_one = |project: &PathBuf| {
        let entries = file::if_present(cx, project, project.read_dir()).into_iter().flatten();
        entries.flatten().any(|entry| paths::has_suffix(&entry.path(), ".jsonl"))
    };
    glob::find(cx, &base.join(PROJECTS.relative), "*").iter().any(holds_one)
}

/// Any number of bookkeeping rows can come before the first row that has `key`.
fn first_string(cx: &Context, path: &Path, key: &str) -> Lookup {
    scan::until(cx, path, &LineFilter::ALL, |_, record| {
        record.get(key).as_string().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })
}
