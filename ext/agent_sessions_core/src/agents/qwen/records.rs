//! The records of a chat. More than half are `system` records, which hold no message.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::agents::dialects::anthropic;
use crate::agents::dialects::gemini::{chat, parts, tools};
use crate::json::Json;
use crate::model::{Key, Message, Origin, Ownership, PartKind, Request, Role, Settling, Usage, Want, fingerprint};
use crate::read::builder::{self, MessageBuilder};
use crate::read::growing::GrowingMessage;
use crate::read::{Entry, FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};

static USAGE: Keywords = Keywords::new("\"usage");
static COMPACTIONS: Keywords = Keywords::new("chat_compression");
static TITLES: Keywords = Keywords::new("custom_title");

pub struct Records {
    /// A subagent's records name no model.
    default_model: Option<Arc<str>>,
    /// The last record, which lines with the same `uuid` may continue.
    open: Option<OpenRecord>,
    /// The last usage, which the next replaces if it is of the same record. Lines without any make no difference
    /// to this, since a total does not read them.
    spent: Option<(Option<u128>, Request)>,
    /// The time that a call took comes before its result.
    durations: HashMap<String, Duration>,
}

struct OpenRecord {
    id: u128,
    /// Without its message.
    entry: Entry,
    growing: Option<GrowingMessage>,
}

pub struct Record {
    id: Option<u128>,
    entry: Entry,
    /// The id of a call that has ended, and the time that it took.
    timed_call: Option<(String, Duration)>,
}

impl Records {
    pub fn new(default_model: Option<Arc<str>>) -> Self {
        Self { default_model, open: None, spent: None, durations: HashMap::default() }
    }

    fn close_record(&mut self, out: &mut FactSink) {
        match self.open.take() {
            Some(OpenRecord { entry, growing: Some(growing), .. }) => {
                growing.close(out, |out, message| out.entry(Entry { message: Some(message), ..entry }))
            }
            Some(OpenRecord { entry, growing: None, .. }) => out.entry(entry),
            None => {}
        }
    }
}

impl LineFormat for Records {
    type Step = Record;

