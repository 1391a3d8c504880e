//! Grok Build: a folder `sessions/<encoded cwd>/<id>/`, whose `summary.json` is the session's path.
//!
//! `updates.jsonl` is the full log. `chat_history.jsonl` is only the model's current context, and is read where there is no log.

mod history;
mod spending;
mod updates;

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::shared::{names, stat};
use super::{Agent, Holding, Lookup};
use crate::json::Document;
use crate::model::{Fidelity, Format, Session, Want, Warning, WarningKind};
use crate::read::{self, LinePass, Pass};
use crate::source::records::Damage;
use crate::source::{document, file, walk};
use crate::store::{Declaration, Documented, LayerSpec, Listing, Store};
use crate::{Cancelled, Context};

pub struct Grok;

const SUMMARIES: &str = "*/*/summary.json";
const UPDATES: &str = "updates.jsonl";
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const INJECTED: &str = "user_info system-reminder system_reminder git_status project_layout rules";

static DECLARATION: Declaration = Declaration {
    name: "grok",
    label: "Grok Build",
    documented: Documented::No,
    verified_on: "2026-08-24",
    fidelity: Fidelity::Full,
    home: ("grok_build", None),
    variables: &[],
    layers: &[
        LayerSpec::folder("sessions", "sessions", SUMMARIES, Format::Json),
        LayerSpec::file("unified_log", "logs/unified.jsonl", Format::Jsonl).optional(),
    ],
    warnings: &[
        "a session with no updates.jsonl has its usage only in logs/unified.jsonl, which drops old rows",
        "this format follows public descriptions, and has not been checked against real output",
    ],
};

impl Agent for Grok {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn list(&self, _cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(stat::list(self, store.paths("sessions").map(|root| (root, SUMMARIES))))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        Session::new(path.parent().map_or(&[][..], walk::name).to_vec(), path, Format::Json)
    }

    fn describe(&self, session: &mut Session) -> bool {
        let [created, updated] = summary(session).root().pick(["created_at", "updated_at"]).map(|time| time.time());
        session.started_at = created;
        let found = stat::describe_folder(session);
        session.updated_at = updated.or(created).or(session.updated_at);
        found
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(utf8_percent_encode(dir, ENCODED).to_string())
    }

    fn project_folder_level(&self) -> usize {
        2
    }

    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let summary = summary(session);
        let model = summary.root().get("current_model_id").shared();
        let subagent = is_subagent(&summary);
        let log = session.path.with_file_name(UPDATES);
        let conversation = if !want.messages && !want.compactions {
            read::once(|_, _| Ok(()))
        } else if log.metadata().is_ok_and(|stat| stat.len() > 0 || !stat.is_file()) {
            LinePass::boxed(updates::Updates::new(updates::rewound_lines(cx, &log)?, model, subagent), [log], want)
        } else {
            let history = history::History::new(model, subagent, session.path.with_file_name("signals.json"));
            LinePass::boxed(history, [session.path.with_file_name("chat_history.jsonl")], want)
        };
        Ok(if want.requests { read::chain(conversation, spending::read(session.clone())) } else { conversation })
    }

    fn project(&self, _cx: &Context, session: &Session) -> Lookup {
        let decoded = names::percent_decoded(&walk::name_text(session.folder(2)));
        // A path too long for a folder's name is kept in a file.
        let in_file = || file::read_line(&session.folder(2).join(".cwd")).filter(|_| !decoded.starts_with('/'));
        Ok(summary(session).root().dig(&["info", "cwd"]).string().or_else(in_file).or(Some(decoded.clone())))
    }

    fn title(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(summary(session)
            .root()
            .pick(["generated_title", "session_summary"])
            .into_iter()
            .find_map(|title| title.filled()))
    }

    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        let summary = summary(session);
        // Only the parent may know.
        let search = || {
            let link =
                walk::glob(session.folder(3), &format!("*/*/subagents/{}", session.id_text())).into_iter().next()?;
            link.ancestors().nth(2).map(walk::name_text)
        };
        Ok(is_subagent(&summary).then(|| summary.root().get("parent_session_id").string().or_else(search)).flatten())
    }

    fn listed_subagents(&self, _cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children: Vec<_> = child_ids(session)
            .iter()
            .filter_map(|id| neighbour(session, id))
            .map(|child| child.child_of(session))
            .collect();
        children.retain_mut(|child| self.describe(child));
        Ok(children)
    }

    fn metadata(&self, _cx: &Context, session: &Session) -> Result<(String, Vec<Warning>), Cancelled> {
        let failure = |cause: &str| {
            ("{}".into(), vec![Warning { kind: WarningKind::Unreadable, text: file::unreadable(&session.path, cause) }])
        };
        Ok(match document::load(&session.path) {
            Ok(loaded) if loaded.document.root().is_object() => (loaded.document.root().source().into(), Vec::new()),
            Ok(loaded) if loaded.damage == Some(Damage::NotAnObject) => ("{}".into(), Vec::new()),
            Ok(_) => failure("not valid JSON"),
            Err(error) => failure(&file::cause(&error)),
        })
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("grok --resume", &session.id_text()))
    }

    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        Ok(Holding::files([session.folder(1).to_owned()]))
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        let histories = store.paths("sessions").flat_map(|root| walk::glob(root, "*/prompt_history.jsonl"));
        Holding::files(histories.chain(store.paths("unified_log").map(Path::to_owned)))
    }
}

fn summary(session: &Session) -> Document {
    document::settings(&session.path)
}

fn is_subagent(summary: &Document) -> bool {
    summary.root().get("session_kind").tag().starts_with("subagent")
}

fn child_ids(session: &Session) -> Vec<String> {
    let id = |meta: PathBuf| {
        document::settings(&meta).root().get("child_session_id").string().or_else(|| meta.parent().map(walk::name_text))
    };
    walk::glob(session.folder(1), "subagents/*/meta.json").into_iter().filter_map(id).collect()
}

/// Another session of the same store, which is in another group if it ran in a worktree.
fn neighbour(session: &Session, id: &str) -> Option<Session> {
    let beside = Some(session.folder(2).join(id).join("summary.json")).filter(|path| path.exists());
    let elsewhere = || walk::glob(session.folder(3), &format!("*/{id}/summary.json")).into_iter().next();
    (names::is_plain_name(id) && !id.contains('*'))
        .then(|| beside.or_else(elsewhere))?
        .map(|path| Grok.session_at(path))
}
