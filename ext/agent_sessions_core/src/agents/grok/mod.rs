//! Grok Build: a folder `sessions/<encoded cwd>/<id>/`, whose `summary.json` is the session's path.
//!
//! `updates.jsonl` is the full log. `chat_history.jsonl` is only the model's current context, and is read where there is no log.

mod family;
mod history;
mod results;
mod rewinds;
mod tokens;
mod tools;
mod turns;
mod updates;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use self::history::History;
use self::updates::Updates;
use super::dialects::settings;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Retention, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, files, names};
use crate::json::{Document, Json};
use crate::model::{Detail, Format, Session, Want, Warning};
use crate::read::{self, LinePass, Pass};
use crate::source::line_filter::LineFilter;
use crate::source::records::Damage;
use crate::source::{document, file, glob, paths, scan};
use crate::store::{Home, LayerSpec, Place, Store};
use crate::{Cancelled, Context};

pub struct Grok;

const DEFAULT_RETENTION_DAYS: u64 = 30;
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static DECLARATION: Declaration = Declaration {
    name: "grok",
    label: "Grok Build",
    verified_on: "2026-08-24",
    warnings: &[
        "a session with no updates.jsonl has its usage only in logs/unified.jsonl, which drops old rows",
        "this format follows public descriptions, and has not been checked against real output",
    ],
    home: Home { name: "grok_build", variable: Some("GROK_HOME"), places: &[Place::at("~/.grok")] },
    layers: &[
        LayerSpec::sessions("sessions", "sessions", family::SUMMARIES, Format::Json),
        LayerSpec::side_file("unified_log", turns::SHARED_LOG, Format::Jsonl),
    ],
    project_folder_level: 2,
    resume: Some(&["grok", "--resume"]),
    shared_content: &[turns::SHARED_LOG],
    splits_text: true,
    author_clues: AuthorClues {
        typed_places: &["prompt_history."],
        tool_marks: &["toolCallId", "tool_result", "tool_use"],
        typed_marks: &["user_message_chunk"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Grok {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Grok {
    fn retention(&self, cx: &Context, base: &Path) -> Option<Retention> {
        let config = settings::load_toml(cx, &base.join("config.toml"));
        let days = config.get("storage").and_then(|storage| storage.get("cleanup_ttl_days")?.as_integer());
        Some(Retention::new(
            days.and_then(|days| days.try_into().ok()).filter(|days| *days > 0),
            DEFAULT_RETENTION_DAYS,
        ))
    }
}

impl List for Grok {
    fn recognizes(&self, record: Json) -> bool {
        record.get("method").equals("session/update") && record.dig(&["params", "update"]).is_object()
    }

    fn session_at(&self, path: PathBuf) -> Session {
        family::session_at(path)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        let [created, updated] = summary(cx, session).root().pick(["created_at", "updated_at"]).map(Json::time);
        session.started_at = created;
        let found = files::measure_folder(cx, session);
        session.updated_at = updated.or(created).or(session.updated_at);
        found
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(utf8_percent_encode(dir, ENCODED).to_string())
    }
}

impl Read for Grok {
    fn watched(&self, _cx: &Context, session: &Session) -> Vec<PathBuf> {
        [updates::FILE, "chat_history.jsonl"].map(|name| session.path.with_file_name(name)).into()
    }

    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let conversation =
            if want.messages || want.compactions { conversation(cx, session, want)? } else { read::nothing() };
        Ok(if want.requests { read::chain(conversation, tokens::read(session.clone())) } else { conversation })
    }

    fn metadata(&self, cx: &Context, session: &Session) -> Result<String, Cancelled> {
        match document::load(&session.path) {
            Ok(loaded) if loaded.document.root().is_object() => return Ok(loaded.document.root().source().into()),
            Ok(loaded) if loaded.damage == Some(Damage::NotAnObject) => {}
            Ok(_) => cx.report(Warning::unreadable(&session.path, "not valid JSON")),
            Err(error) => cx.report(Warning::of_io(&session.path, &error)),
        }
        Ok("{}".into())
    }
}

impl Describe for Grok {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let decoded = names::percent_decoded(&paths::name_text(session.folder(2)));
        // A path too long for a folder's name is kept in a file.
        let in_file = || file::read_line(cx, &session.folder(2).join(".cwd")).filter(|_| !decoded.starts_with('/'));
        Ok(summary(cx, session).root().dig(&["info", "cwd"]).as_string().or_else(in_file).or(Some(decoded.clone())))
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(summary(cx, session).root().get("head_branch").non_blank_string())
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        struct Versions(HashMap<String, String>);

        let log = session.folder(4).join(turns::SHARED_LOG);
        let versions = cx.until_changed(&[&log], || {
            let mut first = HashMap::default();
            scan::each(cx, &log, &LineFilter::ALL, |_, row| {
                if let [Some(id), Some(version)] = row.pick(["sid", "ver"]).map(Json::non_blank_string) {
                    first.entry(id).or_insert(version);
                }
            })?;
            Ok(Versions(first))
        })?;
        Ok(versions.0.get(&*session.id_text()).cloned())
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let summary = summary(cx, session);
        Ok(summary.root().pick(["generated_title", "session_summary"]).into_iter().find_map(Json::non_blank_string))
    }

    fn lifetime(&self, cx: &Context, session: &Session) -> Result<Option<Duration>, Cancelled> {
        let base = session.folder(4);
        Ok(cx.until_changed(&[&base.join("config.toml")], || Ok(self.retention(cx, base)))?.map(Retention::duration))
    }
}

impl Subagents for Grok {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        let summary = summary(cx, session);
        if !is_subagent(&summary) {
            return Ok(None);
        }
        let [kind, named] = summary.root().pick(["session_kind", "parent_session_id"]);
        // A resumed subagent names the subagent that it continues.
        let parent = Detail::if_some(named.as_string().filter(|_| !kind.equals("subagent_resume")));
        Ok(parent.or_find(|| family::listing_parent(cx, session))?.or_else(|| named.as_string()))
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = Vec::new();
        for id in family::child_ids(cx, session) {
            children.extend(family::neighbour(cx, session, &id)?.map(|child| child.child_of(session)));
        }
        children.retain_mut(|child| self.measure(cx, child));
        Ok(children)
    }
}

impl Contents for Grok {
    fn belongings(&self, cx: &Context, store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let shared = [session.folder(2).join(".cwd"), store.base.join(turns::SHARED_LOG)].map(Content::File);
        Ok(Belonging::all(self.contents(cx, session)?, shared.into()))
    }

    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, [session.folder(1).to_owned()]))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        Content::files(cx, store.paths("sessions").flat_map(|root| glob::find(cx, root, "*/prompt_history.jsonl")))
    }
}

