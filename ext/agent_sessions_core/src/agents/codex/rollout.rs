//! The lines of a rollout: `{timestamp, type, payload}`, or in 2025 the bare payloads.

use std::sync::Arc;

use super::counts::{self, TokenCounts};
use super::items;
use super::lineage::Inheritance;
use super::runs::{OpenCalls, Run};
use super::tokens::{CountedRequest, TokenCounter};
use crate::agents::names;
use crate::json::Json;
use crate::model::{
    Billing, Compaction, Message, Ownership, PartKind, Request, Role, Tier, Timestamp, Want, fingerprint,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;

const BOOKKEEPING: &str =
    "world_state inter_agent_communication_metadata dynamic_tools_updated retained_context security_risk_score";

static TOOLS: Keywords = Keywords::new("call_id|_call\"||item_completed|turn_context");
static COMPACTIONS: Keywords = Keywords::new("\"compacted\"");

pub enum Line {
    Thread(String),
    /// The model and the folder of the turn that begins.
    Turn(Option<Arc<str>>, Option<String>),
    /// The tier that later requests ask for, with the event itself if events are wanted.
    Settings(Tier, Option<Box<Message>>),
    WebSearch(Option<Box<Message>>),
    Message(Message),
    /// With the event itself, if events are wanted.
    Ran(Box<(Run, Option<Message>)>),
    Compaction(Compaction),
    Total {
        at: Option<Timestamp>,
        counts: TokenCounts,
    },
    Record {
        at: Option<Timestamp>,
        counts: TokenCounts,
        thread: Option<Box<str>>,
        response: Option<Box<str>>,
        model: Option<Arc<str>>,
    },
}

pub struct Rollout {
    inherited: Inheritance,
    counter: TokenCounter,
    model: Option<Arc<str>>,
    /// The tier, and the searches since the last request, which are the next one's.
    billing: Billing,
    directory: Option<String>,
    open_calls: OpenCalls,
    /// The end of a turn repeats the error that ended it.
    last_error: Option<String>,
}

impl Rollout {
    pub fn new(inherited: Inheritance, session_id: &str) -> Self {
        let mut counter = TokenCounter::default();
        counter.root = fingerprint(inherited.source.as_deref().or(inherited.thread.as_deref()).unwrap_or(session_id));
        Self {
            inherited,
            counter,
            model: None,
            billing: Billing::default(),
            directory: None,
            open_calls: OpenCalls::default(),
            last_error: None,
        }
    }

    fn repeats_error(&mut self, message: &Message) -> bool {
        let error = message.parts.first().filter(|part| part.is_provider_error()).and_then(|part| part.text.clone());
        std::mem::replace(&mut self.last_error, error).is_some_and(|before| Some(before) == self.last_error)
    }

    /// Says where a message's calls ran, and whose they are.
    fn place(&self, message: &mut Message, in_copy: bool) {
        message.parts_of(PartKind::ToolUse).for_each(|call| call.details_mut().directory.clone_from(&self.directory));
        // A copy has the time of the copying, so only its source can say when its calls were made.
        message.ownership = if in_copy && self.inherited.source_exists {
            Ownership::CountedElsewhere
        } else {
            Ownership::copy_if(in_copy)
        };
    }

    fn spend(
        &mut self,
        spent: Option<CountedRequest>,
        at: Option<Timestamp>,
        model: Option<Arc<str>>,
        out: &mut FactSink,
    ) {
        if let Some((key, usage, ownership)) = spent {
            let billing = Billing { web_searches: std::mem::take(&mut self.billing.web_searches), ..self.billing };
            let request = Request::new(key, at, model.or_else(|| self.model.clone()), usage);
            out.request(Request { ownership, billing, ..request });
        }
    }
}

impl LineFormat for Rollout {
    type Step = Line;

    fn filter(want: &Want) -> LineFilter {
        let messages = if want.only_outcomes { LineFilter::of(&TOOLS) } else { LineFilter::for_messages(want) };
        messages.and(want.requests, &counts::KEYWORDS).and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall { latest: &["\"turn_context\"", "\"item_completed\""], same: Some("\"call_id\"") })
    }

    fn decode(record: Json, want: &Want) -> Option<Line> {
        let [kind, payload, timestamp] = record.pick(["type", "payload", "timestamp"]);
        let message = match &*kind.str_or_empty() {
            "response_item" if want.requests && is_web_search(payload) => {
                return Some(Line::WebSearch(items::message(payload, record, timestamp.time(), want).map(Box::new)));
            }
            "response_item" if payload.is_object() => {
                items::message(payload, record, if want.only_counts { None } else { timestamp.time() }, want)
            }
            "event_msg" => return event(payload, record, timestamp, want),
            "inter_agent_communication" => items::mail(payload, record, timestamp.time(), want),
            "realtime_item" => items::spoken(payload, record, timestamp.time(), want),
            "token_usage_record" if want.requests => {
                let [thread, response, model] = payload.pick(["thread_id", "response_id", "model"]);
                let [thread, response] = [thread, response].map(|id| id.as_str().map(Box::from));
                return TokenCounts::in_record(payload).map(|counts| Line::Record {
                    at: timestamp.time(),
                    counts,
                    thread,
                    response,
                    model: model.as_shared_str(),
                });
            }
            "token_usage_record" => None,
            "session_meta" => return payload.get("id").as_string().map(Line::Thread),
            "turn_context" => {
                let directory = want.tool_details.then(|| payload.get("cwd").as_string()).flatten();
                return Some(Line::Turn(payload.get("model").as_shared_str(), directory));
            }
            "compacted" => {
                let replaced = payload.get("replacement_history").items().count();
                return want
                    .compactions
                    .then(|| Line::Compaction(builder::compaction(timestamp.time(), Some(replaced), record)));
            }
            other if names::is_among(other, BOOKKEEPING) => None,
            other if !payload.exists() && items::is_known(other) => items::message(record, record, None, want),
            // The header and the state rows of the bare format.
            "" if !kind.exists()
                && !payload.exists()
                && record.pick(["record_type", "id"]).iter().any(|key| key.exists()) =>
            {
                None
            }
            _ => Some(MessageBuilder::new(want).unrecognized("record type", kind, timestamp.time(), record)),
        };
        message.map(Line::Message)
    }

    fn fold(&mut self, line: Line, out: &mut FactSink) {
        let in_copy = out.record < self.inherited.own_from;
        // A fork's conversation includes what it copied. A subagent's begins with its task.
        let hidden = in_copy && self.inherited.subagent;
        match line {
            Line::Thread(id) if Some(&id) != self.inherited.thread.as_ref() => self.counter.root = fingerprint(&id),
            Line::Turn(model, directory) => (self.model, self.directory) = (model.or(self.model.take()), directory),
            Line::Settings(tier, event) => {
                self.billing.tier = tier;
                event.into_iter().for_each(|event| self.fold(Line::Message(*event), out));
            }
            Line::WebSearch(call) => {
                self.billing.web_searches = self.billing.web_searches.saturating_add((!in_copy).into());
                call.into_iter().for_each(|call| self.fold(Line::Message(*call), out));
            }
            Line::Ran(ended) => {
                let (run, event) = *ended;
                self.open_calls.add(run);
                event.into_iter().filter(|_| !hidden).for_each(|event| out.message(event));
            }
            Line::Message(mut message) if !hidden => {
                if self.repeats_error(&message) && !out.want.events {
                    return;
                }
                self.open_calls.follow(&mut message, &out.want);
                if out.want.tool_details {
                    self.place(&mut message, in_copy);
                }
                if message.role == Role::Assistant {
                    message.model = self.model.clone();
                } else if self.inherited.subagent {
                    message.delegate();
                }
                out.message(message);
            }
            Line::Compaction(compaction) if !hidden => out.compaction(compaction),
            Line::Total { at, counts } => {
                let spent = self.counter.total(counts, in_copy, &self.inherited);
                self.spend(spent, at, None, out);
            }
            Line::Record { at, counts, thread, response, model } => {
                let spent = self.counter.record(counts, thread.as_deref(), response.as_deref(), &self.inherited);
                self.spend(spent, at, model, out);
            }
            Line::Thread(_) | Line::Message(_) | Line::Compaction(_) => {}
        }
    }

    fn end_file(&mut self, _out: &mut FactSink) {
        self.inherited.own_from = RecordPosition::default();
    }
}

