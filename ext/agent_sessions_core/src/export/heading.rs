//! What an export says about a session before its messages.

use foldhash::HashMap;

use super::{Format, Options, totals};
use crate::model::{Fact, Timestamp, Want};
use crate::query::ReadableSession;
use crate::{Cancelled, Context};

/// One for each session. In a document the first is the export's own, and the rest are its subagents'.
#[derive(Debug, Clone, Default)]
pub struct Heading {
    pub agent: String,
    pub label: String,
    pub id: String,
    pub parent_id: Option<String>,
    pub title: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub started_at: Option<Timestamp>,
    /// Where the session is stored. Never written, but it may name the user.
    pub path: String,
    /// The index of the first message to write.
    pub first_message: usize,
    /// Further facts with their names, such as its duration. They hold no text from the log.
    pub notes: Vec<(&'static str, String)>,
}

impl Heading {
    pub fn of(cx: &Context, readable: &ReadableSession, options: &Options) -> Result<Self, Cancelled> {
        let mut heading = Self {
            agent: readable.agent.to_string(),
            label: options.label.clone(),
            id: readable.session.id_text().into_owned(),
            parent_id: readable.parent_id(cx)?,
            title: readable.title(cx)?,
            project: readable.project(cx)?,
            path: readable.session.path.to_string_lossy().into_owned(),
            ..Self::default()
        };
        if matches!(options.format, Format::Json | Format::Jsonl) {
            heading.branch = readable.branch(cx)?;
        } else {
            let first = cx.ignoring_damage(|| first_time(cx, readable))?;
            heading.started_at = first.map_or_else(|| readable.started_at(cx), |at| Ok(Some(at)))?;
        }
        if options.format == Format::Html {
            heading.notes = cx.ignoring_damage(|| totals::of(cx, readable, options))?;
        }
        Ok(heading)
    }
}

/// A subagent that names no branch is on its parent's.
pub fn inherit_branches(headings: &mut [Heading]) {
    let own = |heading: &Heading| Some(((heading.agent.clone(), heading.id.clone()), heading.branch.clone()?));
    let mut known = HashMap::from_iter(headings.iter().filter_map(own));
    for heading in headings.iter_mut().filter(|heading| heading.branch.is_none()) {
        heading.branch = heading.parent_id.clone().and_then(|id| known.get(&(heading.agent.clone(), id)).cloned());
        known.extend(own(heading));
    }
}

/// What the options leave out of a session, in words for its reader.
pub fn left_out(heading: &Heading, options: &Options) -> Option<&'static str> {
    match (heading.first_message > 0, options.selection.without_tools) {
        (true, true) => Some("earlier turns, and tool calls"),
        (true, false) => Some("earlier turns"),
        (false, true) => Some("tool calls"),
        (false, false) => None,
    }
}

/// The first message's time. A file's creation time may only tell when it was copied.
fn first_time(cx: &Context, readable: &ReadableSession) -> Result<Option<Timestamp>, Cancelled> {
    let mut reading = readable.read(cx, &Want::messages())?;
    while let Some(facts) = reading.next_batch(cx)? {
        if let Some(Fact::Message(first)) = facts.into_iter().find(|fact| matches!(fact, Fact::Message(_))) {
            return Ok(first.at);
        }
    }
    Ok(None)
}
