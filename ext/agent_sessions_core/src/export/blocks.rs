//! Turns messages into what a reader sees: turns by speaker, and each tool call with its result.

use std::collections::VecDeque;

use super::printable::printable;
use super::tool_input::ToolInput;
use super::{Heading, Renderer, one_line, replace, utc};
use crate::model::{Image, Message, Origin, Part, PartKind, Role};

const TIME: &str = "%Y-%m-%d %H:%M UTC";
const LABEL_CHARACTERS: usize = 200;
/// Calls wait for their results only while they take little memory.
const MOST_WAITING_CALLS: usize = 64;
const MOST_WAITING_BYTES: usize = 4 * 1024 * 1024;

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
    Thinking(&'a str),
    Context(&'a str),
    Image(&'a Image),
    /// Either the input or the result may be missing from the log.
    Tool {
        name: &'a str,
        input: &'a ToolInput,
        result: Option<&'a Part>,
    },
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    /// The agent that gave a subagent its task.
    Parent,
    Assistant,
    System,
}

impl Speaker {
    pub fn name(self) -> &'static str {
        ["User", "Task", "Assistant", "System"][self as usize]
    }
}

pub trait Markup: Send {
    fn write(&mut self, block: Block, out: &mut String);
}

#[derive(Default)]
struct Exchange {
    call: Option<Part>,
    result: Option<Part>,
}

impl Exchange {
    fn awaits(&self, result: &Part) -> bool {
        self.result.is_none() && self.call.as_ref().is_some_and(|call| call.call_id == result.call_id)
    }

    fn bytes(&self) -> usize {
        let size = |part: &Part| {
            part.text.as_ref().map_or(0, String::len)
                + part.images.iter().map(|image| image.base64.len()).sum::<usize>()
        };
        self.call.iter().chain(&self.result).map(size).sum()
    }
}

pub struct Blocks<M> {
    markup: M,
    sessions: usize,
    speaker: Option<Speaker>,
    waiting: VecDeque<Exchange>,
}

impl<M: Markup> Blocks<M> {
    pub fn new(markup: M) -> Self {
        Self { markup, sessions: 0, speaker: None, waiting: VecDeque::new() }
    }

    fn start_turn(&mut self, speaker: Speaker, message: &Message, out: &mut String) {
        self.write_exchanges(self.waiting.len(), out);
        self.speaker = Some(speaker);
        let model = message.model.as_deref().filter(|_| speaker == Speaker::Assistant);
        let details: Vec<_> =
            utc(message.at, TIME).into_iter().chain(model.map(|model| one_line(model, LABEL_CHARACTERS))).collect();
        self.markup.write(Block::Turn { speaker, details: &details.join(" · ") }, out);
    }

    fn add_tool_part(&mut self, part: Part, out: &mut String) {
        if part.kind == PartKind::ToolUse {
            self.waiting.push_back(Exchange { call: Some(part), result: None });
        } else if let Some(exchange) = self.waiting.iter_mut().find(|exchange| exchange.awaits(&part)) {
            exchange.result = Some(part);
        } else {
            self.waiting.push_back(Exchange { call: None, result: Some(part) });
        }
        let is_full = self.waiting.len() > MOST_WAITING_CALLS
            || self.waiting.iter().map(Exchange::bytes).sum::<usize>() > MOST_WAITING_BYTES;
        let ready = self.waiting.iter().take_while(|exchange| is_full || exchange.result.is_some()).count();
        self.write_exchanges(ready, out);
    }

    fn write_exchanges(&mut self, count: usize, out: &mut String) {
        for Exchange { call, result } in self.waiting.drain(..count) {
            let name = call.iter().chain(&result).find_map(|part| part.name.as_deref());
            let name = one_line(name.unwrap_or("tool"), LABEL_CHARACTERS);
            let input = ToolInput::new(call.as_ref().and_then(|call| call.text.as_deref()).unwrap_or_default());
            self.markup.write(Block::Tool { name: &name, input: &input, result: result.as_ref() }, out);
        }
    }

    fn write_part(&mut self, part: &Part, out: &mut String) {
        self.write_exchanges(self.waiting.len(), out);
        let text = part.text.as_deref().unwrap_or_default();
        match part.kind {
            PartKind::Image => part.images.iter().for_each(|image| self.markup.write(Block::Image(image), out)),
            PartKind::Thinking => self.markup.write(Block::Thinking(text), out),
            _ if part.origin == Origin::Injected => self.markup.write(Block::Context(text), out),
            _ => self.markup.write(Block::Prose(text), out),
        }
    }
}

impl<M: Markup> Renderer for Blocks<M> {
    fn session(&mut self, heading: &Heading, out: &mut String) {
        self.write_exchanges(self.waiting.len(), out);
        let facts = [
            ("Agent", Some(heading.label.clone())),
            ("Project", heading.project.clone()),
            ("Started", utc(heading.started_at, TIME)),
            ("Session", Some(heading.id.clone())),
            ("Started by", heading.parent_id.clone()),
        ];
        let facts: Vec<_> =
            facts.into_iter().filter_map(|(name, value)| Some((name, one_line(&value?, LABEL_CHARACTERS)))).collect();
        let title = heading.title.as_deref().filter(|title| !title.is_empty()).unwrap_or("Untitled session");
        self.markup.write(Block::Session { title, facts: &facts, is_subagent: self.sessions > 0 }, out);
        (self.sessions, self.speaker) = (self.sessions + 1, None);
    }

    fn message(&mut self, mut message: Message, out: &mut String) {
        let mut has_turn = false;
        for mut part in std::mem::take(&mut message.parts) {
            part.text.iter_mut().for_each(|text| replace(text, printable));
            let speaker = speaker_of(&part, message.role).or(self.speaker).unwrap_or(Speaker::System);
            // Each prompt is a turn, while all the steps of a reply are one.
            let is_new_prompt = !has_turn && speaker == Speaker::User && part.asked().is_some();
            if self.speaker != Some(speaker) || is_new_prompt {
                self.start_turn(speaker, &message, out);
                has_turn = true;
            }
            match part.kind {
                PartKind::ToolUse | PartKind::ToolResult => self.add_tool_part(part, out),
                _ => self.write_part(&part, out),
            }
        }
    }

    fn finish(&mut self, out: &mut String) {
        self.write_exchanges(self.waiting.len(), out);
        self.markup.write(Block::End, out);
    }
}

/// `None` for what belongs to the turn that it falls in.
fn speaker_of(part: &Part, role: Role) -> Option<Speaker> {
    match role {
        _ if part.kind == PartKind::ToolResult || part.origin == Origin::Injected => None,
        Role::User if part.origin == Origin::Delegated => Some(Speaker::Parent),
        Role::User => Some(Speaker::User),
        Role::Assistant => Some(Speaker::Assistant),
        Role::System | Role::Unknown => Some(Speaker::System),
        Role::Tool => None,
    }
}