/// Opening a page that a search found is no further search.
fn is_web_search(item: Json) -> bool {
    let action = || item.dig(&["action", "type"]);
    item.get("type").equals("web_search_call") && (action().is_nil() || action().equals("search"))
}

fn event(payload: Json, record: Json, timestamp: Json, want: &Want) -> Option<Line> {
    if want.requests
        && let Some(counts) = TokenCounts::in_event(payload)
    {
        return Some(Line::Total { at: timestamp.time(), counts });
    }
    if want.requests && payload.get("type").equals("thread_settings_applied") {
        let tier = Tier::named(&payload.dig(&["thread_settings", "service_tier"]).str_or_empty());
        let event = MessageBuilder::new(want).event(payload.get("type"), timestamp.time(), record);
        return Some(Line::Settings(tier, event.map(Box::new)));
    }
    let label = want.messages.then(|| payload.get("type"))?;
    let (kind, builder) = (label.str_or_empty(), MessageBuilder::new(want));
    let message = match &*kind {
        "error" => builder.error_event(payload.get("message"), label, timestamp.time(), record),
        "task_complete" => builder.error_event(payload.get("error"), label, timestamp.time(), record),
        _ if want.events => builder.event(label, timestamp.time(), record),
        _ => None,
    };
    match (!want.only_counts).then(|| Run::in_event(&kind, payload, want)).flatten() {
        Some(run) => Some(Line::Ran(Box::new((run, message)))),
        None => message.map(Line::Message),
    }
}
