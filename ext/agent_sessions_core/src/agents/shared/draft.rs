//! Putting a message together from a record.

use crate::json::{self, Json};
use crate::model::{Compaction, Image, Link, Message, Part, Role, Timestamp, Usage, Want};

/// The key under which `raw` holds all the records of a message that was built from several.
const RECORDS_KEY: &str = "_records";

pub struct Draft<'a> {
    want: &'a Want,
    pub parts: Vec<Part>,
    doubts: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(want: &'a Want) -> Self {
        Self { want, parts: Vec::new(), doubts: Vec::new() }
    }

    pub fn push(&mut self, part: Part) {
        // Most messages have one part, and a `Vec` would make room for four.
        if self.parts.is_empty() {
            self.parts.reserve_exact(1);
        }
        self.parts.push(part);
    }

    /// Adds a text part, unless the text is empty.
    pub fn push_text(&mut self, make: fn(String) -> Part, text: Json) {
        text.string().filter(|text| !text.is_empty()).into_iter().for_each(|text| self.push(make(text)));
    }

    /// A tool's input or output as text, if that is wanted.
    pub fn payload(&self, value: Json) -> String {
        if self.want.tool_text { value.text() } else { String::new() }
    }

    pub fn tool_use(&mut self, name: Json, call_id: Json, input: Json) {
        self.push(Part::tool_use(name.label(), call_id.label(), self.payload(input)));
    }

    pub fn tool_result(&mut self, call_id: Json, output: Json, failed: bool) {
        self.push(Part::tool_result(call_id.label(), self.payload(output), failed));
    }

    /// A result that is a string, or a list of text and image blocks.
    pub fn tool_result_of_blocks(&mut self, call_id: Json, content: Json, failed: bool) {
        if content.kind() == json::Kind::String || !self.want.tool_text {
            return self.tool_result(call_id, content, failed);
        }
        let of_type = |kind| content.objects().filter(move |block| block.get("type").is(kind));
        let text = of_type("text").map(|block| block.get("text").text()).collect();
        let images = of_type("image").filter_map(|block| self.picture(block)).collect();
        self.push(Part { images, ..Part::tool_result(call_id.label(), text, failed) });
    }

    pub fn image(&mut self, block: Json) {
        self.push(Part::image(self.picture(block)));
    }

    /// The picture in a block, in any of the ways that agents store one.
    fn picture(&self, block: Json) -> Option<Image> {
        self.want.images.then_some(())?;
        let holder = block.get("source").or(block.get("inlineData")).or(block);
        let [data, url, image_url] = holder.pick(["data", "url", "image_url"]);
        if let Some(url) = url.or(image_url).str() {
            let (media_type, base64) = url.strip_prefix("data:")?.split_once(";base64,")?;
            return Some(Image { media_type: media_type.into(), base64: base64.into() });
        }
        let media_type = holder.pick(["media_type", "mediaType", "mimeType"]).into_iter().find_map(Json::string)?;
        Some(Image { media_type, base64: data.string()? })
    }

    /// An attachment or a marker of a known type that is neither text nor a picture.
    pub fn opaque(&mut self, kind: &str, text: Option<String>) {
        self.push(Part { name: Some(kind.into()), ..Part::unknown(text) });
    }

    /// A block that no reader knows. Anything but an object is kept as a blank part, without a warning.
    pub fn unrecognized_part(&mut self, block: Json) {
        let [kind, text] = block.pick(["type", "text"]);
        if block.is_object() {
            self.doubt("content part", kind);
        }
        self.push(Part::unknown(text.label()));
    }

    pub fn doubt(&mut self, what: &str, value: Json) {
        self.doubts.push(format!("unrecognized {what} {}", value.inspect()));
    }

    /// `known`, or the unknown role with a doubt about `value`.
    pub fn role(&mut self, known: Option<Role>, value: Json) -> Role {
        known.unwrap_or_else(|| {
            self.doubt("role", value);
            Role::Unknown
        })
    }

    pub fn finish(self, role: Role, at: Option<Timestamp>, record: Json) -> Message {
        Message { doubts: self.doubts, raw: raw(self.want, record), ..Message::new(role, at, self.parts) }
    }

    /// Finishes as a record of a type that no reader knows.
    pub fn unrecognized(mut self, what: &str, value: Json, at: Option<Timestamp>, record: Json) -> Message {
        self.doubt(what, value);
        self.push(Part::unknown(None));
        self.finish(Role::Unknown, at, record)
    }

    /// Finishes as bookkeeping, if that is wanted.
    pub fn event(mut self, label: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        self.want.events.then(|| {
            self.push(Part::unknown(label.label()));
            self.finish(Role::System, at, record)
        })
    }
}

pub fn raw(want: &Want, record: Json) -> Option<Box<str>> {
    want.raw.then(|| record.source().into())
}

/// The `raw` of a message built from `records`: the keys of `main`, and all the records under one more.
pub fn joined_raw(main: Option<&str>, records: &[Box<str>]) -> Option<Box<str>> {
    let main = main?;
    Some(if records.len() < 2 {
        main.into()
    } else {
        json::with_member(main, RECORDS_KEY, &format!("[{}]", records.join(","))).into()
    })
}

pub fn compaction(at: Option<Timestamp>, replaced_count: Option<usize>, record: Json) -> Compaction {
    Compaction { at, replaced_count, raw: record.source().into() }
}

pub fn link(want: &Want, id: Json, parent: Json) -> Option<Link> {
    want.links.then(|| Link { id: id.label(), parent: parent.label(), has_message: false })
}

/// The counts under five keys of `object`: input, output, cache reads, cache writes and reasoning.
#[inline(always)]
pub fn counts(object: Json, keys: [&str; 5]) -> Usage {
    counts_in(object.pick(keys))
}

/// `map` would not be inlined, and this runs for every request.
#[inline(always)]
pub fn counts_in([input, output, cache_read, cache_creation, reasoning]: [Json; 5]) -> Usage {
    Usage::from_counts([input.count(), output.count(), cache_read.count(), cache_creation.count(), reasoning.count()])
}

/// A message that more records may continue, and the line it began on.
pub struct Growing {
    pub message: Message,
    position: u64,
    records: Vec<Box<str>>,
}

impl Growing {
    pub fn new(mut message: Message, position: u64) -> Self {
        Self { records: Vec::from_iter(message.raw.take()), message, position }
    }

    /// Adds a further record's parts. Text that continues text of the same kind is joined to it.
    pub fn extend(&mut self, more: Message) {
        for part in more.parts {
            let continues = |last: &&mut Part| {
                last.kind == part.kind && last.origin == part.origin && last.call_id.is_none() && last.name.is_none()
            };
            match (self.message.parts.last_mut().filter(continues).and_then(|last| last.text.as_mut()), &part.text) {
                (Some(text), Some(rest)) if part.call_id.is_none() => text.push_str(rest),
                _ => self.message.parts.push(part),
            }
        }
        self.records.extend(more.raw);
        self.message.doubts.extend(more.doubts);
        self.message.usage = more.usage.or(self.message.usage.take());
        self.message.model = self.message.model.take().or(more.model);
    }

    /// Gives the finished message to `emit`, with the sink back at the message's first line.
    pub fn close(self, out: &mut crate::read::Sink, emit: impl FnOnce(&mut crate::read::Sink, Message)) {
        let raw = joined_raw(self.records.first().map(|first| &**first), &self.records);
        let now = std::mem::replace(&mut out.position, self.position);
        emit(out, Message { raw, ..self.message });
        out.position = now;
    }
}
