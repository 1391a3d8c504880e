//! One entry of a thread's `messages`. Since 0.3.0 it is tagged with its speaker; before, it had a `role`.

use super::tools::{self, Roots};
use crate::json::{Json, Kind};
use crate::model::{Image, Message, Origin, Part, Role, Settling};
use crate::read::FactSink;
use crate::read::builder::{self, MessageBuilder};
use crate::source::records::Damage;

pub struct EntryReader<'a> {
    pub roots: &'a Roots,
    pub is_subagent: bool,
    pub is_last: bool,
}

impl EntryReader<'_> {
    pub fn read(&self, record: Json, out: &mut FactSink) {
        let want = out.want.clone();
        let mut builder = MessageBuilder::new(&want);
        let (tag, body) = tagged(record);
        match &*tag.str_or_empty() {
            "Compaction" => {
                out.compaction(builder::compaction(None, None, record));
                if let Some(summary) = body.get("Summary").non_blank_string() {
                    builder.opaque("summary", Some(summary));
                    out.message(builder.finish(Role::System, None, record));
                }
            }
            _ if !want.messages => {}
            _ if record.get("role").exists() => self.read_with_role(builder, record, out),
            "User" => {
                body.get("content").listed().for_each(|item| self.add_item(&mut builder, item));
                self.give_message(builder.finish(Role::User, None, record), out);
            }
            "Agent" => {
                let [content, results] = body.pick(["content", "tool_results"]);
                content.listed().for_each(|item| self.add_item(&mut builder, item));
                self.give_message(builder.finish(Role::Assistant, None, record), out);
                let calls = content.listed().map(|item| item.get("ToolUse")).filter(|call| call.exists());
                self.give_results(calls.collect(), results, record, out);
            }
            _ if record.kind() == Kind::String => {
                let mut message = if tag.equals("Resume") {
                    builder.event(tag, None, record)
                } else {
                    Some(builder.unrecognized("message", tag, None, record))
                };
                // `raw` is always an object.
                let raw = message.as_mut().and_then(|message| message.raw.as_mut());
                raw.into_iter().for_each(|raw| *raw = format!("{{{raw}:null}}").into());
                message.into_iter().for_each(|message| out.message(message));
            }
            _ if record.is_object() => out.message(builder.unrecognized("message", tag, None, record)),
            _ => out.damage(Damage::NotAnObject),
        }
    }

    fn add_item(&self, builder: &mut MessageBuilder, item: Json) {
        let (tag, body) = tagged(item);
        match &*tag.str_or_empty() {
            "Text" => builder.push_text(Part::text, body),
            "Thinking" => builder.push_text(Part::thinking, body.get("text")),
            "RedactedThinking" => builder.push(Part::thinking(String::new())),
            "ToolUse" => tools::call(builder, body, self.roots),
            "Image" => builder.push(Part::image(builder.want.images.then(|| picture(body)).flatten())),
            "Mention" => {
                let [content, uri] = body.pick(["content", "uri"]);
                builder.opaque("mention", content.non_blank_string().or_else(|| uri.as_text()));
            }
            _ => {
                builder.note_unrecognized("content part", tag);
                builder.push(Part::unknown(None));
            }
        }
    }

    fn read_with_role(&self, mut builder: MessageBuilder, record: Json, out: &mut FactSink) {
        let [role, text, segments, context, calls, results] =
            record.pick(["role", "text", "segments", "context", "tool_uses", "tool_results"]);
        let role = builder.role(Role::named(&role.str_or_empty()), role);
        builder.push_text(Part::injected, context);
        builder.push_text(Part::text, text);
        for segment in segments.listed() {
            match &*segment.get("type").str_or_empty() {
                "text" => builder.push_text(Part::text, segment.get("text")),
                "thinking" => builder.push_text(Part::thinking, segment.get("text")),
                "RedactedThinking" | "redacted_thinking" => builder.push(Part::thinking(String::new())),
                _ => builder.unrecognized_part(segment),
            }
        }
        calls.objects().for_each(|call| tools::call(&mut builder, call, self.roots));
        let mut message = builder.finish(role, None, record);
        if record.get("is_hidden").is_true() {
            message.attribute(|_| Origin::Injected);
        }
        if role != Role::User {
            self.give_message(message, out);
            return self.give_results(calls.objects().collect(), results, record, out);
        }
        // 0.1.0 has the results on the next user message, with words of its own such as "Here are the tool results."
        if results.objects().next().is_some() {
            self.give_results(Vec::new(), results, record, out);
            message.attribute(|_| Origin::Injected);
        }
        self.give_message(message, out);
    }

    fn give_message(&self, mut message: Message, out: &mut FactSink) {
        if self.is_subagent {
            message.delegate();
        }
        if self.is_last && message.role == Role::Assistant {
            message.settling = Settling::MayContinue;
        }
        if !message.parts.is_empty() || message.role == Role::Unknown {
            out.message(message);
        }
    }

    /// The results are an object by call id, or in older threads a list.
    fn give_results(&self, calls: Vec<Json>, results: Json, record: Json, out: &mut FactSink) {
        let mut builder = MessageBuilder::new(&out.want);
        let by_id = foldhash::HashMap::from_iter(calls.iter().map(|call| (call.get("id").str_or_empty(), *call)));
        let mut answered = 0;
        for (key, result) in results.members().chain(results.items().map(|result| (Json::default(), result))) {
            let id = result.get("tool_use_id").or(key);
            let call = by_id.get(&id.str_or_empty()).copied().unwrap_or_default();
            tools::result(&mut builder, id, call, result, self.roots);
            answered += 1;
        }
        if answered > 0 {
            let settling = Settling::unfinished_if(self.is_last && answered < calls.len());
            out.message(Message { settling, ..builder.finish(Role::Tool, None, record) });
        }
    }
}

/// The name of a variant and what it holds. One that holds nothing is a bare string.
fn tagged(value: Json) -> (Json, Json) {
    value.members().next().unwrap_or((value, Json::default()))
}

/// Zed converts every picture to PNG.
pub fn picture(image: Json) -> Option<Image> {
    Some(Image { media_type: "image/png".into(), base64: image.get("source").non_blank_string()? })
}