fn conversation(cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
    // A live reading has to hear that it is half written.
    let summary = if want.live.is_some() { document::side_file(cx, &session.path) } else { summary(cx, session) };
    let (model, subagent) = (summary.root().get("current_model_id").as_shared_str(), is_subagent(&summary));
    let log = session.path.with_file_name(updates::FILE);
    if file::stat(cx, &log).is_some_and(|stat| stat.len() > 0 || !stat.is_file()) {
        let mut updates = Updates::new(rewinds::rewound_lines(cx, &log)?, model, subagent);
        if want.tool_details {
            updates.durations = tools::durations(cx, &log.with_file_name("events.jsonl"))?;
            updates.forked_at = summary.root().get("forked_at").time();
        }
        return Ok(LinePass::boxed(updates, [log]));
    }
    let signals = want.compactions.then(|| document::settings(cx, &session.path.with_file_name("signals.json")));
    let history = History::new(model, subagent, signals.unwrap_or_default());
    Ok(LinePass::boxed(history, [session.path.with_file_name("chat_history.jsonl")]))
}

fn summary(cx: &Context, session: &Session) -> Document {
    document::settings(cx, &session.path)
}

fn is_subagent(summary: &Document) -> bool {
    summary.root().get("session_kind").str_or_empty().starts_with("subagent")
}
