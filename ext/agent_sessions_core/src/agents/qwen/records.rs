//! The records of a chat. More than half are `system` records, which hold no message.

use std::sync::Arc;

use crate::agents::gemini::chat;
use crate::agents::shared::draft::{self, Draft, Growing};
use crate::agents::shared::{anthropic, genai};
use crate::json::Json;
use crate::model::{Key, Message, Origin, PartKind, Request, Role, Standing, Usage, Want, fingerprint};
use crate::read::{Entry, LineFormat, Sink};
use crate::source::sieve::{Needles, Sieve};

static USAGE: Needles = Needles::new("\"usage");
static COMPACTIONS: Needles = Needles::new("chat_compression");
static TITLES: Needles = Needles::new("custom_title");

pub struct Records {
    /// A subagent's records name no model.
    default_model: Option<Arc<str>>,
    /// The last record, which lines with the same `uuid` may continue.
    open: Option<(Option<u128>, Entry, Option<Growing>)>,
    /// The last usage, which the next replaces if it is of the same record. Lines without any make no difference
    /// to this, since a total does not read them.
    spent: Option<(Option<u128>, Request)>,
}

impl Records {
    pub fn new(default_model: Option<Arc<str>>) -> Self {
        Self { default_model, open: None, spent: None }
    }

    fn close_record(&mut self, out: &mut Sink) {
        match self.open.take() {
            Some((_, entry, Some(growing))) => {
                growing.close(out, |out, message| out.entry(Entry { message: Some(message), ..entry }))
            }
            Some((_, entry, None)) => out.entry(entry),
            None => {}
        }
    }
}

impl LineFormat for Records {
    type Step = (Option<u128>, Entry);

    fn sieve(&self, want: &Want) -> Sieve {
        // A word may be split between the fragments of a record, so a search reads every line.
        let messages = if want.messages { Sieve::ALL } else { Sieve::nothing() };
        messages.and(want.requests, &USAGE).and(want.compactions, &COMPACTIONS).and(want.titles, &TITLES)
    }

    fn decode(&self, record: Json, want: &Want) -> Option<Self::Step> {
        let [kind, subtype, uuid, parent, timestamp, message, model] =
            record.pick(["type", "subtype", "uuid", "parentUuid", "timestamp", "message", "model"]);
        let (at, draft, payload) = (timestamp.time(), Draft::new(want), record.get("systemPayload"));
        let mapped = match &*kind.tag() {
            "summary" => None,
            "system" => draft.event(subtype, at, record),
            "user" => Some(conversation(draft, Role::User, record)),
            "assistant" => Some(conversation(draft, Role::Assistant, record)),
            "tool_result" => Some(conversation(draft, Role::Tool, record)),
            _ => Some(draft.unrecognized("record type", kind, at, record)),
        };
        let usage = usage(record.get("usageMetadata")).or_else(|| anthropic::usage(message.get("usage")));
        let model = model
            .or(message.get("model"))
            .shared()
            .or_else(|| self.default_model.clone().filter(|_| kind.is("assistant")));
        let request = usage
            .clone()
            .map(|usage| Request::new(Key::optional(message.get("id").or(uuid).str()), at, model.clone(), usage));
        let entry = Entry {
            request: request.map(|request| Request {
                standing: Standing::copy_if(record.get("forkedFrom").is_object()),
                ..request
            }),
            message: mapped.map(|message| Message { at, usage, model, ..message }),
            compaction: subtype.is("chat_compression").then(|| draft::compaction(at, None, record)),
            link: draft::link(want, uuid, parent),
            title: payload.get("customTitle").filled().map(|title| (0, title)),
        };
        Some((uuid.str().map(|uuid| fingerprint((uuid, kind.tag()))), entry))
    }

    fn fold(&mut self, (id, mut entry): Self::Step, out: &mut Sink) {
        if let Some(request) = entry.request.take()
            && let Some((earlier_id, earlier)) = self.spent.replace((id, request))
            && (id.is_none() || earlier_id != id)
        {
            out.request(earlier);
        }
        if let Some((_, _, growing)) = self.open.as_mut().filter(|open| id.is_some() && open.0 == id) {
            growing.iter_mut().zip(entry.message).for_each(|(growing, more)| growing.extend(more));
            return;
        }
        self.close_record(out);
        if id.is_none() {
            return out.entry(entry);
        }
        let growing = entry.message.take().map(|message| Growing::new(message, out.position));
        self.open = Some((id, entry, growing));
    }

    fn finish(&mut self, out: &mut Sink) {
        self.close_record(out);
        self.spent.take().into_iter().for_each(|(_, request)| out.request(request));
    }
}

fn usage(metadata: Json) -> Option<Usage> {
    genai::usage(metadata.pick([
        "promptTokenCount",
        "candidatesTokenCount",
        "cachedContentTokenCount",
        "thoughtsTokenCount",
        "totalTokenCount",
    ]))
}

fn conversation(mut draft: Draft, role: Role, record: Json) -> Message {
    let [parts, content] = record.get("message").pick(["parts", "content"]);
    if parts.exists() {
        genai::content(&mut draft, parts)
    } else {
        anthropic::content(&mut draft, content)
    }
    let [subtype, provenance, sidechain, outcome] =
        record.pick(["subtype", "provenance", "isSidechain", "toolCallResult"]);
    for part in draft.parts.iter_mut().filter(|part| part.kind == PartKind::ToolResult) {
        part.failed |= outcome.get("status").is("error");
    }
    let mut message = draft.finish(role, None, record);
    let from_person = ["mid_turn_user_message", "realtime_message"].iter().any(|typed| subtype.is(typed));
    let generated = matches!(&*subtype.tag(), "notification" | "cron" | "goal_runtime")
        || provenance.str().is_some_and(|source| source != "real_user");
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
    use crate::query::spent;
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
            let reading = Reading::new(LinePass::boxed(Records::new(None), [log.path().into()], &want), &want);
            let usage = spent::by_session(&Context::default(), reading, 0).unwrap().usage;
            assert_eq!(usage.map(|usage| usage.weight()), Some(107));
        }
    }
}
