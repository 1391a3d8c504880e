//! Finding text in messages, a step at a time, so that the first matches come before the last session is opened.

use std::collections::VecDeque;
use std::sync::Arc;

pub use super::matcher::{Excerpt, Matcher};
use super::sweep::LARGE_BYTES;
use super::{Period, Progress, Subject, Troubles};
use crate::model::{Fact, Message, Part, PartKind, Role, Timestamp, Want};
use crate::read::Reading;
use crate::{Cancelled, Context};

/// How much one step reads, at first and at most.
const FIRST_STEP_BYTES: u64 = 2 * 1024 * 1024;
const STEP_BYTES: u64 = 64 * 1024 * 1024;
/// What a session counts for at least, and when its size is not known.
const SESSION_BYTES: u64 = 64 * 1024;

/// The kinds of text that a search can look in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Prompts,
    Replies,
    Thinking,
    Tools,
    /// What the agent injected, and system messages.
    Context,
}

impl Place {
    pub const ALL: [Self; 5] = [Self::Prompts, Self::Replies, Self::Thinking, Self::Tools, Self::Context];

    pub fn name(self) -> &'static str {
        ["prompts", "replies", "thinking", "tools", "context"][self as usize]
    }
}

/// One matching message.
pub struct Match {
    /// The index of the listed session that it is in or under.
    pub index: usize,
    pub subagent: Option<Arc<Subject>>,
    pub at: Option<Timestamp>,
    pub role: Role,
    pub place: Place,
    pub excerpt: Excerpt,
}

#[derive(Default)]
pub struct Step {
    pub matches: Vec<Match>,
    pub troubles: Troubles,
}

pub struct Criteria {
    pub matcher: Matcher,
    pub places: Vec<Place>,
    pub period: Period,
}

#[derive(Clone)]
struct Task {
    index: usize,
    subject: Arc<Subject>,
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
    pub fn new(subjects: Vec<Subject>, criteria: Arc<Criteria>) -> Self {
        let tools = criteria.places.contains(&Place::Tools);
        // A tool's text may be put together from several blocks, or be in another file.
        let containing = criteria.matcher.prefilter.clone().filter(|_| !tools);
        let want = Want { tool_text: tools, spills: tools, containing, ..Want::dialogue() };
        let repeats = Subject::repeats(&subjects);
        let tasks = subjects.into_iter().enumerate().filter(|(index, _)| !repeats[*index]);
        let tasks =
            tasks.map(|(index, subject)| Task { index, subject: Arc::new(subject), is_subagent: false }).collect();
        Self { criteria, want, tasks, open: None, step_bytes: FIRST_STEP_BYTES }
    }

    /// The next matches, in the order of the subjects; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn step(&mut self, cx: &Context, progress: &Progress) -> Result<Option<Step>, Cancelled> {
        let size = |task: &Task| task.subject.session.bytes.unwrap_or(0).max(SESSION_BYTES);
        if let Some(task) = self.tasks.front().filter(|task| self.open.is_none() && size(task) >= LARGE_BYTES).cloned()
        {
            let (subagents, reading) = (task.subagents(cx)?, task.subject.read(cx, &self.want)?);
            self.tasks.pop_front();
            subagents.into_iter().rev().for_each(|subagent| self.tasks.push_front(subagent));
            progress.advance(usize::from(!task.is_subagent));
            self.open = Some((task, reading));
        }
        let mut step = Step::default();
        if let Some((task, reading)) = &mut self.open {
            reading.next_batch(cx)?.into_iter().flatten().for_each(|fact| self.criteria.examine(task, fact, &mut step));
            self.open.take_if(|(_, reading)| reading.is_finished());
            return Ok(Some(step));
        }
        let mut bytes = 0;
        let fits = |task: &&Task| {
            let before = bytes;
            bytes += size(task);
            size(task) < LARGE_BYTES && before < self.step_bytes
        };
        let tasks: Vec<_> = self.tasks.iter().take_while(fits).cloned().collect();
        let (criteria, want) = (&self.criteria, &self.want);
        for found in cx.map(&tasks, 1, |cx, task| criteria.search_family(cx, task, want))? {
            step.matches.extend(found.matches);
            step.troubles.add(found.troubles);
        }
        progress.advance(self.tasks.drain(..tasks.len()).filter(|task| !task.is_subagent).count());
        self.step_bytes = (self.step_bytes * 4).min(STEP_BYTES);
        Ok((!tasks.is_empty()).then_some(step))
    }
}

impl Task {
    fn subagents(&self, cx: &Context) -> Result<Vec<Self>, Cancelled> {
        let all = if self.is_subagent { Vec::new() } else { self.subject.unlisted_descendants(cx)? };
        Ok(all
            .into_iter()
            .map(|subject| Self { index: self.index, subject: Arc::new(subject), is_subagent: true })
            .collect())
    }
}

impl Criteria {
    fn search_family(&self, cx: &Context, task: &Task, want: &Want) -> Result<Step, Cancelled> {
        let mut step = Step::default();
        for member in std::iter::once(task).chain(&task.subagents(cx)?) {
            member.subject.read(cx, want)?.for_each(cx, |fact| self.examine(member, fact, &mut step))?;
        }
        Ok(step)
    }

    fn examine(&self, task: &Task, fact: Fact, step: &mut Step) {
        match fact {
            Fact::Message(message) if self.is_in_period(&message, &task.subject) => {
                let Some((place, excerpt)) = message.parts.iter().find_map(|part| self.find(message.role, part)) else {
                    return;
                };
                let subagent = task.is_subagent.then(|| task.subject.clone());
                step.matches.push(Match {
                    index: task.index,
                    subagent,
                    at: message.at,
                    role: message.role,
                    place,
                    excerpt,
                });
            }
            Fact::Warning(warning) => step.troubles.note(&task.subject, &warning),
            _ => {}
        }
    }

    fn is_in_period(&self, message: &Message, subject: &Subject) -> bool {
        message.at.or(subject.session.updated_at).is_none_or(|at| self.period.contains(self.period.millis(at)))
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
