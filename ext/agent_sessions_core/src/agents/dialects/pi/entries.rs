//! The entries of a session file.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Sender, Variant, blocks};
use crate::agents::names;
use crate::json::Json;
use crate::model::{
    Billing, Key, Message, Origin, Ownership, Part, PartKind, Request, Role, Timestamp, Usage, Want, fingerprint,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{Entry, FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};

static USAGE: Keywords = Keywords::new("\"usage\"|\"session\"|model_change");
static COMPACTIONS: Keywords = Keywords::new("\"compaction\"");

pub struct Entries<V> {
    /// The log's own path, set by [`Self::with_originals_beside`].
    path: Option<PathBuf>,
    subagent: bool,
    fork: Option<Fork>,
    model: Option<Arc<str>>,
    /// When the calls that have no result yet began to run.
    running: HashMap<String, Timestamp>,
    seen: Option<HashSet<u128>>,
    variant: PhantomData<V>,
}

#[derive(Clone, Copy)]
struct Fork {
    /// In milliseconds. What is older than this was copied.
    at: i64,
    copies: Ownership,
}

#[derive(Default)]
pub struct Step {
    entry: Entry,
    /// From the header of a fork: its parent's path, and its own time.
    forked: Option<(String, Timestamp)>,
    model: Option<Arc<str>>,
    sender: Sender,
    call_started: Option<(String, Timestamp)>,
    /// What the entry is known by in another source.
    identity: Option<u128>,
}

impl<V: Variant> Entries<V> {
    pub fn new(subagent: bool) -> Self {
        let (running, variant) = (HashMap::default(), PhantomData);
        Self { path: None, subagent, fork: None, model: None, running, seen: None, variant }
    }

    /// Takes a fork's copies as counted elsewhere whenever its original is in the same folder as `path`. This is for an
    /// agent whose upgrade gives each old file new ids, so that a copy cannot always be matched with its original.
    pub fn with_originals_beside(self, path: &Path) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }

    /// For a log that was copied whole at some time, so that its own header does not say so.
    pub fn copied_at(self, at: Option<Timestamp>) -> Self {
        Self { fork: at.map(|at| Fork { at: at.millis(), copies: Ownership::Copy }), ..self }
    }

    /// Gives each entry only the first time that it comes.
    pub fn without_repeats(self) -> Self {
        Self { seen: Some(HashSet::default()), ..self }
    }

    fn ownership_at(&self, at: Option<Timestamp>) -> Ownership {
        self.fork.filter(|fork| at.is_some_and(|at| at.millis() < fork.at)).map_or(Ownership::Own, |fork| fork.copies)
    }

    fn fork(&self, parent: &str, at: Timestamp) -> Fork {
        let name = parent.rsplit(['/', '\\']).next().filter(|name| names::is_plain_name(name));
        let is_beside = self.path.as_ref().zip(name).is_some_and(|(own, name)| {
            let path = own.with_file_name(name);
            path != *own && path.exists()
        });
        Fork { at: at.millis(), copies: if is_beside { Ownership::CountedElsewhere } else { Ownership::Copy } }
    }

    fn time_results(&mut self, message: &mut Message) {
        let at = message.at;
        for result in message.parts_of(PartKind::ToolResult) {
            let start = result.call_id.as_ref().and_then(|id| self.running.remove(id));
            if start.is_some() && result.details_mut().duration.is_none() {
                result.details_mut().ran_between(start, at);
            }
        }
    }
}

impl<V: Variant> LineFormat for Entries<V> {
    type Step = Step;

