//! Messages. In 1.x all content is in parts; in 2.x a row holds its own.

use super::tools;
use crate::json::{Document, Json, quote};
use crate::model::{
    Basis, Billing, Key, Message, Origin, Ownership, Part, Request, Role, Settling, Timestamp, Usage, Want,
    WarningKind, Zone, fingerprint,
};
use crate::read::FactSink;
use crate::read::builder::{self, MessageBuilder};
use crate::source::document::Loaded;

/// What reading a session's messages needs to know of the session.
#[derive(Debug, Default)]
pub struct Conversation {
    /// In milliseconds. A fork's copies keep their older times.
    pub created: Option<i64>,
    pub subagent: bool,
    pub costs: Costs,
}

/// What the `cost` of a reply stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Costs {
    #[default]
    Own,
    /// Also what the subagents that it started have cost. Only its `step-finish` parts have its own.
    WithSubagents,
}

impl Costs {
    fn own(self, reply: Usage, steps: &[Usage]) -> Usage {
        match (self, Usage::sum(steps)) {
            (Self::Own, _) => reply,
            (Self::WithSubagents, Some(steps)) => Usage { cost: steps.cost, ..reply },
            // A reply that was stopped has no step and no tokens, so any cost is a subagent's.
            (Self::WithSubagents, None) => {
                Usage { cost: reply.cost.filter(|cost| reply.weight() > 0 || cost.amount() == 0.0), ..reply }
            }
        }
    }
}

/// A reply can span several requests, and then keeps the counts of only the last. The others are in its parts.
pub fn needs_parts(message: Json, want: &Want, may_span_steps: bool) -> bool {
    let may_count_in_parts = || !message.get("role").equals("user") && (may_span_steps || usage(message).is_none());
    message.is_object() && (want.messages || want.compactions || (want.requests && may_count_in_parts()))
}

/// Early versions counted the reasoning in the output too, which shows in the total.
fn usage(holder: Json) -> Option<Usage> {
    let holder = reply_details(holder);
    let [input, output, reasoning, cache, total] =
        holder.get("tokens").pick(["input", "output", "reasoning", "cache", "total"]);
    let counts = [input, output, cache.get("read"), cache.get("write"), reasoning];
    let usage = Usage { cost: holder.get("cost").cost(), ..Usage::from_counts(counts.map(Json::count)) };
    let without_reasoning: i128 = counts[..4].iter().filter_map(|count| count.integer()).map(i128::from).sum();
    let inclusive = total.integer().map(i128::from) == Some(without_reasoning);
    if inclusive { usage.without_reasoning_in_output() } else { usage }
        .recorded()
        .filter(|_| holder.get("tokens").is_object())
}

/// Where a reply's model and counts are. The first releases nested them.
fn reply_details(data: Json) -> Json {
    data.dig(&["metadata", "assistant"]).or(data)
}

pub fn created(data: Json) -> Option<Timestamp> {
    data.get("time").or(data.dig(&["metadata", "time"])).get("created").millis(Zone::Utc)
}

/// A reply gets its counts at the end of each step, and is marked as completed after the last.
fn settling(data: Json) -> Settling {
    let holder = if data.get("time").exists() { data } else { data.get("metadata").or(data) };
    if !holder.dig(&["time", "completed"]).is_nil() || !holder.get("error").is_nil() {
        Settling::Settled
    } else if usage(data).is_some_and(|usage| usage.weight() > 0) {
        Settling::MayContinue
    } else {
        Settling::Unfinished
    }
}