    fn filter(want: &Want) -> LineFilter {
        // A word may be split between the fragments of a record, so a search reads every line.
        let messages = if want.messages { LineFilter::ALL } else { LineFilter::nothing() };
        messages.and(want.requests, &USAGE).and(want.compactions, &COMPACTIONS).and(want.titles, &TITLES)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Self::Step> {
        let [kind, subtype, uuid, parent, timestamp, message, model] =
            record.pick(["type", "subtype", "uuid", "parentUuid", "timestamp", "message", "model"]);
        let (at, builder, payload) = (timestamp.time(), MessageBuilder::new(want), record.get("systemPayload"));
        let mapped = match &*kind.str_or_empty() {
            "summary" => None,
            "system" => builder.error_event(api_error(payload), subtype, at, record),
            "user" => Some(conversation(builder, Role::User, record)),
            "assistant" => Some(conversation(builder, Role::Assistant, record)),
            "tool_result" => Some(conversation(builder, Role::Tool, record)),
            _ => Some(builder.unrecognized("record type", kind, at, record)),
        };
        let usage = usage(record.get("usageMetadata")).or_else(|| anthropic::usage(message.get("usage")));
        let model = model.or(message.get("model")).as_shared_str();
        let request = usage
            .clone()
            .map(|usage| Request::new(Key::optional(message.get("id").or(uuid).as_str()), at, model.clone(), usage));
        let entry = Entry {
            request: request.map(|request| Request {
                ownership: Ownership::copy_if(record.get("forkedFrom").is_object()),
                branch: want.branches.then(|| record.get("gitBranch").as_shared_str()).flatten(),
                ..request
            }),
            message: mapped.map(|message| Message { at, usage, model, ..message }),
            compaction: subtype.equals("chat_compression").then(|| builder::compaction(at, None, record)),
            link: builder::link(want, uuid, parent),
            title: payload.get("customTitle").non_blank_string().map(|title| (0, title)),
        };
        let id = uuid.as_str().map(|uuid| fingerprint((uuid, kind.str_or_empty())));
        Some(Record { id, entry, timed_call: want.tool_details.then(|| timed_call(payload)).flatten() })
    }

    fn fold(&mut self, Record { id, mut entry, timed_call }: Record, out: &mut FactSink) {
        self.durations.extend(timed_call);
        for result in entry.message.iter_mut().flat_map(|message| message.parts_of(PartKind::ToolResult)) {
            if let Some(duration) = result.call_id.as_ref().and_then(|id| self.durations.remove(id)) {
                result.details_mut().duration = Some(duration);
            }
        }
        if let Some(reply) = entry.message.as_mut().filter(|message| message.role == Role::Assistant) {
            reply.model = reply.model.take().or_else(|| self.default_model.clone());
        }
        if let Some(request) = &mut entry.request {
            request.model = request.model.take().or_else(|| self.default_model.clone());
        }
        if let Some(request) = entry.request.take()
            && let Some((earlier_id, earlier)) = self.spent.replace((id, request))
            && (id.is_none() || earlier_id != id)
        {
            out.request(earlier);
        }
        if let Some(OpenRecord { growing, .. }) = self.open.as_mut().filter(|open| Some(open.id) == id) {
            growing.iter_mut().zip(entry.message).for_each(|(growing, more)| growing.extend(more));
            return;
        }
        self.close_record(out);
        let Some(id) = id else { return out.entry(entry) };
        let growing = entry.message.take().map(|message| GrowingMessage::new(message, out.position));
        self.open = Some(OpenRecord { id, entry, growing });
    }

    /// A reply's counts come with its last fragment.
    fn preview(&self, out: &mut FactSink) {
        if let Some(OpenRecord { growing: Some(open), .. }) = &self.open {
            let is_whole = open.message.role != Role::Assistant || open.message.usage.is_some();
            open.preview(if is_whole { Settling::Settled } else { Settling::MayContinue }, out);
        }
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.close_record(out);
        self.spent.take().into_iter().for_each(|(_, request)| out.request(request));
    }
}

fn timed_call(payload: Json) -> Option<(String, Duration)> {
    let [id, millis] = payload.get("uiEvent").pick(["call_id", "duration_ms"]);
    id.as_string().zip(millis.duration_in_millis())
}

/// A failed request leaves nothing but this event.
fn api_error(payload: Json) -> Json {
    let [name, error, message] = payload.get("uiEvent").pick(["event.name", "error", "error_message"]);
    if name.equals("qwen-code.api_error") { message.or(error) } else { Json::default() }
}

fn usage(metadata: Json) -> Option<Usage> {
    parts::usage(metadata.pick([
        "promptTokenCount",
        "candidatesTokenCount",
        "cachedContentTokenCount",
        "thoughtsTokenCount",
        "totalTokenCount",
    ]))
}

fn conversation(mut builder: MessageBuilder, role: Role, record: Json) -> Message {
    let [parts, content] = record.get("message").pick(["parts", "content"]);
    if parts.exists() {
        parts::content(&mut builder, parts)
    } else {
        anthropic::content(&mut builder, content)
    }
    let [subtype, provenance, sidechain, outcome] =
        record.pick(["subtype", "provenance", "isSidechain", "toolCallResult"]);
    let want = builder.want;
    let mut message = builder.finish(role, None, record);
    message.parts_of(PartKind::ToolResult).for_each(|result| tools::describe(result, outcome, want));
    if want.tool_details {
        message
            .parts_of(PartKind::ToolUse)
            .for_each(|call| call.details_mut().directory = record.get("cwd").as_string());
        message.ownership = Ownership::copy_if(record.get("forkedFrom").is_object());
    }
    let from_person = ["mid_turn_user_message", "realtime_message"].iter().any(|typed| subtype.equals(typed));
    let generated = matches!(&*subtype.str_or_empty(), "notification" | "cron" | "goal_runtime")
        || provenance.as_str().is_some_and(|source| source != "real_user");
    if generated && !from_person {
        message.attribute(|_| Origin::Injected);
    }
    chat::attribute(&mut message, record.dig(&["systemPayload", "displayText"]));
    if sidechain.is_true() {
        message.delegate();
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::query::session_usage;
    use crate::read::{LinePass, Reading};

    #[test]
    fn the_lines_that_a_total_skips_do_not_change_it() {
        let reply = |id, input| {
            format!(r#"{{"uuid":"{id}","type":"assistant","usageMetadata":{{"promptTokenCount":{input}}}}}"#)
        };
        let log = tempfile::NamedTempFile::new().unwrap();
        let lines = [reply("a", 90), r#"{"uuid":"b","type":"user"}"#.into(), reply("a", 7), reply("c", 100)];
        std::fs::write(&log, lines.join("\n") + "\n").unwrap();
        for want in [Want::requests(), Want { requests: true, ..Want::messages() }] {
            let reading = Reading::new(LinePass::boxed(Records::new(None), [log.path().into()]), &want);
            let usage = session_usage::total(&Context::default(), reading, 0).unwrap().usage;
            assert_eq!(usage.map(|usage| usage.weight()), Some(107));
        }
    }
}
