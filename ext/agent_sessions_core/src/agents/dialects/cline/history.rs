//! `api_conversation_history.json`: Anthropic's messages, with calls and results that may be mere text.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::calls::{self, Piece};
use super::results;
use crate::agents::dialects::anthropic;
use crate::agents::names::is_among;
use crate::json::{Document, Json};
use crate::model::{Message, Origin, Part, Role, Zone};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, blocks};

/// The model speaks to the person through these, so they are its text and no calls.
const ANSWERS: &str = "attempt_completion plan_mode_respond plan_mode_response act_mode_respond";
const SUMMARIES: &str = "summarize_task condense";

/// The calls of the last reply that have no result yet.
#[derive(Default)]
pub struct History {
    /// In order, since a result that is text names no call.
    waiting: VecDeque<Call>,
    /// For results that do.
    by_id: HashMap<String, Call>,
    has_compacted: bool,
}

#[derive(Clone)]
struct Call {
    id: Option<String>,
    name: String,
}

impl History {
    /// Gives a compaction to `out`, and returns the message.
    pub fn message(&mut self, record: Json, out: &mut FactSink) -> Option<Message> {
        let [role, content, at, kind, is_summary, is_marker] =
            record.pick(["role", "content", "ts", "type", "isSummary", "isTruncationMarker"]);
        let (at, mut builder) = (at.millis(Zone::Utc), MessageBuilder::new(&out.want));
        if kind.equals("reasoning") && content.is_nil() {
            return builder.event(kind, at, record);
        }
        let is_note = is_summary.is_true() || is_marker.is_true();
        let role = if is_note { Role::System } else { builder.role(Role::named(&role.str_or_empty()), role) };
        match role {
            Role::Assistant => self.reply(content, &mut builder),
            Role::User => self.request(content, &mut builder),
            _ => {
                content.listed().filter(|block| !self.awaits(*block)).for_each(|block| other_block(block, &mut builder))
            }
        }
        let message = builder.finish(role, at, record);
        if std::mem::take(&mut self.has_compacted) || is_summary.is_true() {
            out.compaction(builder::compaction(at, None, record));
        }
        Some(message)
    }

    /// Whether a block is a call that has been given and has no result yet. A summary repeats those.
    fn awaits(&self, block: Json) -> bool {
        block.get("type").equals("tool_use") && self.by_id.contains_key(&*block.get("id").str_or_empty())
    }

    fn reply(&mut self, content: Json, builder: &mut MessageBuilder) {
        *self = Self::default();
        // A model that has real calls writes none as markup, and may be quoting some.
        let has_real_calls = content.objects().any(|block| block.get("type").equals("tool_use"));
        for block in content.listed() {
            let [kind, id, name, input] = block.pick(["type", "id", "name", "input"]);
            match text_of(block) {
                Some(text) if has_real_calls => builder.push(Part::text(text)),
                Some(text) => {
                    for piece in calls::pieces(&text) {
                        match piece {
                            Piece::Text(text) => builder.push(Part::text(text.into())),
                            Piece::Thinking(text) => builder.push(Part::thinking(text.into())),
                            Piece::Call(name, input) => {
                                self.call(None, name, Document::parse(input).unwrap_or_default().root(), builder);
                            }
                        }
                    }
                }
                None if kind.equals("tool_use") => self.call(id.as_text(), &name.text_or_empty(), input, builder),
                None => other_block(block, builder),
            }
        }
    }

    fn call(&mut self, id: Option<String>, name: &str, input: Json, builder: &mut MessageBuilder) {
        let call = Call { id, name: name.into() };
        self.by_id.extend(call.id.clone().map(|id| (id, call.clone())));
        if is_among(name, ANSWERS) {
            return builder.push_text(Part::text, input.get("result").or(input.get("response")));
        }
        builder.push(Part::tool_use(Some(name.into()), call.id.clone(), builder.payload(input)));
        self.waiting.push_back(call);
    }