impl Conversation {
    pub fn first_generation(&self, data: Json, parts: Vec<(String, Loaded)>, out: &mut FactSink) {
        let parts: Vec<Document> =
            parts.into_iter().filter_map(|(id, part)| out.object(part, || format!("part {id}"))).collect();
        let of_type = |kind| parts.iter().map(Document::root).filter(move |part| part.get("type").equals(kind));
        let steps: Vec<_> =
            of_type("step-finish").filter(|_| !data.get("role").equals("user")).filter_map(usage).collect();
        let spans_steps = steps.len() > 1;
        let usage = usage(data).filter(|_| !spans_steps).map(|reply| self.costs.own(reply, &steps));
        let usage = usage.or_else(|| Usage::sum(&steps));
        let want = out.want.clone();
        let mut builder = MessageBuilder::new(&want);
        let role = data.get("role");
        let role = builder
            .role(Role::named(&role.str_or_empty()).filter(|role| matches!(role, Role::User | Role::Assistant)), role);
        // The first releases kept the parts in the message, in a shape of their own.
        if data.get("parts").is_array() && parts.is_empty() {
            data.get("parts").objects().for_each(|item| inline_part(&mut builder, item));
        }
        let mut unknown = Vec::new();
        parts.iter().filter(|_| want.messages).for_each(|item| unknown.extend(part(&mut builder, item.root())));
        reply_error(&mut builder, data);
        let sources = || parts.iter().map(|part| part.root().source()).collect::<Vec<_>>().join(",");
        let raw = want.raw.then(|| format!(r#"{{"message":{},"parts":[{}]}}"#, data.source(), sources()).into());
        let compaction = of_type("compaction").next().map(|part| builder::compaction(created(data), None, part));
        let basis = if spans_steps { Basis::SeveralCalls } else { Basis::OneCall };
        // A prompt's row is written before its parts.
        let awaits_parts = parts.is_empty() && !data.get("parts").is_array();
        let settling = if role == Role::Assistant { settling(data) } else { Settling::unfinished_if(awaits_parts) };
        self.emit(
            Some(Message { raw, settling, ..builder.finish(role, None, Json::default()) }),
            data,
            usage,
            basis,
            &unknown,
            out,
        );
        compaction.into_iter().for_each(|compaction| out.compaction(compaction));
    }

    pub fn second_generation(&self, id: &str, kind: &str, seq: i64, data: Json, out: &mut FactSink) {
        let want = out.want.clone();
        let (mut builder, mut unknown) = (MessageBuilder::new(&want), Vec::new());
        let role = match kind {
            "user" => {
                builder.push(Part::text(data.get("text").text_or_empty()));
                data.get("files").objects().for_each(|file| builder.attachment(file));
                Some(Role::User)
            }
            "assistant" => {
                data.get("content")
                    .objects()
                    .filter(|_| want.messages)
                    .for_each(|item| unknown.extend(part(&mut builder, item)));
                reply_error(&mut builder, data);
                Some(Role::Assistant)
            }
            "synthetic" | "system" | "skill" => {
                builder.push(Part::injected(data.get("text").text_or_empty()));
                Some(if kind == "synthetic" { Role::User } else { Role::System })
            }
            "shell" => {
                let output = data.get("output");
                builder.own_command(data.get("command"), output.get("output").or(output), data.get("exit"));
                Some(Role::User)
            }
            "compaction" | "idle" | "agent-switched" | "model-switched" | "location-switched" => {
                builder.push(Part::unknown(Some(kind.into())));
                want.events.then_some(Role::System)
            }
            _ => {
                let label = Document::parse(quote(kind)).unwrap_or_default();
                builder.note_unrecognized("record type", label.root());
                builder.push(Part::unknown(None));
                Some(Role::Unknown)
            }
        };
        let raw = || {
            format!(r#"{{"id":{},"type":{},"seq":{seq},"message":{}}}"#, quote(id), quote(kind), data.source()).into()
        };
        let settling = if matches!(kind, "assistant" | "shell") { settling(data) } else { Settling::Settled };
        let message = role.map(|role| Message {
            raw: want.raw.then(raw),
            settling,
            ..builder.finish(role, None, Json::default())
        });
        self.emit(message, data, usage(data), Basis::OneCall, &unknown, out);
        if kind == "compaction" && !matches!(&*data.get("status").str_or_empty(), "running" | "failed") {
            out.compaction(builder::compaction(created(data), None, data));
        }
    }

    fn emit(
        &self,
        message: Option<Message>,
        data: Json,
        usage: Option<Usage>,
        basis: Basis,
        unknown_parts: &[String],
        out: &mut FactSink,
    ) {
        let [model_id, model] = reply_details(data).pick(["modelID", "model"]);
        let (at, model) = (
            created(data),
            model_id.as_shared_str().or_else(|| model.get("modelID").or(model.get("id")).as_shared_str()),
        );
        let ownership = Ownership::copy_if(at.zip(self.created).is_some_and(|(at, created)| at.millis() < created));
        if let Some(usage) = usage.clone() {
            // A copy gets a new id, and keeps its time and its counts.
            let key = Key::Likeness(fingerprint((at.map(Timestamp::millis), &model, &usage.input, &usage.cache_read)));
            out.request(Request {
                ownership,
                billing: Billing::of(basis),
                ..Request::new(key, at, model.clone(), usage)
            });
        }
        let Some(mut message) = message.filter(|_| out.want.messages) else { return };
        if self.subagent {
            message.delegate();
        }
        out.warn_of_unrecognized(&mut message);
        unknown_parts
            .iter()
            .for_each(|kind| out.warn(WarningKind::Unrecognized, format!("unrecognized part type {kind}")));
        out.message(Message { at, usage, model, ownership, ..message });
    }
}

/// Adds a part to the message. Returns its type if that is unknown.
fn part(builder: &mut MessageBuilder, part: Json) -> Option<String> {
    let [kind, text] = part.pick(["type", "text"]);
    match &*kind.str_or_empty() {
        "text" => {
            let generated = part.pick(["synthetic", "ignored"]).into_iter().any(Json::is_true);
            builder.push(Part {
                origin: if generated { Origin::Injected } else { Origin::Typed },
                ..Part::text(text.text_or_empty())
            });
        }
        "reasoning" => builder.push(Part::thinking(text.text_or_empty())),
        "tool" => tools::call_and_result(builder, part),
        "subtask" => {
            let agent = part.get("agent").or(Json::default()).as_text().unwrap_or_else(|| "subtask".into());
            builder.push(Part::tool_use(Some(agent), None, builder.payload(part.get("prompt"))));
        }
        // The contents of a text file or a folder are in the message already, as text.
        "file" if matches!(&*part.get("mime").str_or_empty(), "text/plain" | "application/x-directory") => {}
        "file" => builder.attachment(part),
        "step-start" | "step-finish" | "patch" | "agent" | "compaction" | "snapshot" | "retry" => {}
        _ => {
            builder.push(Part::unknown(text.as_text()));
            return Some(kind.inspect());
        }
    }
    None
}

fn inline_part(builder: &mut MessageBuilder, item: Json) {
    let call = item.get("toolInvocation");
    if call.is_object() {
        let [name, id, input, result] = call.pick(["toolName", "toolCallId", "args", "result"]);
        builder.tool_use(name, id, input);
        if result.exists() {
            builder.tool_result(id, result, false);
        }
    } else if part(builder, item).is_some() {
        builder.note_unrecognized("content part", item.get("type"));
    }
}

/// Stopping a reply is recorded as an error too.
fn reply_error(builder: &mut MessageBuilder, data: Json) {
    let error = data.get("error").or(data.dig(&["metadata", "error"]));
    if !error.get("name").equals("MessageAbortedError") && !error.get("type").equals("aborted") {
        builder.provider_error(error);
    }
}

/// The agent's own name for a session, unless it is the placeholder that stands until one is generated.
pub fn title(stored: Option<String>) -> Option<String> {
    stored.filter(|title| {
        !title.trim().is_empty()
            && !["New session - 2", "Child session - 2"].iter().any(|placeholder| title.starts_with(placeholder))
    })
}
