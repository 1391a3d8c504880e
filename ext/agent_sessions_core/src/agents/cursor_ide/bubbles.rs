//! A chat's bubbles. Only the composer's headers give their order; rows that it does not name are discarded branches.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use rusqlite::Connection;

use super::composers;
use super::tools::{self, is_call};
use crate::agents::names;
use crate::json::{self, Document, Json};
use crate::model::{
    Basis, Billing, Cost, Key, Message, Origin, Part, Request, Role, Session, Settling, Timestamp, Usage, Want, Zone,
    fingerprint,
};
use crate::read::FactSink;
use crate::read::builder::{self, MessageBuilder};
use crate::read::rows::RowFormat;
use crate::source::document::{self, Loaded};

const TOOL_CAPABILITY: i64 = 15;
const SUMMARY_CAPABILITY: i64 = 22;
/// Stands in for a model when Cursor chose one and did not say which.
const AUTO: &str = "default";

pub struct Header {
    id: String,
    at: Option<Timestamp>,
    /// The bubble as the composer holds it, and whether it may have a row of its own too.
    inline: Option<String>,
    has_row: bool,
    is_being_written: bool,
    /// In the oldest chats, tool calls are kept apart from their bubbles.
    call: Option<String>,
}

#[derive(Default)]
pub struct Bubbles {
    id: String,
    subagent: bool,
    model: Option<Arc<str>>,
    clock: Option<Timestamp>,
    summaries: HashSet<u128>,
    /// What the composer says each model cost, in dollars.
    costs: Vec<(Option<Arc<str>>, f64)>,
}

impl Bubbles {
    pub fn new(session: &Session) -> Self {
        Self { id: session.id_text().into_owned(), ..Self::default() }
    }
}

impl RowFormat for Bubbles {
    type Key = Header;
    type Row = Option<Loaded>;

    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<Header>> {
        let composer = composers::load(db, &self.id)?
            .and_then(|loaded| out.object(loaded, || format!("composer {}", self.id)))
            .unwrap_or_default();
        let [headers, inline, map, capabilities, spent, created] = composer.root().pick([
            "fullConversationHeadersOnly",
            "conversation",
            "conversationMap",
            "capabilities",
            "usageData",
            "createdAt",
        ]);
        self.subagent = composer.root().get("subagentInfo").is_object();
        self.clock = created.millis(Zone::Utc);
        self.costs = spent
            .members()
            .filter_map(|(model, spent)| Some((model.as_shared_str(), spent.get("costInCents").number()? / 100.0)))
            .collect();
        // The picker shows only the current choice, so a lone model that was billed is better evidence.
        let billed = spent.members().next().filter(|_| spent.members().count() == 1).map(|(model, _)| model);
        self.model = billed
            .unwrap_or(composer.root().dig(&["modelConfig", "modelName"]))
            .as_shared_str()
            .filter(|model| &**model != AUTO);
        let calls = capabilities
            .items()
            .find(|entry| entry.get("type").integer() == Some(TOOL_CAPABILITY))
            .unwrap_or_default()
            .dig(&["data", "bubbleDataMap"])
            .embedded();
        let has_row = headers.items().next().is_some();
        let header = |entry: Json| {
            let id = entry.get("bubbleId").text_or_empty();
            let source = |value: Json| value.is_object().then(|| value.source().to_owned());
            let inline = if has_row { source(map.get(&id)) } else { Some(entry.source().to_owned()) };
            let is_being_written = composer.root().get("generatingBubbleIds").items().any(|other| other.equals(&id));
            Header {
                at: time(entry.get("createdAt")),
                inline,
                has_row,
                is_being_written,
                call: source(calls.root().get(&id)),
                id,
            }
        };
        Ok(if has_row { headers } else { inline }.items().map(header).collect())
    }

