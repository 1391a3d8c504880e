//! Codex CLI: `sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`, possibly compressed or archived.
//!
//! A reverted thread continues in a second file. Forks and subagents are threads of their own, and
//! may open with a copy of their parent's lines.

mod counts;
mod items;
mod lineage;
mod outputs;
mod quotas;
mod rollout;
mod rollouts;
mod runs;
mod titles;
mod tokens;
mod tools;

use std::path::{Path, PathBuf};

use self::lineage::{Header, Inheritance};
use super::dialects::markup;
use super::files::BySession;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, names};
use crate::json::Json;
use crate::model::{Format, Quota, Session, Want};
use crate::read::{self, LinePass, Pass, documents};
use crate::source::{document, paths, scan};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Codex;

/// The header is the first record, unless damage or the bare format put others before the directory.
const RECORDS_BEFORE_CWD: usize = 25;
const HEADERS_PER_THREAD: usize = 32;

static DECLARATION: Declaration = Declaration {
    name: "codex",
    label: "Codex CLI",
    verified_on: "2026-12-25",
    warnings: &["turning off [history] persistence only stops history.jsonl; full rollouts are still saved"],
    home: Home { name: "codex", variable: Some("CODEX_HOME"), places: &[Place::at("~/.codex")] },
    layers: &[
        rollouts::LIVE,
        rollouts::ARCHIVED,
        LayerSpec::side_file("history", "history.jsonl", Format::Jsonl),
        LayerSpec::side_file("index", titles::INDEX, Format::Jsonl),
    ],
    resume: Some(&["codex", "resume"]),
    shared_content: &["history.jsonl", titles::INDEX],
    author_clues: AuthorClues {
        typed_places: &["history.jsonl"],
        tool_marks: &["call_id", "CommandExecution"],
        typed_marks: &["user_message"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    records_quotas: true,
    ..Declaration::USUAL
};

impl Declare for Codex {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Codex {
    fn locate(&self, _cx: &Context, env: &Env) -> Result<Store, Error> {
        let first = DECLARATION.home.listed(env)?.and_then(|listed| listed.into_iter().next());
        Store::new(env, first.map_or_else(|| DECLARATION.home.resolve(env), Ok)?, DECLARATION.layers)
    }

    fn other_bases(&self, _cx: &Context, env: &Env) -> Result<Vec<PathBuf>, Error> {
        Ok(DECLARATION.home.listed(env)?.into_iter().flatten().skip(1).collect())
    }
}

impl List for Codex {
    fn recognizes(&self, record: Json) -> bool {
        let [kind, payload, marker, header, items] =
            record.pick(["type", "payload", "record_type", "session", "items"]);
        let is_bare_header = record.get("id").exists() && record.get("instructions").exists();
        (payload.is_object() && (kind.equals("session_meta") || kind.equals("response_item")))
            || is_bare_header
            || marker.equals("state")
            || (header.is_object() && items.is_array())
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(Listing::of(rollouts::threads(store.session_files(cx).collect())))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        rollouts::session_at(path)
    }
}

impl Read for Codex {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if paths::has_suffix(&session.path, ".json") {
            return Ok(read_document(session.path.clone()));
        }
        let files = rollouts::in_order(cx, session)?;
        let inheritance = Inheritance::of(cx, files.first().unwrap_or(&session.path), want)?;
        let header_length = inheritance.header_length;
        Ok(Box::new(
            LinePass::new(rollout::Rollout::new(inheritance, &session.id_text()), files).after_header(header_length),
        ))
    }

    fn copied_from(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Header::of(cx, rollouts::in_order(cx, session)?.first().unwrap_or(&session.path))?.source.clone())
    }

    fn quotas(&self, cx: &Context, session: &Session) -> Result<Vec<Quota>, Cancelled> {
        quotas::in_files(cx, &rollouts::in_order(cx, session)?)
    }
}

impl Describe for Codex {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if !paths::has_suffix(&session.path, ".json") {
            let header = Header::of(cx, &session.path)?;
            if header.id.is_some() && header.directory.is_some() {
                return Ok(header.directory.clone());
            }
        }
        self.project_alone(cx, session)
    }

    fn project_alone(&self, cx: &Context, session: &Session) -> Lookup {
        if paths::has_suffix(&session.path, ".json") {
            return Ok(document::settings(cx, &session.path).root().dig(&["session", "cwd"]).as_string());
        }
        let mut first_named = None;
        let in_header = scan::first(cx, &session.path, RECORDS_BEFORE_CWD, |record| {
            let named = directory(record);
            if record.get("type").equals("session_meta") {
                return named;
            }
            first_named = first_named.take().or(named);
            None
        })?;
        Ok(in_header.or(first_named))
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        let header = Header::of(cx, rollouts::in_order(cx, session)?.first().unwrap_or(&session.path))?;
        if header.id.is_some() { Ok(header.branch.clone()) } else { in_header(cx, session, &["git", "branch"]) }
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        in_header(cx, session, &["cli_version"])
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        rollouts::base(&session.path).map_or(Ok(None), |base| titles::find(cx, base, &session.id_text()))
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(names::is_uuid(&session.id).then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Codex {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Header::of(cx, &session.path)?.parent.clone())
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let Some(base) = rollouts::base(&session.path) else { return Ok(Vec::new()) };
        let since = rollouts::earliest_child(cx, session)?;
        // A query asks for the first session's subagents before theirs, so one look is nearly always enough.
        let mut children = cx.once_per_query(base, || Children::started_since(cx, base, since))?;
        if children.since > since {
            children = Children::started_since(cx, base, since)?.into();
        }
        let own = children.by_parent.of(&session.id_text()).iter().filter(|child| child.id != session.id).cloned();
        Ok(own.filter_map(|mut child| self.measure(cx, &mut child).then(|| child.child_of(session))).collect())
    }
}

impl Contents for Codex {
    fn belongings(&self, cx: &Context, store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        Ok(Belonging::all(self.contents(cx, session)?, titles::contents(cx, &store.base, &session.id_text())?))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let threads = |database: PathBuf| Content::rows(&database, "threads", "id, *", "1", &[]);
        Vec::from_iter(titles::state_database(cx, &store.base).map(threads))
    }
}

/// The subagents of a store that started at or after `since`. Only a thread's own header names its parent.
struct Children {
    since: i64,
    by_parent: BySession<Session>,
}

impl Children {
    fn started_since(cx: &Context, base: &Path, since: i64) -> Result<Self, Cancelled> {
        let mut threads = rollouts::threads(rollouts::in_store(cx, base));
        threads.retain(|thread| thread.started_at.is_none_or(|at| at.seconds >= since));
        let parents = cx.map(&threads, HEADERS_PER_THREAD, |cx, thread| Codex.parent_id(cx, thread))?;
        let by_parent = parents.into_iter().zip(threads).filter_map(|(parent, child)| Some((parent?, child))).collect();
        Ok(Self { since, by_parent })
    }
}

/// A detail of the thread's own header, which in the bare format is the whole record.
fn in_header(cx: &Context, session: &Session, keys: &[&str]) -> Lookup {
    let files = rollouts::in_order(cx, session)?;
    scan::first(cx, files.first().unwrap_or(&session.path), 1, |header| {
        header.get("payload").or(header).dig(keys).non_blank_string()
    })
}

fn directory(record: Json) -> Option<String> {
    let [kind, payload] = record.pick(["type", "payload"]);
    if kind.equals("session_meta") || kind.equals("turn_context") {
        return payload.get("cwd").as_string();
    }
    // The bare format names it only in the context that it sends to the model.
    payload.or(record).get("content").objects().find_map(|block| {
        let text = block.get("text").as_str().filter(|text| text.starts_with("<environment_context>"))?;
        let labelled = || text.lines().find_map(|line| line.trim().strip_prefix("Current working directory: "));
        markup::inside(&text, "cwd").or_else(labelled).map(String::from)
    })
}

/// The TypeScript CLI of 2025 kept a thread as one document.
fn read_document(path: PathBuf) -> Box<dyn Pass> {
    read::once(move |_, out| {
        let document = documents::load_with_list(&path, "items", out).unwrap_or_default();
        documents::each_message(document.root().get("items"), out, |_, item, out| {
            items::message(item, item, None, &out.want).into_iter().for_each(|message| out.message(message));
        });
        Ok(())
    })
}
