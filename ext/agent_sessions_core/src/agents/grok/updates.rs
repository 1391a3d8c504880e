//! `updates.jsonl`: chunks of text to be joined, and several updates for each tool call.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::results;
use crate::agents::dialects::markup;
use crate::json::Json;
use crate::model::{
    Compaction, Message, Origin, Ownership, Part, PartKind, Role, Settling, Signal, Timestamp, Want, Zone, fingerprint,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::growing::GrowingMessage;
use crate::read::{FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;

pub const FILE: &str = "updates.jsonl";
pub const INJECTED: &str = "user_info system-reminder system_reminder git_status project_layout rules";

static COMPACTIONS: Keywords = Keywords::new("compaction_checkpoint");

/// A line's update, and its time. Very old lines are the bare parameters.
pub fn update_and_time(record: Json) -> (Json, Option<Timestamp>) {
    let params = record.get("params").or(record);
    let in_seconds = || Timestamp::from_millis(record.get("timestamp").number()? * 1000.0, Zone::Utc);
    (params.get("update"), params.dig(&["_meta", "agentTimestampMs"]).millis(Zone::Utc).or_else(in_seconds))
}

pub enum Update {
    /// A piece of a message. Pieces with the same fingerprint in a row are one message.
    Chunk(u128, Message),
    Call(Message),
    /// News of a call, with its input if the update has it, and its result if it has ended.
    Progress {
        id: Option<String>,
        input: Option<String>,
        result: Option<Message>,
    },
    Compaction(Compaction),
    /// Ends any run of chunks.
    Boundary,
    Rewind,
    Unrecognized(Message),
    /// The last retry and the end of the turn may both report it.
    Error(Message),
}

#[derive(Default)]
pub struct Updates {
    pub durations: HashMap<String, Duration>,
    /// What is older than this was copied.
    pub forked_at: Option<Timestamp>,
    rewound: Vec<Range<RecordPosition>>,
    model: Option<Arc<str>>,
    subagent: bool,
    chunks: Option<(u128, GrowingMessage)>,
    /// Calls in a row, held until their updates have had the chance to bring a missing input.
    calls: Vec<Message>,
    answered: HashSet<u128>,
    last_error: Vec<Part>,
}

impl Updates {
    pub fn new(rewound: Vec<Range<RecordPosition>>, model: Option<Arc<str>>, subagent: bool) -> Self {
        Self { rewound, model, subagent, ..Self::default() }
    }

    fn close_chunks(&mut self, out: &mut FactSink) {
        let Some((_, chunks)) = self.chunks.take() else { return };
        self.give(chunks, Settling::Settled, out);
    }

    fn give(&self, chunks: GrowingMessage, settling: Settling, out: &mut FactSink) {
        chunks.close(out, |out, mut message| {
            message.attribute(|text| markup::query_origin(text, INJECTED));
            if self.subagent {
                message.delegate();
            }
            out.message(Message { settling, ..message });
        });
    }
}

impl LineFormat for Updates {
    type Step = Update;

    fn filter(want: &Want) -> LineFilter {
        if want.messages { LineFilter::ALL } else { LineFilter::of(&COMPACTIONS) }
    }

    fn recall(&self) -> Option<Recall> {
        let recall = Recall { latest: &["\"modelId\""], same: Some("\"toolCallId\"") };
        self.rewound.is_empty().then_some(recall)
    }

    fn decode(record: Json, want: &Want) -> Option<Update> {
        let ((update, at), mut builder) = (update_and_time(record), MessageBuilder::new(want));
        let [kind, content, meta, id, input, status] =
            update.pick(["sessionUpdate", "content", "_meta", "toolCallId", "rawInput", "status"]);
        Some(match &*kind.str_or_empty() {
            tag @ ("user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk") => {
                chunk(&mut builder, tag, content, meta);
                let prompt_id = record.get("params").or(record).dig(&["_meta", "promptId"]);
                let message =
                    builder.finish(if tag == "user_message_chunk" { Role::User } else { Role::Assistant }, at, record);
                Update::Chunk(
                    fingerprint((tag, meta.get("promptIndex").source(), prompt_id.source())),
                    Message { model: meta.get("modelId").as_shared_str(), ..message },
                )
            }
            "tool_call" => {
                let [name, namespace] = meta.get("x.ai/tool").pick(["name", "namespace"]);
                builder.tool_use(name.or(update.get("title")), id, input);
                builder.describe_tool(|tool| {
                    tool.namespace = namespace.as_string().filter(|group| !group.starts_with("grok_build"))
                });
                if status.equals("completed") || status.equals("failed") {
                    results::add(&mut builder, update, want);
                }
                Update::Call(builder.finish(Role::Assistant, at, record))
            }
            "tool_call_update" => {
                let input = (!input.is_nil()).then(|| builder.payload(input));
                let result = (status.equals("completed") || status.equals("failed")).then(|| {
                    results::add(&mut builder, update, want);
                    builder.finish(Role::Tool, at, record)
                });
                Update::Progress { id: id.as_text(), input, result }
            }
            "compaction_checkpoint" => Update::Compaction(builder::compaction(at, None, record)),
            "turn_completed" if update.get("stop_reason").equals("error") => {
                builder.provider_error(update.get("agent_result").or(update.get("error")));
                if builder.parts.is_empty() {
                    Update::Boundary
                } else {
                    Update::Error(builder.finish(Role::System, at, record))
                }
            }
            "retry_state" if matches!(&*update.get("type").str_or_empty(), "failed" | "exhausted") => {
                Update::Error(builder.error_event(update.get("message").or(update.get("reason")), kind, at, record)?)
            }
            "turn_completed" => Update::Boundary,
            "rewind_marker" => Update::Rewind,
            "" => Update::Unrecognized(builder.unrecognized("update", kind, at, record)),
            // Plans, hooks, retries and the like. The set grows with each release.
            _ => return None,
        })
    }

    fn fold(&mut self, update: Update, out: &mut FactSink) {
        if self.rewound.iter().any(|lines| lines.contains(&out.record)) && !matches!(update, Update::Compaction(_)) {
            return;
        }
        match update {
            Update::Error(message) => {
                self.finish(out);
                if std::mem::replace(&mut self.last_error, message.parts.clone()) != message.parts {
                    out.message(message);
                }
            }
            Update::Chunk(run, message) => {
                self.last_error.clear();
                self.model = message.model.clone().or(self.model.take());
                match &mut self.chunks {
                    Some((open, chunks)) if *open == run => chunks.extend(message),
                    _ => {
                        self.finish(out);
                        self.chunks = Some((
                            run,
                            GrowingMessage::new(Message { model: self.model.clone(), ..message }, out.position),
                        ));
                    }
                }
            }
            Update::Call(mut message) => {
                self.close_chunks(out);
                for part in &message.parts {
                    let id = fingerprint(&part.call_id);
                    if part.kind == PartKind::ToolResult {
                        self.answered.insert(id);
                    } else {
                        self.answered.remove(&id);
                    }
                }
                let copied = message.at.zip(self.forked_at).is_some_and(|(at, fork)| at.millis() < fork.millis());
                for call in message.parts_of(PartKind::ToolUse) {
                    if let Some(duration) = call.call_id.as_ref().and_then(|id| self.durations.remove(id)) {
                        call.details_mut().duration = Some(duration);
                    }
                }
                self.calls.push(Message {
                    model: self.model.clone(),
                    ownership: Ownership::copy_if(copied),
                    ..message
                });
            }
            Update::Progress { id, input, result } => {
                let lacks_input = |part: &&mut Part| {
                    part.kind == PartKind::ToolUse && part.call_id == id && part.text.as_deref() == Some("")
                };
                if let Some((call, input)) =
                    self.calls.iter_mut().flat_map(|call| &mut call.parts).find(lacks_input).zip(input)
                {
                    call.text = Some(input);
                }
                if let Some(result) = result.filter(|_| self.answered.insert(fingerprint(&id))) {
                    self.finish(out);
                    out.message(result);
                }
            }
            Update::Compaction(compaction) => {
                self.finish(out);
                out.compaction(compaction);
            }
            Update::Unrecognized(message) => {
                self.finish(out);
                out.message(message);
            }
            Update::Boundary => self.finish(out),
            Update::Rewind => {
                if self.rewound.iter().all(|lines| lines.end != out.record) {
                    out.signal(Signal::Outdated);
                }
                self.finish(out);
            }
        }
    }

    fn preview(&self, out: &mut FactSink) {
        for call in &self.calls {
            let lacks_input =
                call.parts.iter().any(|part| part.kind == PartKind::ToolUse && part.text.as_deref() == Some(""));
            out.message(Message { settling: Settling::unfinished_if(lacks_input), ..call.clone() });
        }
        self.chunks.iter().for_each(|(_, chunks)| self.give(chunks.clone(), Settling::MayContinue, out));
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.calls.drain(..).for_each(|call| out.message(call));
        self.close_chunks(out);
    }
}

fn chunk(builder: &mut MessageBuilder, kind: &str, content: Json, meta: Json) {
    let [shell, typed, timer] = content.get("_meta").pick(["bash_command", "displayText", "displayAsCron"]);
    let generated =
        meta.get("hideFromScrollback").is_true() || timer.is_true() || !(shell.is_nil() || shell.is_false());
    let text = content.get("text").text_or_empty();
    match &*content.get("type").str_or_empty() {
        "text" if kind == "agent_thought_chunk" => builder.push(Part::thinking(text)),
        "text" if generated && kind == "user_message_chunk" => builder.push(Part::injected(text)),
        "text" => builder
            .push(Part { origin: typed.non_blank_string().map_or(Origin::Typed, Origin::Wrapped), ..Part::text(text) }),
        "image" => builder.image(content),
        known @ ("resource" | "resource_link" | "audio") => {
            builder.opaque(known, content.get("uri").or(content.dig(&["resource", "text"])).as_string())
        }
        _ => builder.unrecognized_part(content),
    }
}