    fn filter(want: &Want) -> LineFilter {
        LineFilter::for_messages(want)
            .and(want.requests, &USAGE)
            .and(want.compactions, &COMPACTIONS)
            .and(want.titles, V::title_words())
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Step> {
        let [kind, id, parent, timestamp, message] = record.pick(["type", "id", "parentId", "timestamp", "message"]);
        let (at, mut builder, mut step) = (timestamp.time(), MessageBuilder::new(want), Step::default());
        let holder = if message.is_object() { message } else { record };
        let (usage, model) = if V::is_request(holder) {
            (usage::<V>(holder.get("usage")), holder.get("responseModel").or(holder.get("model")).as_shared_str())
        } else {
            (None, None)
        };
        let name = kind.str_or_empty();
        step.entry.title = want.titles.then(|| V::title(&name, record)).flatten();
        let mapped = match &*name {
            "session" => {
                let parent = record.get("parentSession").or(record.get("branchedFrom")).as_text();
                return Some(Step { forked: parent.zip(at), ..step });
            }
            "message" if message.is_object() => {
                step.sender = V::sender(message);
                want.messages.then(|| V::message(builder, message, at, record)).flatten()
            }
            "custom_message" => {
                blocks(&mut builder, record.get("content"));
                Some(builder.finish(Role::System, at, record))
            }
            "branch_summary" => {
                builder.push(Part::text(record.get("summary").text_or_empty()));
                Some(builder.finish(Role::System, at, record))
            }
            "custom" => {
                step.call_started = want.tool_details.then(|| V::call_started(record)).flatten();
                None
            }
            "model_change"
            | "compaction"
            | "session_info"
            | "thinking_level_change"
            | "usage"
            | "label"
            | "context_edit" => None,
            other if V::BOOKKEEPING.contains(&other) => None,
            _ => Some(builder.unrecognized("record type", kind, at, record)),
        };
        // An id of eight digits is not unique across files, so the key also has the times and the counts.
        let likeness =
            fingerprint((timestamp.source(), holder.get("timestamp").source(), usage.as_ref().map(Usage::counts)));
        let key = id.as_str().map_or(Key::Likeness(likeness), |id| Key::id((id, likeness)));
        step.model = if kind.equals("model_change") { V::chosen_model(record).map(Arc::from) } else { model.clone() };
        step.identity = V::MAY_REPEAT.then(|| match id.as_str() {
            Some(id) => fingerprint((id, at.map(Timestamp::millis))),
            None => fingerprint(record.source()),
        });
        let one_hour_writes = holder.dig(&["usage", "cacheWrite1h"]).count_up_to(u32::MAX);
        let billing = Billing { one_hour_writes, ..Billing::default() };
        step.entry = Entry {
            request: usage.clone().map(|usage| Request { billing, ..Request::new(key, at, model.clone(), usage) }),
            message: mapped.map(|message| Message { usage, model, ..message }),
            compaction: kind.equals("compaction").then(|| builder::compaction(at, None, record)),
            // A line that only holds the title is no part of the tree.
            link: builder::link(want, id, parent).filter(|_| id.exists() || !V::BOOKKEEPING.contains(&&*name)),
            title: step.entry.title,
        };
        Some(step)
    }

    fn fold(&mut self, mut step: Step, out: &mut FactSink) {
        if self.seen.as_mut().zip(step.identity).is_some_and(|(seen, identity)| !seen.insert(identity)) {
            return;
        }
        self.running.extend(step.call_started);
        self.fork = self.fork.or_else(|| step.forked.map(|(parent, at)| self.fork(&parent, at)));
        self.model = step.model.or(self.model.take());
        if let Some(request) = &mut step.entry.request {
            request.model = self.model.clone();
            request.ownership = self.ownership_at(request.at);
        }
        if let Some(message) = step.entry.message.as_mut().filter(|_| out.want.tool_details) {
            message.ownership = self.ownership_at(message.at);
            self.time_results(message);
        }
        if let Some(message) = &mut step.entry.message {
            match (step.sender, self.subagent) {
                (Sender::Person, _) | (Sender::NotRecorded, false) => {}
                (Sender::Agent, false) => message.parts_of(PartKind::Text).for_each(|it| it.origin = Origin::Injected),
                (_, true) => message.delegate(),
            }
        }
        out.entry(step.entry);
    }
}

/// The output count holds the reasoning.
fn usage<V: Variant>(usage: Json) -> Option<Usage> {
    let cost = usage.get("cost");
    let counts = Usage::under_keys(usage, ["input", "output", "cacheRead", "cacheWrite", V::REASONING]);
    Usage { cost: cost.get("total").or(cost).cost(), ..counts }.without_reasoning_in_output().recorded()
}
