//! Putting a message together from a record.

use super::blocks;
use crate::json::{Json, Kind};
use crate::limits::MAX_PARTS;
use crate::model::{Compaction, Link, Message, Part, PartKind, Role, Timestamp, ToolDetails, Want};

pub struct MessageBuilder<'a> {
    pub want: &'a Want,
    pub parts: Vec<Part>,
    unrecognized: Vec<String>,
    is_cut: bool,
}

impl<'a> MessageBuilder<'a> {
    pub fn new(want: &'a Want) -> Self {
        Self { want, parts: Vec::new(), unrecognized: Vec::new(), is_cut: false }
    }

    pub fn push(&mut self, part: Part) {
        if self.parts.len() >= MAX_PARTS {
            self.is_cut = true;
            return;
        }
        // Most messages have one part, and a `Vec` would make room for four.
        if self.parts.is_empty() {
            self.parts.reserve_exact(1);
        }
        self.parts.push(part);
    }

    /// Adds a text part, unless the text is empty.
    pub fn push_text(&mut self, make: fn(String) -> Part, text: Json) {
        text.as_string().filter(|text| !text.is_empty()).into_iter().for_each(|text| self.push(make(text)));
    }

    /// A tool's input or output as text, if that is wanted.
    pub fn payload(&self, value: Json) -> String {
        if self.want.tool_text { value.text_or_empty() } else { String::new() }
    }

    pub fn tool_use(&mut self, name: Json, call_id: Json, input: Json) {
        self.push(Part::tool_use(name.as_text(), call_id.as_text(), self.payload(input)));
    }

    pub fn tool_result(&mut self, call_id: Json, output: Json, failed: bool) {
        self.push(Part::tool_result(call_id.as_text(), self.payload(output), failed));
    }

    /// A result that is a string or a list of blocks. A block with neither text nor a picture follows as a part.
    pub fn tool_result_of_blocks(&mut self, call_id: Json, content: Json, failed: bool) {
        if content.kind() == Kind::String || !self.want.tool_text {
            return self.tool_result(call_id, content, failed);
        }
        let (mut output, mut others) = (String::new(), Vec::new());
        for block in content.listed() {
            match blocks::text(block) {
                Some(text) if output.is_empty() => output = text,
                Some(text) if block.get("type").equals("text") => output.push_str(&text),
                Some(text) => output.extend(["\n", &text]),
                None if block.is_object() && !block.get("type").equals("text") => others.push(block),
                None => {}
            }
        }
        self.push(Part::tool_result(call_id.as_text(), output, failed));
        self.attach_to_result(others);
    }

    /// The tool result that was added last.
    pub fn result(&mut self) -> Option<&mut Part> {
        self.parts.iter_mut().rfind(|part| part.kind == PartKind::ToolResult).filter(|_| !self.is_cut)
    }

    /// Has `fill` describe the call or the result that was added last, if details are wanted.
    pub fn describe_tool(&mut self, fill: impl FnOnce(&mut ToolDetails)) {
        if self.want.tool_details
            && !self.is_cut
            && let Some(part) = self.parts.iter_mut().rfind(|part| part.is_tool())
        {
            fill(part.details_mut());
        }
    }

