//! A conversation as the blocks that a page is made of.

use super::printable::printable;
use super::tool_input::ToolInput;
use super::transcript::short_title;
use super::{Heading, Renderer, one_line, replace, utc};
use crate::agents::Toolbox;
use crate::conversation::tools::ToolCall;
use crate::conversation::{Conversation, Entry, Item, Speaker};
use crate::model::{Image, Message, Origin, Part, PartKind, Role, ToolStatus};
use crate::redact::Redactor;

const TIME: &str = "%Y-%m-%d %H:%M UTC";
const LABEL_CHARACTERS: usize = 200;

/// All text in a block is free of control characters.
pub enum Block<'a> {
    Session {
        title: &'a str,
        facts: &'a [(&'static str, String)],
        is_subagent: bool,
    },
    Turn {
        speaker: Speaker,
        details: &'a str,
    },
    Prose(&'a str),
    /// The start of what was asked in the current turn, on one line. Its `Prose` follows.
    Asked(&'a str),
    Thinking(&'a str),
    Context(&'a str),
    ProviderError(&'a str),
    Image(&'a Image),
    /// Either the input or the result may be missing from the log.
    Tool {
        name: &'a str,
        input: &'a ToolInput,
        result: Option<&'a Part>,
        /// How it went, unless it went well.
        verdict: Option<Verdict>,
    },
    End,
}

#[derive(Clone, Copy)]
pub enum Verdict {
    /// With the exit code of a command.
    Failed(Option<i32>),
    Denied,
}

impl Speaker {
    /// What an export heads a turn with.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::User => "User",
            Self::Parent => "Task",
            Self::Assistant => "Assistant",
            Self::System => "System",
        }
    }
}

pub trait Markup: Send {
    const LISTS_PROMPTS: bool = false;

    fn write(&mut self, block: Block, out: &mut String);
}

pub struct Blocks<M> {
    markup: M,
    sessions: usize,
    conversation: Conversation,
    toolbox: &'static Toolbox,
}

impl<M: Markup> Blocks<M> {
    pub fn new(markup: M, toolbox: &'static Toolbox) -> Self {
        Self { markup, toolbox, sessions: 0, conversation: Conversation::default() }
    }

    fn end_conversation(&mut self, redactor: &mut Redactor, out: &mut String) {
        std::mem::take(&mut self.conversation)
            .rest()
            .for_each(|entry| write_entry(&mut self.markup, entry, self.toolbox, redactor, out));
    }
}

impl<M: Markup> Renderer for Blocks<M> {
    fn session(&mut self, heading: &Heading, redactor: &mut Redactor, out: &mut String) {
        self.end_conversation(redactor, out);
        let facts = [
            ("Agent", Some(heading.label.clone())),
            ("Project", heading.project.clone()),
            ("Started", utc(heading.started_at, TIME)),
            ("Session", Some(heading.id.clone())),
            ("Started by", heading.parent_id.clone()),
        ];
        let facts = facts.into_iter().filter_map(|(name, value)| Some((name, one_line(&value?, LABEL_CHARACTERS))));
        let facts = Vec::from_iter(facts.chain(heading.notes.iter().cloned()));
        let title = heading.title.as_deref().filter(|title| !title.is_empty()).unwrap_or("Untitled session");
        self.markup.write(Block::Session { title, facts: &facts, is_subagent: self.sessions > 0 }, out);
        self.sessions += 1;
    }

    fn message(&mut self, mut message: Message, redactor: &mut Redactor, out: &mut String) {
        message.parts.iter_mut().filter_map(|part| part.text.as_mut()).for_each(|text| replace(text, printable));
        self.conversation.push(message);
        self.conversation.settled().for_each(|entry| write_entry(&mut self.markup, entry, self.toolbox, redactor, out));
    }

    fn finish(&mut self, redactor: &mut Redactor, out: &mut String) {
        self.end_conversation(redactor, out);
        self.markup.write(Block::End, out);
    }
}

fn write_entry<M: Markup>(markup: &mut M, entry: Entry, toolbox: &Toolbox, redactor: &mut Redactor, out: &mut String) {
    if entry.opens_turn {
        let model = entry.model.as_deref().filter(|_| entry.speaker == Speaker::Assistant);
        let details: Vec<_> =
            utc(entry.at, TIME).into_iter().chain(model.map(|model| one_line(model, LABEL_CHARACTERS))).collect();
        markup.write(Block::Turn { speaker: entry.speaker, details: &details.join(" · ") }, out);
    }
    match entry.item {
        Item::Part(part) => {
            if let Some(asked) = part.asked().filter(|_| M::LISTS_PROMPTS && entry.role == Role::User) {
                markup.write(Block::Asked(&short_title(asked, redactor)), out);
            }
            write_part(markup, &part, out);
        }
        Item::Tool(exchange) => {
            // With no project, paths stay as they were redacted.
            let call = ToolCall::new(exchange, entry.at, toolbox, None);
            let name = one_line(call.name.as_deref().unwrap_or("tool"), LABEL_CHARACTERS);
            let verdict = match call.status {
                ToolStatus::Failed => Some(Verdict::Failed(call.exit_code.filter(|code| *code != 0))),
                ToolStatus::Denied => Some(Verdict::Denied),
                ToolStatus::Ok | ToolStatus::Unanswered => None,
            };
            let input = ToolInput::new(&call, redactor);
            markup.write(Block::Tool { name: &name, input: &input, result: call.result.as_ref(), verdict }, out);
        }
    }
}

fn write_part(markup: &mut impl Markup, part: &Part, out: &mut String) {
    let text = part.text.as_deref().unwrap_or_default();
    match part.kind {
        PartKind::Image => part.images.iter().for_each(|image| markup.write(Block::Image(image), out)),
        PartKind::Thinking => markup.write(Block::Thinking(text), out),
        _ if part.is_provider_error() => markup.write(Block::ProviderError(text), out),
        _ if part.origin == Origin::Injected => markup.write(Block::Context(text), out),
        _ => markup.write(Block::Prose(text), out),
    }
}
