//! The log of Kimi Code. It has each prompt and each request's usage three times, and each reply twice.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use super::{parts, tools};
use crate::json::Json;
use crate::model::{
    Compaction, Key, Message, Origin, Ownership, PartKind, Request, Role, Timestamp, Usage, Want, Zone, fingerprint,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;
use crate::source::scan;
use crate::{Cancelled, Context};

static USAGE: Keywords = Keywords::new("usage.record|llm.request|\"forked\"");
static MODELS: Keywords = Keywords::new("usage.record|llm.request");
static COMPACTIONS: Keywords = Keywords::new("apply_compaction");
static FORKS: Keywords = Keywords::new("\"forked\"");

#[derive(Default)]
pub struct Wire {
    is_subagent: bool,
    /// What a migration wrote has this time or none. It is passed over, since its original is read.
    imported_at: Option<i64>,
    /// The messages before this are a fork's copies.
    last_fork: Option<RecordPosition>,
    model: Option<Arc<str>>,
    /// Of the request whose reply is being written.
    usage: Option<Usage>,
    /// Requests with their lines. They are held back, since a later `forked` record would make them copies.
    requests: Vec<(u64, Request)>,
    /// An input is logged when it is submitted and when it is appended to the context, in either order. These are the
    /// turn's records of each kind whose other record has not come.
    submitted: Unmatched,
    appended: Unmatched,
}

#[derive(Default)]
struct Unmatched(VecDeque<Input>);

impl Unmatched {
    /// Injected text is only ever appended, and would pile up.
    const MOST: usize = 16;

    fn add(&mut self, input: Input) {
        if self.0.len() == Self::MOST {
            self.0.pop_front();
        }
        self.0.push_back(input);
    }

    fn take_twin_of(&mut self, input: &Input) -> bool {
        self.0.iter().position(|twin| twin.is(input)).and_then(|at| self.0.remove(at)).is_some()
    }
}

pub struct Step {
    at: Option<Timestamp>,
    record: Record,
}

enum Record {
    Prompt(Input, Message),
    Steer(Input, Message),
    Appended(Input, Message),
    Reply(Message),
    Other(Message),
    Model(Option<Arc<str>>),
    Spent { request: Request, is_for_a_reply: bool },
    Compacted(Compaction),
    Forked,
}

/// What two records of one input have in common.
pub struct Input {
    id: Option<String>,
    text: u128,
}

impl Input {
    fn of(id: Json, message: &Message) -> Self {
        Self { id: id.as_string(), text: fingerprint(Vec::from_iter(message.parts.iter().map(|part| &part.text))) }
    }

    fn is(&self, other: &Self) -> bool {
        self.id.as_ref().zip(other.id.as_ref()).map_or(self.text == other.text, |(one, other)| one == other)
    }
}

impl Wire {
    pub fn new(
        cx: &Context,
        log: &Path,
        is_subagent: bool,
        has_original: bool,
        want: &Want,
    ) -> Result<Self, Cancelled> {
        let created = || scan::first(cx, log, 1, |header| header.get("created_at").integer());
        Ok(Self {
            is_subagent,
            imported_at: if has_original { Some(created()?.unwrap_or(0)) } else { None },
            last_fork: if want.tool_details { last_fork(cx, log)? } else { None },
            ..Self::default()
        })
    }

    fn give_requests(&mut self, ownership: Ownership, out: &mut FactSink) {
        for (line, request) in self.requests.drain(..) {
            out.position = line;
            out.request(Request { ownership, ..request });
        }
    }

    /// Notes what a record says, and returns its message. An input is logged twice, and only the first gives one.
    fn apply(&mut self, record: Record, out: &mut FactSink) -> Option<Message> {
        if matches!(record, Record::Prompt(..)) {
            (self.submitted, self.appended) = Default::default();
        }
        match record {
            Record::Steer(input, _) if self.appended.take_twin_of(&input) => {}
            Record::Appended(input, _) if self.submitted.take_twin_of(&input) => {}
            Record::Prompt(input, message) | Record::Steer(input, message) => {
                self.submitted.add(input);
                return Some(message).filter(|message| !message.parts.is_empty());
            }
            Record::Appended(input, message) => {
                self.appended.add(input);
                return Some(message);
            }
            Record::Reply(message) => {
                return Some(Message { model: self.model.clone(), usage: self.usage.clone(), ..message });
            }
            Record::Other(message) => return Some(message),
            Record::Model(model) => (self.model, self.usage) = (model, None),
            Record::Spent { request, is_for_a_reply } => {
                self.usage = is_for_a_reply.then(|| request.usage.clone());
                // The record itself has only the person's alias for the model.
                let request = Request { model: self.model.clone().or(request.model), ..request };
                self.requests.extend(out.want.requests.then_some((out.position, request)));
            }
            Record::Compacted(compaction) => out.compaction(compaction),
            Record::Forked => self.give_requests(Ownership::Copy, out),
        }
        None
    }
}

impl LineFormat for Wire {
    type Step = Step;

    fn filter(want: &Want) -> LineFilter {
        LineFilter::for_messages(want)
            .and(want.requests, &USAGE)
            .and(want.messages, &MODELS)
            .and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        let latest =
            &["\"llm.request\"", "\"usage.record\"", "\"turn.prompt\"", "\"turn.steer\"", "\"context.append_message\""];
        Some(Recall { latest, same: None })
    }

    fn decode(record: Json, want: &Want) -> Option<Step> {
        let [kind, time] = record.pick(["type", "time"]);
        let (at, builder) = (time.millis(Zone::Utc), MessageBuilder::new(want));
        let read = match &*kind.str_or_empty() {
            "llm.request" => Record::Model(record.get("model").as_shared_str()),
            "usage.record" => spent(record, at)?,
            "forked" => Record::Forked,
            "context.apply_compaction" => {
                let replaced = record.get("compactedCount").integer().and_then(|count| count.try_into().ok());
                Record::Compacted(builder::compaction(at, replaced, record))
            }
            _ if !want.messages => return None,
            "turn.prompt" => submitted(builder, record, at, Record::Prompt),
            "turn.steer" => submitted(builder, record, at, Record::Steer),
            "context.append_message" => {
                let body = record.get("message");
                let message = attributed(parts::message(builder, body, at, record), body.get("origin"));
                match message.role {
                    Role::User => Record::Appended(Input::of(body.get("id"), &message), message),
                    _ => Record::Other(message),
                }
            }
            "context.append_loop_event" => loop_event(builder, record, at)?,
            "turn.ended" => Record::Other(builder.error_event(record.get("error"), kind, at, record)?),
            "metadata" | "agent.message.appended" => return None,
            // Bookkeeping has dozens of types, all named `<subject>.<what happened>`.
            other if other.contains('.') => Record::Other(builder.event(kind, at, record)?),
            _ => Record::Other(builder.unrecognized("record type", kind, at, record)),
        };
        Some(Step { at, record: read })
    }

    fn fold(&mut self, step: Step, out: &mut FactSink) {
        let is_imported = self.imported_at.is_some_and(|time| step.at.is_none_or(|at| at.millis() == time));
        let Some(mut message) = self.apply(step.record, out).filter(|_| !is_imported) else { return };
        message.ownership = Ownership::copy_if(self.last_fork.is_some_and(|fork| out.record < fork));
        if self.is_subagent {
            message.delegate();
        }
        out.message(message);
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.give_requests(Ownership::Own, out);
    }
}

fn last_fork(cx: &Context, log: &Path) -> Result<Option<RecordPosition>, Cancelled> {
    let mut last = None;
    scan::each(cx, log, &LineFilter::of(&FORKS), |position, record| {
        last = record.get("type").equals("forked").then_some(position).or(last);
    })?;
    Ok(last)
}

/// Whether a log was copied by a fork, and has had no turn since.
pub fn is_only_a_copy(cx: &Context, log: &Path) -> Result<bool, Cancelled> {
    static TURNS: Keywords = Keywords::new("\"forked\"|turn.prompt|usage.record|context.append_");

    let mut is_copy = false;
    scan::each(cx, log, &LineFilter::of(&TURNS), |_, record| match &*record.get("type").str_or_empty() {
        "forked" => is_copy = true,
        "turn.prompt" | "usage.record" | "context.append_message" | "context.append_loop_event" => is_copy = false,
        _ => {}
    })?;
    Ok(is_copy)
}

/// The input counts are already apart, and the reasoning has no count of its own.
fn spent(record: Json, at: Option<Timestamp>) -> Option<Record> {
    let [counts, alias, scope] = record.pick(["usage", "model", "usageScope"]);
    let keys = ["inputOther", "output", "inputCacheRead", "inputCacheCreation"];
    let [input, output, read, written] = counts.pick(keys).map(Json::count);
    let usage = Usage::from_counts([input, output, read, written, None]).recorded()?;
    let key = Key::Likeness(fingerprint((at.map(Timestamp::millis), usage.counts())));
    let request = Request::new(key, at, alias.as_shared_str(), usage);
    Some(Record::Spent { request, is_for_a_reply: !scope.equals("session") })
}

fn submitted(
    mut builder: MessageBuilder,
    record: Json,
    at: Option<Timestamp>,
    kind: fn(Input, Message) -> Record,
) -> Record {
    let [input, origin, prompt_id, message_id] = record.pick(["input", "origin", "promptId", "messageId"]);
    parts::content(&mut builder, input);
    let message = attributed(builder.finish(Role::User, at, record), origin);
    kind(Input::of(prompt_id.or(message_id), &message), message)
}

fn attributed(mut message: Message, origin: Json) -> Message {
    let text = |key| origin.get(key).text_or_empty();
    let is_typed_command = origin.get("trigger").equals("user-slash");
    let first = match &*origin.get("kind").str_or_empty() {
        "user" | "" => {
            message.attribute(parts::origin);
            return message;
        }
        "system_trigger" if origin.get("name").equals("subagent") => {
            message.delegate();
            return message;
        }
        // A command is stored as the text that it stands for.
        "skill_activation" if is_typed_command => Some(format!("/skill:{} {}", text("skillName"), text("skillArgs"))),
        "plugin_command" if is_typed_command => {
            Some(format!("/{}:{} {}", text("pluginId"), text("commandName"), text("commandArgs")))
        }
        _ => None,
    };
    message.attribute(|_| Origin::Injected);
    if let Some((part, typed)) = message.parts_of(PartKind::Text).next().zip(first) {
        part.origin = Origin::Wrapped(typed.trim_end().to_owned());
    }
    message
}

fn loop_event(mut builder: MessageBuilder, record: Json, at: Option<Timestamp>) -> Option<Record> {
    let event = record.get("event");
    let kind = event.get("type");
    match &*kind.str_or_empty() {
        "content.part" => parts::content(&mut builder, event.get("part")),
        "tool.call" => tools::code_call(&mut builder, event),
        "tool.result" => {
            tools::code_result(&mut builder, event);
            return Some(Record::Other(builder.finish(Role::Tool, at, record)));
        }
        "step.begin" | "step.end" => return builder.event(kind, at, record).map(Record::Other),
        _ => return Some(Record::Other(builder.unrecognized("event type", kind, at, record))),
    }
    Some(Record::Reply(builder.finish(Role::Assistant, at, record)))
}