    fn request(&mut self, content: Json, builder: &mut MessageBuilder) {
        let mut rest = content.listed().peekable();
        while let Some(block) = rest.next() {
            if block.get("type").equals("tool_result") {
                self.result_block(block, builder);
                continue;
            }
            let Some(text) = text_of(block) else {
                other_block(block, builder);
                continue;
            };
            let output = match results::after_heading(&text) {
                Some((name, output)) => Some(output).filter(|_| !is_among(name, ANSWERS)),
                None => results::is_skipped_call(&text).then_some(&*text),
            };
            let Some((output, call)) = output.and_then(|output| Some((output, self.next_unanswered()?))) else {
                add_text(text, builder);
                continue;
            };
            // Older versions put the heading in a block of its own.
            let is_output = |next: &Json| {
                output.is_empty() && text_of(*next).is_some_and(|text| !text.starts_with("<environment_details>"))
            };
            let apart = rest.next_if(is_output).and_then(text_of);
            let output = apart.as_deref().unwrap_or(output);
            if results::is_approval(output) {
                add_text(output.into(), builder);
                self.by_id.extend(call.id.clone().map(|id| (id, call.clone())));
                self.waiting.push_front(call);
            } else {
                self.result(call, output, false, builder);
            }
        }
        let mut typed = builder.parts.iter_mut().filter(|part| part.asked().is_some()).skip(1);
        // A prompt that got no answer is sent again with the next.
        while let Some(Part { origin: Origin::Wrapped(later), .. }) = typed.next() {
            later.insert_str(0, "\n\n");
        }
    }

    fn next_unanswered(&mut self) -> Option<Call> {
        let mut waiting = std::iter::from_fn(|| self.waiting.pop_front());
        waiting.find(|call| call.id.as_ref().is_none_or(|id| self.by_id.remove(id).is_some()))
    }

    fn result_block(&mut self, block: Json, builder: &mut MessageBuilder) {
        let [id, content, failed] = block.pick(["tool_use_id", "content", "is_error"]);
        let id = id.as_text();
        let call = id.as_ref().and_then(|id| self.by_id.remove(id)).unwrap_or(Call { id, name: String::new() });
        let text = Vec::from_iter(content.listed().filter_map(blocks::text)).join("\n");
        let others = content.objects().filter(|block| blocks::text(*block).is_none());
        if is_among(&call.name, ANSWERS) {
            add_text(text, builder);
            return others.for_each(|other| builder.attachment(other));
        }
        let output = results::after_heading(&text).map_or(&*text, |(_, output)| output);
        if self.result(call, output, failed.is_true(), builder) {
            others.for_each(|other| builder.attachment(other));
        } else {
            builder.attach_to_result(others);
        }
    }

    /// Tells whether the person's words follow the result.
    fn result(&mut self, call: Call, output: &str, failed: bool, builder: &mut MessageBuilder) -> bool {
        let (output, answer) = results::without_answer(&call.name, output);
        let kept = if builder.want.tool_text { output.into() } else { String::new() };
        let mut result = Part::tool_result(call.id, kept, failed);
        let feedback = results::mark_outcome(&mut result, &call.name, output);
        let is_done = !result.failed && result.status.is_none();
        self.has_compacted |= is_done && answer.is_empty() && is_among(&call.name, SUMMARIES);
        builder.push(result);
        match feedback {
            Some(typed) => builder.push(Part { origin: Origin::Wrapped(typed.clone()), ..Part::text(typed) }),
            None if answer.is_empty() => return false,
            None => add_text(answer.into(), builder),
        }
        true
    }
}

fn text_of(block: Json) -> Option<String> {
    block.as_string().or_else(|| block.get("text").as_string().filter(|_| block.get("type").equals("text")))
}

fn add_text(text: String, builder: &mut MessageBuilder) {
    let origin = results::typed(&text).map_or(Origin::Injected, |typed| Origin::Wrapped(typed.into()));
    builder.push(Part { origin, ..Part::text(text) });
}

fn other_block(block: Json, builder: &mut MessageBuilder) {
    match &*block.get("type").str_or_empty() {
        "" if block.as_str().is_some() => builder.push_text(Part::text, block),
        "reasoning" => builder.push(Part::thinking(block.get("text").text_or_empty())),
        "thoughtSignature" => {}
        _ => anthropic::block(builder, block),
    }
}
