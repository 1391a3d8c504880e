//! Factory Droid: `sessions/<project key>/<uuid>.jsonl`, with the session's token totals in `<uuid>.settings.json`.

mod family;
mod records;
mod tokens;
mod tools;

use self::family::Header;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Declaration, files};
use crate::json::Json;
use crate::model::{Format, Session, Want};
use crate::read::{LinePass, Pass};
use crate::source::{file, scan};
use crate::store::{Home, LayerSpec, Place};
use crate::{Cancelled, Context};

pub struct Droid;

/// Older logs have no folder for their project.
const LOGS: &str = "{*/,}*.jsonl";
const RECORDS_BEFORE_BRANCH: usize = 5;

static DECLARATION: Declaration = Declaration {
    name: "droid",
    label: "Factory Droid",
    verified_on: "2026-12-25",
    home: Home { name: "droid", variable: Some("FACTORY_HOME_OVERRIDE"), places: &[Place::at("~")] },
    under: Some(".factory"),
    layers: &[LayerSpec::sessions("sessions", "sessions", LOGS, Format::Jsonl)],
    resume: Some(&["droid", "--resume"]),
    author_clues: AuthorClues { tool_marks: &["tool_result", "tool_use"], ..AuthorClues::NONE },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Droid {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Droid {}

impl List for Droid {
    fn recognizes(&self, record: Json) -> bool {
        let [kind, id, owner] = record.pick(["type", "id", "owner"]);
        kind.equals("session_start") && id.exists() && owner.exists()
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        session.companions = Vec::from_iter(Some(tokens::file(&session.path)).filter(|path| file::exists(cx, path)));
        files::measure(cx, session)
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(dir.replace('/', "-"))
    }
}

impl Read for Droid {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let header = Header::of(cx, &session.path)?;
        let total = if want.requests { tokens::total(cx, session, &header)? } else { None };
        Ok(LinePass::boxed(records::Records::new(header, total), [session.path.clone()]))
    }

    fn is_branching(&self, _cx: &Context, _session: &Session) -> Result<bool, Cancelled> {
        Ok(true)
    }
}

impl Describe for Droid {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Header::of(cx, &session.path)?.project)
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Header::of(cx, &session.path)?.title)
    }

    /// It is only in the description of the project that the model is given first.
    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        scan::first(cx, &session.path, RECORDS_BEFORE_BRANCH, |record| {
            let [content, visibility] = record.get("message").pick(["content", "visibility"]);
            let reminders = content.items().filter(|_| visibility.equals("llm_only")).map(|block| block.get("text"));
            reminders.chain([record.get("systemInfoText")]).find_map(|text| branch_in(&text.as_str()?))
        })
    }
}

impl Subagents for Droid {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(Header::of(cx, &session.path)?.caller)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let logs = family::called_by(cx, session)?;
        let mut children = Vec::from_iter(logs.into_iter().map(|log| self.session_at(log).child_of(session)));
        children.retain_mut(|child| self.measure(cx, child));
        Ok(children)
    }
}

impl Contents for Droid {}

fn branch_in(reminder: &str) -> Option<String> {
    let status = reminder.split_once("% git status --short --branch\n## ")?.1.lines().next()?;
    let name = status.trim_start_matches("No commits yet on ").split("...").next()?.split([' ', '<']).next()?;
    Some(name.to_owned()).filter(|name| !name.is_empty() && name != "HEAD")
}
