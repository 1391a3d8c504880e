//! Codex CLI: `sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`, possibly compressed or archived.
//!
//! A reverted thread continues in a second file. Forks and subagents are threads of their own, and
//! may open with a copy of their parent's lines.

mod items;
mod lineage;
mod rollout;
mod rollouts;
mod spending;

use std::path::{Path, PathBuf};

use lineage::{Header, Inheritance};

use super::shared::{self, markup, names};
use super::{Agent, Holding, Lookup};
use crate::json::Json;
use crate::model::{Fidelity, Format, Session, Want};
use crate::read::{self, LinePass, Pass};
use crate::source::sieve::Sieve;
use crate::source::walk::{self, Walk};
use crate::source::{records, sqlite};
use crate::store::{Declaration, Documented, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct Codex;

/// The header is the first record, unless damage or the bare format put others before the directory.
const RECORDS_BEFORE_CWD: usize = 25;

static DECLARATION: Declaration = Declaration {
    name: "codex",
    label: "Codex CLI",
    documented: Documented::No,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("codex", None),
    variables: &[],
    layers: &[
        LayerSpec::folder("sessions", "sessions", "{*/*/*/rollout-*.jsonl{,.zst},rollout-*.json}", Format::Jsonl),
        LayerSpec::folder("archived", "archived_sessions", "rollout-*.jsonl{,.zst}", Format::Jsonl).optional(),
        LayerSpec::file("history", "history.jsonl", Format::Jsonl).optional(),
        LayerSpec::file("index", "session_index.jsonl", Format::Jsonl).optional(),
    ],
    warnings: &["turning off [history] persistence only stops history.jsonl; full rollouts are still saved"],
};

impl Agent for Codex {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn list(&self, _cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut walk = Walk::default();
        let sessions = rollouts::threads(rollouts::find(&mut walk, store.paths("sessions"), store.paths("archived")));
        Ok(Listing { sessions, warnings: walk.warnings, ..Listing::default() })
    }

    fn session_at(&self, path: PathBuf) -> Session {
        rollouts::session_at(path)
    }

    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if walk::has_suffix(&session.path, ".json") {
            return Ok(read_document(session.path.clone()));
        }
        let files = rollouts::in_order(session);
        let inheritance = Inheritance::of(cx, files.first().unwrap_or(&session.path), want)?;
        Ok(LinePass::boxed(rollout::Rollout::new(inheritance, &session.id_text()), files, want))
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if walk::has_suffix(&session.path, ".json") {
            return Ok(crate::source::document::settings(&session.path).root().dig(&["session", "cwd"]).string());
        }
        records::first(cx, &session.path, RECORDS_BEFORE_CWD, directory)
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let (Some(base), id) = (rollouts::base(&session.path), session.id_text()) else { return Ok(None) };
        let mut name = None;
        records::each(cx, &base.join("session_index.jsonl"), &Sieve::ALL, |_, row| {
            if row.get("id").is(&id) {
                name = row.get("thread_name").filled();
            }
        })?;
        let Some(database) = state_database(base).filter(|_| name.is_none()) else { return Ok(name) };
        let row = cx.query(&database, |db| {
            let columns = sqlite::columns(db, "threads")?;
            let sql = format!("SELECT {} FROM threads WHERE id = ?", sqlite::column_or_null(&columns, "name"));
            sqlite::row(db, &sql, [&id], |cells| cells.text(0))
        });
        Ok(Error::optional(row)?.flatten().flatten().filter(|name| !name.trim().is_empty()))
    }

    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Header::of(cx, &session.path)?.parent)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        const HEADERS_PER_THREAD: usize = 32;
        let candidates = rollouts::started_since(session);
        let parents = cx.map(&candidates, HEADERS_PER_THREAD, |cx, other| self.parent_id(cx, other))?;
        let own =
            candidates.into_iter().zip(parents).filter(|(_, parent)| parent.as_deref() == Some(&session.id_text()));
        Ok(own.filter_map(|(mut child, _)| self.describe(&mut child).then(|| child.child_of(session))).collect())
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("codex resume", &session.id_text()).filter(|_| names::is_uuid(&session.id)))
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        let mut holdings = Holding::files(store.paths("history").chain(store.paths("index")).map(Path::to_owned));
        holdings.extend(
            state_database(&store.base)
                .map(|database| Holding::rows(&database, "threads", "SELECT id, * FROM threads", &[])),
        );
        holdings
    }
}

/// The newest generation of `state_<n>.sqlite`.
fn state_database(base: &Path) -> Option<PathBuf> {
    walk::glob(base, "state_*.sqlite").into_iter().max_by_key(|path| (walk::name(path).len(), path.clone()))
}

fn directory(record: Json) -> Option<String> {
    let [kind, payload] = record.pick(["type", "payload"]);
    if kind.is("session_meta") || kind.is("turn_context") {
        return payload.get("cwd").string();
    }
    // The bare format names it only in the context that it sends to the model.
    payload.or(record).get("content").objects().find_map(|block| {
        let text = block.get("text").str().filter(|text| text.starts_with("<environment_context>"))?;
        let labelled = || text.lines().find_map(|line| line.trim().strip_prefix("Current working directory: "));
        markup::inside(&text, "cwd").or_else(labelled).map(String::from)
    })
}

/// The TypeScript CLI of 2025 kept a thread as one document.
fn read_document(path: PathBuf) -> Box<dyn Pass> {
    read::once(move |_, out| {
        let document = shared::document::load(&path, "items", out, |_, _| None).unwrap_or_default();
        shared::document::each_message(document.root().get("items"), out, |_, item, out| {
            items::message(item, item, None, &out.want).into_iter().for_each(|message| out.message(message));
        });
        Ok(())
    })
}
