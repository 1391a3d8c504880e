//! Putting a message together from a record.

use crate::json::{Json, Kind};
use crate::limits::MAX_PARTS;
use crate::model::{Compaction, Image, Link, Message, Part, Role, Timestamp, Want};

pub struct MessageBuilder<'a> {
    want: &'a Want,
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

    /// A result that is a string, or a list of text and image blocks.
    pub fn tool_result_of_blocks(&mut self, call_id: Json, content: Json, failed: bool) {
        if content.kind() == Kind::String || !self.want.tool_text {
            return self.tool_result(call_id, content, failed);
        }
        let of_type = |kind| content.objects().filter(move |block| block.get("type").equals(kind));
        let text = of_type("text").map(|block| block.get("text").text_or_empty()).collect();
        let images = of_type("image").filter_map(|block| self.picture(block)).collect();
        self.push(Part { images, ..Part::tool_result(call_id.as_text(), text, failed) });
    }

    pub fn image(&mut self, block: Json) {
        self.push(Part::image(self.picture(block)));
    }

    /// The picture in a block, in any of the ways that agents store one.
    fn picture(&self, block: Json) -> Option<Image> {
        self.want.images.then_some(())?;
        let holder = block.get("source").or(block.get("inlineData")).or(block);
        let [data, url, image_url] = holder.pick(["data", "url", "image_url"]);
        if let Some(url) = url.or(image_url).as_str() {
            let (media_type, base64) = url.strip_prefix("data:")?.split_once(";base64,")?;
            return Some(Image { media_type: media_type.into(), base64: base64.into() });
        }
        let media_type = holder.pick(["media_type", "mediaType", "mimeType"]).into_iter().find_map(Json::as_string)?;
        Some(Image { media_type, base64: data.as_string()? })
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
        Message {
            unrecognized: self.unrecognized,
            is_cut: self.is_cut,
            raw: raw(self.want, record),
            ..Message::new(role, at, self.parts)
        }
    }

    /// Finishes as a record of a type that no reader knows.
    pub fn unrecognized(mut self, what: &str, value: Json, at: Option<Timestamp>, record: Json) -> Message {
        self.note_unrecognized(what, value);
        self.push(Part::unknown(None));
        self.finish(Role::Unknown, at, record)
    }

    /// Finishes as bookkeeping, if that is wanted.
    pub fn event(mut self, label: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        self.want.events.then(|| {
            self.push(Part::unknown(label.as_text()));
            self.finish(Role::System, at, record)
        })
    }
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
