//! A conversation for a terminal, as `show` prints it. Nothing is redacted.

mod markup;
mod screen;
mod tool;

use std::ops::Range;

use self::screen::{Screen, Style};
pub use self::screen::{columns, escaped_block, escaped_line};
use crate::agents::Toolbox;
use crate::conversation::tools::ToolCall;
use crate::conversation::{Conversation, Entry, Item, Speaker};
use crate::model::{Fact, LocalZone, Message, Part, PartKind, Role, Timestamp, ToolStatus, Want};
use crate::query::ReadableSession;
use crate::read::Reading;
use crate::{Cancelled, Context};

#[derive(Debug, Clone)]
pub struct TextOptions {
    /// Add thinking, tool output and injected context.
    pub full: bool,
    pub colour: bool,
    pub width: usize,
    /// Break lines of prose at `width`.
    pub wrap: bool,
    /// The indexes of the messages to show.
    pub window: Range<usize>,
    /// The message that was asked for, which is marked and shown in full.
    pub focus: Option<usize>,
    pub zone: LocalZone,
}

/// Makes lines of the messages that it is given.
pub struct TextWriter {
    conversation: Conversation,
    printer: Printer,
}

impl TextWriter {
    pub fn new(toolbox: &'static Toolbox, options: TextOptions) -> Self {
        let screen = Screen::new(options.colour);
        let printer = Printer { options, screen, last_heading: None, toolbox, is_in_focus: false };
        Self { conversation: Conversation::default(), printer }
    }

    pub fn push(&mut self, message: Message) {
        self.conversation.push(message);
        self.conversation.settled().for_each(|entry| self.printer.entry(entry));
    }

    /// Writes the calls that are still waiting for their results.
    pub fn flush(&mut self) {
        self.conversation.rest().for_each(|entry| self.printer.entry(entry));
    }

    /// The lines that have been written since the last time.
    pub fn take(&mut self) -> String {
        self.printer.screen.take()
    }
}

/// A conversation being shown, a batch at a time.
pub struct TextView {
    reading: Reading,
    writer: TextWriter,
}

impl TextView {
    pub fn new(cx: &Context, session: &ReadableSession, options: TextOptions) -> Result<Self, Cancelled> {
        Ok(Self {
            reading: session.read(cx, &Want::tool_calls())?,
            writer: TextWriter::new(session.toolbox(), options),
        })
    }

