//! Counting tool calls and their failures.

use std::time::Duration;

use foldhash::HashMap;
use strum::EnumString;

use super::{Filter, SessionCalls};
use crate::conversation::tools::{ToolCall, shell};
use crate::model::{ToolStatus, Want};
use crate::query::{Examine, Identified, Member, Progress, ReadableSession, WithoutCopies};
use crate::{Cancelled, Context};

/// Next to nothing is kept of a call, and the threads wait for each other after each step.
const STEP_BYTES: u64 = 256 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum By {
    Tool,
    Command,
    File,
    Agent,
}

#[derive(Debug, Default)]
pub struct Counts {
    pub calls: usize,
    pub failed: usize,
    pub denied: usize,
    pub unanswered: usize,
    /// The calls that the log times, and their time together.
    pub timed: usize,
    pub duration: Duration,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub rows: HashMap<String, Counts>,
    /// A call that is in several rows is here once.
    pub total: Counts,
    pub copies: usize,
}

pub struct Query {
    pub filter: Filter,
    pub by: By,
}

/// All that is kept of a call.
pub struct Counted {
    groups: Vec<String>,
    status: ToolStatus,
    duration: Option<Duration>,
}

impl Query {
    pub fn run(&self, cx: &Context, sessions: Vec<ReadableSession>, progress: &Progress) -> Result<Tally, Cancelled> {
        progress.start(sessions.len());
        let (mut sweep, mut tally) = (WithoutCopies::new(sessions, self), Tally::default());
        while let Some(finds) = sweep.step(cx, progress)? {
            for Counted { groups, status, duration } in finds.into_iter().flat_map(|(_, counted)| counted) {
                tally.total.add(status, duration);
                groups.into_iter().for_each(|group| tally.rows.entry(group).or_default().add(status, duration));
            }
        }
        Ok(Tally { copies: sweep.copies(), ..tally })
    }

    /// `None` for a call that belongs in no row, such as one with no command.
    fn count(&self, call: ToolCall, member: &Member) -> Option<Counted> {
        let groups = match self.by {
            By::Tool => vec![call.name.unwrap_or_default()],
            By::Command => vec![shell::program(&call.command?).unwrap_or_default()],
            By::File => {
                call.files().into_iter().filter(|file| self.filter.covers_file(file)).map(String::from).collect()
            }
            By::Agent => vec![member.readable.agent.to_string()],
        };
        (!groups.is_empty()).then_some(Counted { groups, status: call.status, duration: call.duration })
    }
}

impl Examine for &Query {
    type Open = SessionCalls;
    type Found = Identified<Counted>;

    fn step_bytes(&self) -> u64 {
        STEP_BYTES
    }

    fn open(&self, cx: &Context, member: &Member) -> Result<SessionCalls, Cancelled> {
        let want = Want { spills: false, only_outcomes: true, ..Want::tool_calls() };
        let calls = SessionCalls::open(cx, member.readable.clone(), member.listed.as_deref(), want)?;
        let is_by_name =
            matches!(self.by, By::Tool | By::Agent) && self.filter.kinds.is_empty() && self.filter.paths.is_empty();
        Ok(if is_by_name { calls.without_actions() } else { calls })
    }

    fn next(
        &self,
        cx: &Context,
        member: &Member,
        calls: &mut SessionCalls,
    ) -> Result<Option<Vec<Self::Found>>, Cancelled> {
        self.filter.next_with(cx, member, calls, |placed| self.count(placed.call, member))
    }
}

impl Counts {
    fn add(&mut self, status: ToolStatus, duration: Option<Duration>) {
        self.calls += 1;
        self.failed += usize::from(status == ToolStatus::Failed);
        self.denied += usize::from(status == ToolStatus::Denied);
        self.unanswered += usize::from(status == ToolStatus::Unanswered);
        self.timed += usize::from(duration.is_some());
        self.duration = self.duration.saturating_add(duration.unwrap_or_default());
    }
}