    fn key_text(header: &Header) -> Option<Cow<'_, str>> {
        Some(header.id.as_str().into())
    }

    fn bears_on_later(row: &Option<Loaded>) -> bool {
        row.as_ref()
            .is_some_and(|row| row.document.root().dig(&["modelInfo", "modelName"]).non_blank_string().is_some())
    }

    fn fetch(&self, db: &Connection, header: &Header, _want: &Want) -> rusqlite::Result<(Option<Loaded>, usize)> {
        let row =
            if header.has_row { composers::value(db, &format!("bubbleId:{}:{}", self.id, header.id))? } else { None };
        let bubble = row.or_else(|| header.inline.clone().map(|text| document::from_bytes(text.into_bytes())));
        let size = bubble.as_ref().map_or(0, |bubble| bubble.size as usize);
        Ok((bubble, size))
    }

    fn fold(&mut self, header: &Header, row: Option<Loaded>, out: &mut FactSink) {
        let Some(document) = row.and_then(|loaded| out.object(loaded, || format!("bubble {}", header.id))) else {
            return;
        };
        let bubble = document.root();
        let [created, timing, model, tokens, capability, summary] = bubble.pick([
            "createdAt",
            "timingInfo",
            "modelInfo",
            "tokenCount",
            "capabilityType",
            "conversationSummary",
        ]);
        let at = time(created)
            .or(header.at)
            .or_else(|| time(timing.get("clientRpcSendTime").or(timing.get("clientEndTime"))));
        self.clock = at.or(self.clock);
        if let Some(name) = model.get("modelName").non_blank_string() {
            self.model = (name != AUTO).then(|| name.into());
        }
        // Zeros mean that nothing was recorded.
        let [input, output] = tokens.pick(["inputTokens", "outputTokens"]).map(Json::count);
        let usage = Some(Usage { input, output, ..Usage::default() }).filter(|usage| usage.weight() > 0);
        if let Some(usage) = usage.clone() {
            let key = Key::optional(names::is_uuid(header.id.as_bytes()).then_some(&header.id));
            // The costs come at the end, by model. Where either side names none, it may be the same one.
            let is_costed = self.costs.iter().any(|(model, dollars)| {
                *dollars > 0.0 && (*model == self.model || model.is_none() || self.model.is_none())
            });
            let billing = Billing::of(if is_costed { Basis::CostedApart } else { Basis::OneCall });
            out.request(Request { billing, ..Request::new(key, self.clock, self.model.clone(), usage) });
        }
        let summarizes =
            capability.integer() == Some(SUMMARY_CAPABILITY) && !bubble.get("summarizationAborted").is_true();
        let new_summary = summary
            .embedded()
            .root()
            .get("summary")
            .non_blank_string()
            .is_some_and(|text| self.summaries.insert(fingerprint(text)));
        if summarizes || new_summary {
            out.compaction(builder::compaction(at, None, bubble));
        }
        if let Some(mut message) =
            out.want.messages.then(|| message(bubble, header.call.as_deref(), &out.want)).flatten()
        {
            if self.subagent {
                message.delegate();
            }
            let model = self.model.clone().filter(|_| message.role == Role::Assistant);
            let status = bubble.dig(&["toolFormerData", "status"]);
            let is_running = !matches!(&*status.str_or_empty(), "" | "completed" | "error" | "cancelled");
            let settling = Settling::unfinished_if(header.is_being_written || is_running);
            out.message(Message { at, usage, model, settling, ..message });
        }
    }

    fn finish(&mut self, out: &mut FactSink) {
        for (model, dollars) in self.costs.drain(..).filter(|(_, dollars)| *dollars != 0.0) {
            out.request(Request::new(
                Key::None,
                self.clock,
                model,
                Usage { cost: Some(Cost::Fraction(dollars)), ..Usage::default() },
            ));
        }
    }
}

fn time(value: Json) -> Option<Timestamp> {
    // Some timings count from the window's start, not from 1970.
    value.time().or_else(|| value.millis(Zone::Utc).filter(|at| at.seconds > 1_000_000_000))
}

/// A bubble with nothing in it is a marker, and comes only as an event.
fn message(bubble: Json, apart: Option<&str>, want: &Want) -> Option<Message> {
    let [kind, text, thinking, blocks, call, error] =
        bubble.pick(["type", "text", "thinking", "allThinkingBlocks", "toolFormerData", "errorDetails"]);
    let mut builder = MessageBuilder::new(want);
    let role = builder.role(
        kind.integer()
            .and_then(|number| [(1, Role::User), (2, Role::Assistant)].into_iter().find(|role| role.0 == number))
            .map(|role| role.1),
        kind,
    );
    builder.push_text(Part::thinking, thinking.get("text"));
    if builder.parts.is_empty() {
        blocks.items().for_each(|block| builder.push_text(Part::thinking, block.get("thinking").or(block.get("text"))));
    }
    builder.push_text(Part::text, text);
    bubble.get("images").objects().for_each(|image| builder.image(image));
    let separate = apart.and_then(|text| Document::parse(text.to_owned()).ok()).unwrap_or_default();
    tools::call_and_result(&mut builder, if is_call(call) { call } else { separate.root() });
    builder.provider_error(error.get("message"));
    if builder.parts.is_empty() && role != Role::Unknown {
        return builder.event(bubble.get("capabilityType"), None, bubble);
    }
    let mut message = builder.finish(role, None, bubble);
    if let Some((raw, call)) = message.raw.as_ref().zip(apart).filter(|_| !is_call(call)) {
        message.raw = Some(json::with_member(raw, "toolFormerData", call).into());
    }
    if bubble.get("isSimulatedMsg").is_true() {
        message.attribute(|_| Origin::Injected);
    }
    Some(message)
}