    /// The next whole lines, possibly none; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn step(&mut self, cx: &Context) -> Result<Option<String>, Cancelled> {
        let Some(facts) = self.reading.next_batch(cx)? else { return Ok(None) };
        for fact in facts {
            if let Fact::Message(message) = fact {
                self.writer.push(message);
            }
        }
        if self.reading.is_finished() {
            self.writer.flush();
        }
        Ok(Some(self.writer.take()))
    }

    /// How many messages have been read.
    pub fn messages(&self) -> usize {
        self.writer.conversation.messages()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Heading {
    You,
    Task,
    Assistant,
    Context,
}

struct Printer {
    options: TextOptions,
    screen: Screen,
    toolbox: &'static Toolbox,
    /// With the index of the message that it was printed for.
    last_heading: Option<(Heading, usize)>,
    /// Whether the latest entry is of the message that was asked for.
    is_in_focus: bool,
}

impl Printer {
    fn entry(&mut self, entry: Entry) {
        let is_in_focus =
            self.options.focus.is_some_and(|focus| entry.index == focus || entry.result_index == Some(focus));
        if !is_in_focus && !self.options.window.contains(&entry.index) {
            return;
        }
        if std::mem::replace(&mut self.is_in_focus, is_in_focus) != is_in_focus {
            self.last_heading = None;
        }
        let exchange = match entry.item {
            Item::Part(ref part) => return self.part(&entry, part),
            Item::Tool(exchange) => exchange,
        };
        let has_call = exchange.call.is_some();
        let call = ToolCall::new(exchange, entry.at, self.toolbox, None);
        if has_call || is_in_focus {
            self.heading(Heading::Assistant, entry.index, entry.at);
        } else if !self.is_full() && call.status == ToolStatus::Ok {
            return;
        }
        let full = self.is_full();
        tool::print(&mut self.screen, &call, if has_call { "tool" } else { "result" }, full, self.options.width);
    }

    fn is_full(&self) -> bool {
        self.options.full || self.is_in_focus
    }

    fn part(&mut self, entry: &Entry, part: &Part) {
        let (text, full) = (part.text.as_deref().unwrap_or_default(), self.is_full());
        match (part.kind, entry.role) {
            (PartKind::Text, Role::Assistant) => self.say(Heading::Assistant, entry, text, &[]),
            (PartKind::Text, role) => {
                let asked = part.asked().filter(|_| role == Role::User);
                if full && asked != Some(text) {
                    self.say(Heading::Context, entry, text, &[Style::Dim]);
                }
                let asker = if entry.speaker == Speaker::Parent { Heading::Task } else { Heading::You };
                self.say(asker, entry, asked.unwrap_or_default(), &[]);
            }
            (PartKind::Image, Role::User) => self.say(Heading::You, entry, "[image]", &[Style::Dim]),
            (PartKind::Image, _) => self.say(Heading::Assistant, entry, "[image]", &[Style::Dim]),
            (PartKind::Thinking, _) if full && !text.is_empty() => {
                self.say(Heading::Assistant, entry, &format!("[thinking] {text}"), &[Style::Dim])
            }
            (PartKind::Unknown, _) if part.is_provider_error() => {
                self.say(Heading::Assistant, entry, &format!("[error] {text}"), &[Style::Red])
            }
            (PartKind::Unknown, _) if full => {
                let name = part.name.as_deref().unwrap_or("unrecognized");
                self.say(Heading::Context, entry, &format!("[{name}] {text}"), &[Style::Dim])
            }
            _ => {}
        }
    }

    fn say(&mut self, heading: Heading, entry: &Entry, text: &str, styles: &[Style]) {
        let text = escaped_block(text);
        let blank_lines = &text[..text.len() - text.trim_ascii_start().len()];
        let text = text[blank_lines.rfind('\n').map_or(0, |end| end + 1)..].trim_ascii_end();
        if text.is_empty() {
            return;
        }
        self.heading(heading, entry.index, entry.at);
        if !self.options.wrap {
            return self.screen.indented("  ", text, styles);
        }
        // A prompt stays as it was typed.
        let is_markdown = heading == Heading::Assistant && styles.is_empty() && self.options.colour;
        let styled = if is_markdown { markup::rendered(text) } else { markup::plain(text, styles) };
        markup::print_wrapped(&mut self.screen, "  ", &styled, self.options.width);
    }

    /// The steps of a reply share one heading. Any other message gets its own.
    fn heading(&mut self, heading: Heading, index: usize, at: Option<Timestamp>) {
        let is_current = |(last, last_index)| last == heading && (heading == Heading::Assistant || last_index == index);
        if self.last_heading.is_some_and(is_current) {
            return;
        }
        self.last_heading = Some((heading, index));
        let (name, colour) = match heading {
            Heading::You => ("You", Style::Green),
            Heading::Task => ("Task", Style::Green),
            Heading::Assistant => ("Assistant", Style::Cyan),
            Heading::Context => ("Context", Style::Yellow),
        };
        let clock = at.and_then(|at| self.options.zone.clock_at(at.in_zone(self.options.zone).seconds));
        let time = clock.map(|clock| clock.strftime("%Y-%m-%d %H:%M").to_string()).unwrap_or_default();
        let (number, mark) = (format!("#{index}"), if self.is_in_focus { "◀" } else { "" });
        self.screen.line(
            "\n",
            "  ",
            &[
                (name, &[Style::Bold, colour]),
                (&time, &[Style::Dim]),
                (&number, &[Style::Dim]),
                (mark, &[Style::Bold, Style::Red]),
            ],
        );
    }
}
