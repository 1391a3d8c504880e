//! Finding text in messages, a step at a time, so that the first matches come before the last session is opened.

use std::collections::VecDeque;
use std::sync::Arc;

use strum::{EnumString, IntoStaticStr};

pub use super::matcher::{Excerpt, Matcher};

use super::{LARGE_BYTES, Period, Progress, ReadableSession};
use crate::model::{Fact, Message, Part, PartKind, Role, Timestamp, Want};
use crate::read::Reading;
use crate::{Cancelled, Context};

/// How much one step reads, at first and at most.
const FIRST_STEP_BYTES: u64 = 2 * 1024 * 1024;
const STEP_BYTES: u64 = 64 * 1024 * 1024;
/// What a session counts for at least, and when its size is not known.
const SESSION_BYTES: u64 = 64 * 1024;

/// The kinds of text that a search can look in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Place {
    Prompts,
    Replies,
    Thinking,
    Tools,
    /// What the agent injected, and system messages.
    Context,
}

/// One matching message.
pub struct Match {
    /// The index of the listed session that it is in or under.
    pub index: usize,
    pub subagent: Option<Arc<ReadableSession>>,
    pub at: Option<Timestamp>,
    pub role: Role,
    pub place: Place,
    pub excerpt: Excerpt,
}

pub struct Criteria {
    pub matcher: Matcher,
    pub places: Vec<Place>,
    pub period: Period,
}

#[derive(Clone)]
struct Task {
    index: usize,
    readable: Arc<ReadableSession>,
    is_subagent: bool,
}

pub struct Search {
    criteria: Arc<Criteria>,
    want: Want,
    tasks: VecDeque<Task>,
    /// A large session that is being read a batch at a time.
    open: Option<(Task, Reading)>,
    step_bytes: u64,
}

impl Search {
    pub fn new(sessions: Vec<ReadableSession>, criteria: Arc<Criteria>) -> Self {
        let tools = criteria.places.contains(&Place::Tools);
        // A tool's text may be put together from several blocks, or be in another file.
        let containing = criteria.matcher.prefilter.clone().filter(|_| !tools);
        let want = Want { tool_text: tools, spills: tools, containing, ..Want::dialogue() };
        let repeats = ReadableSession::repeats(&sessions);
        let tasks = sessions.into_iter().enumerate().filter(|(index, _)| !repeats[*index]);
        let tasks =
            tasks.map(|(index, readable)| Task { index, readable: Arc::new(readable), is_subagent: false }).collect();
        Self { criteria, want, tasks, open: None, step_bytes: FIRST_STEP_BYTES }
    }

    /// The next matches, in the order of the sessions; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn step(&mut self, cx: &Context, progress: &Progress) -> Result<Option<Vec<Match>>, Cancelled> {
        let size = |task: &Task| task.readable.session.bytes.unwrap_or(0).max(SESSION_BYTES);
        if let Some(task) = self.tasks.front().filter(|task| self.open.is_none() && size(task) >= LARGE_BYTES).cloned()
        {
            let open = || Ok((task.subagents(cx)?, task.readable.read(cx, &self.want)?));
            let (subagents, reading) = cx.about(|| task.readable.uid(), open)?;
            self.tasks.pop_front();
            subagents.into_iter().rev().for_each(|subagent| self.tasks.push_front(subagent));
            progress.advance(usize::from(!task.is_subagent));
            self.open = Some((task, reading));
        }
        if let Some((task, reading)) = &mut self.open {
            let facts = cx.about(|| task.readable.uid(), || reading.next_batch(cx))?.unwrap_or_default();
            let matches = facts.into_iter().filter_map(|fact| self.criteria.examine(task, fact)).collect();
            self.open.take_if(|(_, reading)| reading.is_finished());
            return Ok(Some(matches));
        }
        let mut bytes = 0;
        let fits = |task: &&Task| {
            let before = bytes;
            bytes += size(task);
            size(task) < LARGE_BYTES && before < self.step_bytes
        };
        let tasks: Vec<_> = self.tasks.iter().take_while(fits).cloned().collect();
        let (criteria, want) = (&self.criteria, &self.want);
        let found = cx.map(&tasks, 1, |cx, task| criteria.search_family(cx, task, want))?;
        progress.advance(self.tasks.drain(..tasks.len()).filter(|task| !task.is_subagent).count());
        self.step_bytes = (self.step_bytes * 4).min(STEP_BYTES);
        Ok((!tasks.is_empty()).then(|| found.into_iter().flatten().collect()))
    }
}

impl Task {
    fn subagents(&self, cx: &Context) -> Result<Vec<Self>, Cancelled> {
        let all = if self.is_subagent { Vec::new() } else { self.readable.unlisted_descendants(cx)? };
        Ok(all
            .into_iter()
            .map(|readable| Self { index: self.index, readable: Arc::new(readable), is_subagent: true })
            .collect())
    }
}

impl Criteria {
    fn search_family(&self, cx: &Context, task: &Task, want: &Want) -> Result<Vec<Match>, Cancelled> {
        let mut matches = Vec::new();
        for member in std::iter::once(task).chain(&cx.about(|| task.readable.uid(), || task.subagents(cx))?) {
            member.readable.for_each(cx, want, |fact| matches.extend(self.examine(member, fact)))?;
        }
        Ok(matches)
    }

    fn examine(&self, task: &Task, fact: Fact) -> Option<Match> {
        let Fact::Message(message) = fact else { return None };
        if !self.is_in_period(&message, &task.readable) {
            return None;
        }
        let (place, excerpt) = message.parts.iter().find_map(|part| self.find(message.role, part))?;
        let subagent = task.is_subagent.then(|| task.readable.clone());
        Some(Match { index: task.index, subagent, at: message.at, role: message.role, place, excerpt })
    }

    fn is_in_period(&self, message: &Message, readable: &ReadableSession) -> bool {
        self.period.covers(message.at.or(readable.session.updated_at))
    }

    fn find(&self, role: Role, part: &Part) -> Option<(Place, Excerpt)> {
        let look = |place: Place, text: Option<&str>| {
            let text = text.filter(|_| self.places.contains(&place))?;
            Some((
                place,
                if place == Place::Tools { self.matcher.find_in_payload(text) } else { self.matcher.find(text) }?,
            ))
        };
        let text = part.text.as_deref();
        match (part.kind, role) {
            (PartKind::ToolUse | PartKind::ToolResult, _) | (PartKind::Text, Role::Tool) => {
                look(Place::Tools, text).or_else(|| look(Place::Tools, part.name.as_deref()))
            }
            (PartKind::Thinking, _) => look(Place::Thinking, text),
            (PartKind::Text, Role::Assistant) => look(Place::Replies, text),
            (PartKind::Text, Role::User) => look(Place::Prompts, part.asked())
                .or_else(|| look(Place::Context, text.filter(|text| Some(*text) != part.asked()))),
            _ => look(Place::Context, text),
        }
    }
}
