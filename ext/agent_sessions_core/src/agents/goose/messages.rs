//! A message, which has the same blocks in a row and in a line.

use super::tools;
use crate::agents::dialects::tables;
use crate::agents::title;
use crate::json::Json;
use crate::model::{Compaction, Message, Origin, Part, PartKind, Role, Usage, Want};
use crate::read::FactSink;
use crate::read::builder::{self, MessageBuilder};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Starter {
    #[default]
    Person,
    Agent,
    Timer,
}

pub struct Step {
    pub message: Message,
    mark: Mark,
}

/// What a message is, as far as that bears on its neighbour.
#[derive(Default)]
enum Mark {
    #[default]
    Ordinary,
    Command,
    /// A reply that the model neither wrote nor sees. After a command, it is Goose's own.
    ForThePerson,
    /// A hidden text in the person's name, which is a summary if a hidden reply follows.
    HiddenPrompt(Option<Compaction>),
    HiddenReply,
}

impl Step {
    pub fn new(record: Json, [role, created, content, metadata]: [Json; 4], want: &Want) -> Self {
        let [shown, seen, context, inference, usage] =
            metadata.pick(["userVisible", "agentVisible", "turnContext", "inference", "usage"]);
        let (at, mut builder) = (tables::time(created), MessageBuilder::new(want));
        let role = builder.role(Role::named(&role.str_or_empty()), role);
        content.listed().for_each(|item| block(&mut builder, item));
        let counts =
            Usage::under_keys(usage, ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", ""]);
        let mut message = Message {
            usage: Usage { cost: usage.get("cost").cost(), ..counts }.without_cache_in_input().recorded(),
            model: inference.get("resolvedModel").or(inference.get("requestedModel")).as_shared_str(),
            ..builder.finish(role, at, record)
        };
        let is_text = !inference.is_object() && message.parts.iter().all(|part| part.kind == PartKind::Text);
        let mark = match (role, shown.is_false()) {
            _ if !is_text || context.is_true() => Mark::Ordinary,
            (Role::User, true) => Mark::HiddenPrompt(want.compactions.then(|| builder::compaction(at, None, record))),
            (Role::User, false) if message.prompt().is_some_and(|text| title::is_command(&text)) => Mark::Command,
            (Role::Assistant, true) => Mark::HiddenReply,
            (Role::Assistant, false) if seen.is_false() => Mark::ForThePerson,
            _ => Mark::Ordinary,
        };
        if shown.is_false() || context.is_true() {
            message.attribute(|_| Origin::Injected);
        }
        Self { message, mark }
    }
}

#[derive(Default)]
pub struct Conversation {
    starter: Starter,
    previous: Mark,
}

impl Conversation {
    pub fn started_by(starter: Starter) -> Self {
        Self { starter, ..Self::default() }
    }

    pub fn add(&mut self, Step { mut message, mark }: Step, is_first: bool, out: &mut FactSink) {
        match (std::mem::take(&mut self.previous), &mark) {
            (Mark::HiddenPrompt(summary), Mark::HiddenReply) => {
                summary.into_iter().for_each(|compaction| out.compaction(compaction));
                message.role = Role::System;
            }
            (_, Mark::HiddenReply) | (Mark::Command, Mark::ForThePerson) => message.role = Role::System,
            _ => {}
        }
        match self.starter {
            Starter::Agent => message.delegate(),
            Starter::Timer if is_first => message.attribute(|_| Origin::Injected),
            _ => {}
        }
        self.previous = mark;
        out.message(message);
    }
}

fn block(builder: &mut MessageBuilder, block: Json) {
    let [kind, text, notice] = block.pick(["type", "text", "msg"]);
    match &*kind.str_or_empty() {
        "text" => builder.push(Part::text(text.text_or_empty())),
        "thinking" | "reasoning" | "redactedThinking" => {
            builder.push(Part::thinking(block.get("thinking").or(text).text_or_empty()));
        }
        "image" => builder.image(block),
        "toolRequest" | "frontendToolRequest" => tools::call(builder, block),
        "toolResponse" => tools::result(builder, block),
        "contextLengthExceeded" => builder.provider_error(notice),
        kind @ ("toolConfirmationRequest" | "actionRequired") => {
            let [prompt, message, tool] = block.get("data").or(block).pick(["prompt", "message", "toolName"]);
            builder.opaque(kind, prompt.or(message).or(tool).as_text());
        }
        kind @ ("systemNotification" | "summarizationRequested" | "conversationCompacted") => {
            builder.opaque(kind, notice.as_text());
        }
        _ => builder.unrecognized_part(block),
    }
}
