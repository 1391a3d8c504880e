//! The tool calls of one session, in order, each with its result.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use crate::agents::Toolbox;
use crate::conversation::tools::{Exchange, ToolCall};
use crate::conversation::{Conversation, Entry, Item};
use crate::model::{Fact, Ownership, Role, Want};
use crate::query::ReadableSession;
use crate::read::Reading;
use crate::{Cancelled, Context};

/// A call, and its place in its session.
pub struct PlacedCall {
    pub call: ToolCall,
    /// That of its message.
    pub index: usize,
    /// The last thing that was asked before it.
    pub prompt: Option<Arc<str>>,
    pub ownership: Ownership,
}

pub struct SessionCalls {
    readable: Arc<ReadableSession>,
    want: Want,
    project: Option<String>,
    toolbox: Toolbox,
    entries: Entries,
    /// With the index of its message.
    prompt: Option<(Arc<str>, usize)>,
    calls_given: usize,
    /// The results that come too long after their calls to be waited for, by the number of the call.
    late_results: Option<HashMap<usize, Exchange>>,
}

impl SessionCalls {
    /// `listed` is the session that this one is a subagent of.
    pub fn open(
        cx: &Context,
        readable: Arc<ReadableSession>,
        listed: Option<&ReadableSession>,
        want: Want,
    ) -> Result<Self, Cancelled> {
        let project = match (readable.project(cx)?, listed) {
            (None, Some(listed)) => listed.project(cx)?,
            (project, _) => project,
        };
        let entries = Entries::open(cx, &readable, &want)?;
        Ok(Self {
            toolbox: *readable.toolbox(),
            readable,
            want,
            project,
            entries,
            prompt: None,
            calls_given: 0,
            late_results: None,
        })
    }

    /// Leaves the inputs unread, so that every call is of the kind `Other` and has no command or files.
    pub fn without_actions(self) -> Self {
        Self { toolbox: Toolbox { tools: &[], ..self.toolbox }, ..self }
    }

    /// The next calls, possibly none; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn next_batch(&mut self, cx: &Context) -> Result<Option<Vec<PlacedCall>>, Cancelled> {
        if !self.entries.fill(cx)? {
            return Ok(None);
        }
        if self.entries.has_given_up && self.late_results.is_none() {
            self.late_results = Some(cx.ignoring_damage(|| self.find_late_results(cx))?);
        }
        Ok(Some(std::mem::take(&mut self.entries.ready).into_iter().filter_map(|entry| self.place(entry)).collect()))
    }

    fn place(&mut self, entry: Entry) -> Option<PlacedCall> {
        let mut exchange = match entry.item {
            Item::Tool(exchange) => exchange.call.is_some().then_some(exchange)?,
            Item::Part(part) => {
                let asked = part.asked().filter(|text| entry.role == Role::User && !text.trim().is_empty())?;
                let earlier =
                    self.prompt.as_ref().filter(|(_, index)| *index == entry.index).map_or("", |(text, _)| text);
                self.prompt = Some(([earlier, asked].concat().into(), entry.index));
                return None;
            }
        };
        if let Some(late) = self.late_results.as_mut().and_then(|late| late.remove(&self.calls_given)) {
            exchange = Exchange { call: exchange.call, ..late };
        }
        self.calls_given += 1;
        let call = ToolCall::new(exchange, entry.at, &self.toolbox, self.project.as_deref());
        let prompt = self.prompt.as_ref().map(|(text, _)| text.clone());
        Some(PlacedCall { call, index: entry.index, prompt, ownership: entry.ownership })
    }

    /// Reads the session once more, and keeps only the results that stand alone after their calls were given up.
    fn find_late_results(&self, cx: &Context) -> Result<HashMap<usize, Exchange>, Cancelled> {
        let mut entries = Entries::open(cx, &self.readable, &self.want)?;
        let (mut unanswered, mut late, mut calls) = (HashMap::default(), HashMap::default(), 0);
        while entries.fill(cx)? {
            for entry in entries.ready.drain(..) {
                let Item::Tool(exchange) = entry.item else { continue };
                let id = exchange.call.iter().chain(&exchange.result).find_map(|part| part.call_id.clone());
                let waiting = id.as_ref().and_then(|id| unanswered.remove(id));
                if exchange.call.is_none() {
                    late.extend(waiting.map(|number| (number, exchange)));
                    continue;
                }
                unanswered.extend(id.filter(|_| exchange.result.is_none()).map(|id| (id, calls)));
                calls += 1;
            }
        }
        Ok(late)
    }
}

struct Entries {
    reading: Reading,
    conversation: Conversation,
    ready: VecDeque<Entry>,
    /// A call has gone without its result before the end of the log.
    has_given_up: bool,
}

impl Entries {
    fn open(cx: &Context, readable: &ReadableSession, want: &Want) -> Result<Self, Cancelled> {
        Ok(Self {
            reading: readable.read(cx, want)?,
            conversation: Conversation::default(),
            ready: VecDeque::new(),
            has_given_up: false,
        })
    }

    /// Reads a batch, unless entries are ready. `false` at the end.
    fn fill(&mut self, cx: &Context) -> Result<bool, Cancelled> {
        if !self.ready.is_empty() {
            return Ok(true);
        }
        let Some(facts) = self.reading.next_batch(cx)? else { return Ok(false) };
        for fact in facts {
            if let Fact::Message(message) = fact {
                self.conversation.push(message);
                self.ready.extend(self.conversation.settled());
            }
        }
        self.has_given_up |= self.ready.iter().any(|entry| {
            matches!(&entry.item, Item::Tool(Exchange { call: Some(call), result: None, .. }) if call.call_id.is_some())
        });
        if self.reading.is_finished() {
            self.ready.extend(self.conversation.rest());
        }
        Ok(true)
    }
}
