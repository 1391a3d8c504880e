//! Kimi Code, and the Python Kimi CLI before it. A session is a folder, and both call their log `wire.jsonl`.

mod cli;
mod code;
mod context;
mod forks;
mod layout;
mod parts;
mod projects;
mod tools;

use std::path::{Path, PathBuf};

use self::layout::Form;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{AuthorClues, Belonging, Content, Declaration, Documented, ResponseRows, files};
use crate::json::Json;
use crate::model::{Format, Session, Want};
use crate::read::{self, LinePass, Pass};
use crate::source::{file, folder, glob};
use crate::store::{Env, Home, Layer, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Kimi;

const CLI_HOME: Home = Home { name: "kimi_cli", variable: Some("KIMI_SHARE_DIR"), places: &[Place::at("~/.kimi")] };
const CODE_SESSIONS: LayerSpec =
    LayerSpec::sessions("sessions", "sessions", "*/*/agents/main/wire.jsonl", Format::Jsonl).optional();
/// Of a session's logs, the first in this order is the one that is read.
const CLI_SESSIONS: LayerSpec =
    LayerSpec::sessions("cli_sessions", "", "sessions/*/{*/wire.jsonl,*/context.jsonl,*.jsonl}", Format::Jsonl)
        .optional();
const PROMPT_HISTORY: &str = "user-history/*.jsonl";

static DECLARATION: Declaration = Declaration {
    name: "kimi",
    label: "Kimi Code",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    home: Home { name: "kimi_code", variable: Some("KIMI_CODE_HOME"), places: &[Place::at("~/.kimi-code")] },
    variables: &["KIMI_SHARE_DIR"],
    layers: &[CODE_SESSIONS],
    project_folder_level: 4,
    id_prefixes: &["session_", "ses_"],
    response_rows: Some(ResponseRows { id: &["event", "stepUuid"] }),
    resume: Some(&["kimi", "-r"]),
    shared_content: &[PROMPT_HISTORY],
    splits_text: true,
    author_clues: AuthorClues {
        typed_places: &["user-history"],
        tool_marks: &["toolCallId", "tool_call_id", "ToolCall", "ToolCallPart"],
        typed_marks: &["TurnBegin", "SteerInput"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Kimi {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Kimi {
    /// The older program's folder is a layer also where it does not exist, so that an archive has a place for it.
    fn locate(&self, _cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        store.layers.push(Layer { spec: CLI_SESSIONS, path: CLI_HOME.resolve(env)? });
        Ok(store)
    }

    fn effective_layer(&self, cx: &Context, store: &Store) -> usize {
        store.layers.iter().position(|layer| file::exists(cx, &layer.path)).unwrap_or(0)
    }
}

impl List for Kimi {
    fn recognizes(&self, record: Json) -> bool {
        record.get("type").equals("metadata") && record.get("protocol_version").exists()
            || record.dig(&["message", "type"]).equals("TurnBegin")
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(Listing::of(layout::sessions(cx, store)))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        layout::session_at(path)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        let found = files::measure(cx, session);
        session.bytes = Some(layout::places(session).iter().map(|place| folder::size(cx, place)).sum());
        found
    }
}

impl Read for Kimi {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (earlier, log) = (&session.companions[..], &session.path);
        let is_subagent = layout::is_subagent(log);
        if Form::of(cx, log)? != Form::Code {
            return open_cli(cx, &[earlier, std::slice::from_ref(log)].concat(), is_subagent, want);
        }
        let wire = code::Wire::new(cx, log, is_subagent, !earlier.is_empty(), want)?;
        let own = LinePass::boxed(wire, [log.clone()]);
        // A migration copies only what the model could still see, without times or tokens, so the original is read.
        Ok(if earlier.is_empty() { own } else { read::chain(open_cli(cx, earlier, is_subagent, want)?, own) })
    }
}

fn open_cli(cx: &Context, logs: &[PathBuf], is_subagent: bool, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
    let Some(last) = logs.last() else { return Ok(read::nothing()) };
    Ok(match Form::of(cx, last)? {
        Form::Context => LinePass::boxed(context::Lines::new(is_subagent), logs.to_vec()),
        _ => LinePass::boxed(cli::Wire::new(cx, last, is_subagent, want)?, [last.clone()]),
    })
}

impl Describe for Kimi {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        projects::of(cx, &session.path)
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        if layout::is_subagent(&session.path) {
            return Ok(None);
        }
        let state = layout::state(cx, &session.path);
        let title = state.root().pick(["title", "custom_title"]).into_iter().find_map(Json::non_blank_string);
        Ok(title.filter(|title| !matches!(&**title, "New Session" | "Imported session")))
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok((!layout::is_subagent(&session.path)).then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Kimi {
    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(files::inline_ids(session).map(|(parent, _)| parent))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = layout::subagents(cx, session)?;
        children.retain_mut(|child| self.measure(cx, child));
        Ok(children)
    }
}

impl Contents for Kimi {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, layout::places(session)))
    }

    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let logs = session.companions.iter().chain([&session.path]);
        let indexes = logs.filter_map(|log| projects::index_for(log)).map(Content::File);
        Ok(Belonging::all(self.contents(cx, session)?, indexes.collect()))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let history = |home: &Path| glob::find(cx, home, PROMPT_HISTORY);
        Content::files(cx, store.paths(CLI_SESSIONS.kind).flat_map(history))
    }
}