    /// Puts the pictures among `attachments` in the tool result just added, and the others after it.
    pub fn attach_to_result<'j>(&mut self, attachments: impl IntoIterator<Item = Json<'j>>) {
        let (pictures, others): (Vec<_>, Vec<_>) = attachments.into_iter().partition(|item| blocks::is_picture(*item));
        if let Some(result) = self.parts.last_mut().filter(|_| self.want.images) {
            result.images.extend(pictures.into_iter().filter_map(blocks::picture));
        }
        others.into_iter().for_each(|other| self.attachment(other));
    }

    pub fn image(&mut self, block: Json) {
        self.push(Part::image(self.want.images.then(|| blocks::picture(block)).flatten()));
    }

    /// A picture, or else a part with the attachment's text or its name.
    pub fn attachment(&mut self, block: Json) {
        if blocks::is_picture(block) {
            return self.image(block);
        }
        let kind = block.get("type").non_blank_string().unwrap_or_else(|| "file".into());
        self.opaque(&kind, blocks::text(block).or_else(|| blocks::label(block)));
    }

    /// A command that the person ran themselves, with its output.
    pub fn own_command(&mut self, command: Json, output: Json, exit_code: Json) {
        let text = format!("$ {}\n{}", command.text_or_empty(), output.text_or_empty());
        self.push(Part { failed: exit_code.is_nonzero(), ..Part::injected(text) });
    }

    /// Adds a provider's error, if `error` is one.
    pub fn provider_error(&mut self, error: Json) {
        blocks::error_text(error).into_iter().for_each(|text| self.push(Part::provider_error(text)));
    }

    /// An attachment or a marker of a known type that is neither text nor a picture.
    pub fn opaque(&mut self, kind: &str, text: Option<String>) {
        self.push(Part { name: Some(kind.into()), ..Part::unknown(text) });
    }

    /// A block that no reader knows. Anything but an object is kept as a blank part, without a warning.
    pub fn unrecognized_part(&mut self, block: Json) {
        let [kind, text] = block.pick(["type", "text"]);
        if block.is_object() {
            self.note_unrecognized("content part", kind);
        }
        self.push(Part::unknown(text.as_text()));
    }

    pub fn note_unrecognized(&mut self, what: &str, value: Json) {
        if self.unrecognized.len() < MAX_PARTS {
            self.unrecognized.push(format!("unrecognized {what} {}", value.inspect()));
        }
    }

    /// `known`, or the unknown role with a note about `value`.
    pub fn role(&mut self, known: Option<Role>, value: Json) -> Role {
        known.unwrap_or_else(|| {
            self.note_unrecognized("role", value);
            Role::Unknown
        })
    }

    pub fn finish(self, role: Role, at: Option<Timestamp>, record: Json) -> Message {
        let is_unwanted = self.want.without_tools && role != Role::Assistant && is_only_tools(role, &self.parts);
        Message {
            unrecognized: self.unrecognized,
            is_cut: self.is_cut,
            raw: if is_unwanted { None } else { raw(self.want, record) },
            ..Message::new(role, at, self.parts)
        }
    }

    /// Finishes as a record of a type that no reader knows.
    pub fn unrecognized(mut self, what: &str, value: Json, at: Option<Timestamp>, record: Json) -> Message {
        self.note_unrecognized(what, value);
        self.push(Part::unknown(None));
        self.finish(Role::Unknown, at, record)
    }

    /// Finishes as a provider's error, or as bookkeeping if `error` says nothing.
    pub fn error_event(mut self, error: Json, label: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        self.provider_error(error);
        if self.parts.is_empty() { self.event(label, at, record) } else { Some(self.finish(Role::System, at, record)) }
    }

    /// Finishes as bookkeeping, if that is wanted.
    pub fn event(mut self, label: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        self.want.events.then(|| {
            self.push(Part::unknown(label.as_text()));
            self.finish(Role::System, at, record)
        })
    }
}

pub(super) fn is_only_tools(role: Role, parts: &[Part]) -> bool {
    role == Role::Tool || (!parts.is_empty() && parts.iter().all(Part::is_tool))
}

pub fn raw(want: &Want, record: Json) -> Option<Box<str>> {
    want.raw.then(|| record.source().into())
}

pub fn compaction(at: Option<Timestamp>, replaced_count: Option<usize>, record: Json) -> Compaction {
    Compaction { at, replaced_count, raw: record.source().into() }
}

pub fn link(want: &Want, id: Json, parent: Json) -> Option<Link> {
    want.links.then(|| Link { id: id.as_text(), parent: parent.as_text(), has_message: false })
}
