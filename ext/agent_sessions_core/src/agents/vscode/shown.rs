//! A turn as it was displayed: the parts of its `response`.

use super::tools::{self, Displayed};
use super::turns::{Outcome, Turn};
use crate::agents::names;
use crate::agents::names::is_among;
use crate::json::{Json, Kind, with_member};
use crate::model::{Message, Part, PartKind, Role, Timestamp, Want};
use crate::read::builder::MessageBuilder;

const DISPLAY_ONLY: &str = "codeblockUri undoStop progress* confirmation warning info hook mcp* prepareToolInvocation \
    command treeData extensions pullRequest elicitation* questionCarousel multiDiffData todoList usedContext reference \
    codeCitation clearToPreviousToolInvocation disabledClaudeHooks";

/// A reply ends where the model speaks again after calling tools.
pub fn messages(parts: &[Json], turn: Turn, want: &Want) -> Vec<Message> {
    let (mut messages, mut reply) = (Vec::new(), Reply::new(want));
    let mut calls = Displayed::all(parts).into_iter().peekable();
    let mut follows_an_editor = false;
    for (index, part) in parts.iter().copied().enumerate() {
        let kind = part.get("kind").str_or_empty();
        if let Some(spoken) = spoken(part).filter(|_| !is_edit_fence(parts, index)) {
            let is_blank = spoken.text.as_deref().is_none_or(|text| text.trim().is_empty());
            if !reply.calls.is_empty() && !is_blank {
                messages.extend(std::mem::replace(&mut reply, Reply::new(want)).finish(turn.at, true));
            }
            reply.say(spoken, is_blank);
        } else if let Some(call) = calls.next_if(|_| tools::is_call(part)) {
            follows_an_editor = call.may_edit();
            let [name, id] = part.pick(["toolId", "toolCallId"]);
            let input = if want.tool_text { call.input() } else { String::new() };
            reply.builder.push(Part::tool_use(name.as_text(), id.as_text(), input));
            reply.calls.push(call);
        } else if tools::is_edit(part) {
            // An edit that no tool made is named, but is no call.
            for edit in tools::edits(part).into_iter().filter(|_| !follows_an_editor) {
                reply.builder.opaque("edit", Some(edit.moved_to.unwrap_or(edit.path)));
            }
        } else if !(kind == "thinking" || is_among(&kind, DISPLAY_ONLY) || markdown(part).is_some()) {
            reply.builder.note_unrecognized("response part", part.get("kind"));
            reply.builder.push(Part::unknown(None));
        }
        reply.records.push(part);
    }
    messages.extend(reply.finish(turn.at, turn.outcome == Outcome::Complete));
    messages
}

struct Reply<'a> {
    builder: MessageBuilder<'a>,
    calls: Vec<Displayed<'a>>,
    records: Vec<Json<'a>>,
}

impl<'a> Reply<'a> {
    fn new(want: &'a Want) -> Self {
        Self { builder: MessageBuilder::new(want), calls: Vec::new(), records: Vec::new() }
    }

    /// Markdown comes in pieces, cut wherever a file is named.
    fn say(&mut self, part: Part, is_blank: bool) {
        match self.builder.parts.last_mut() {
            Some(last) if last.kind == PartKind::Text && part.kind == PartKind::Text => {
                last.text.get_or_insert_default().push_str(&part.text.unwrap_or_default());
            }
            _ if is_blank => {}
            _ => self.builder.push(part),
        }
    }

    fn finish(self, at: Option<Timestamp>, went_on: bool) -> impl Iterator<Item = Message> {
        let mut answers = MessageBuilder::new(self.builder.want);
        for call in &self.calls {
            call.add_result(&mut answers, call.part.get("toolCallId").as_text(), Json::default(), went_on);
        }
        let calls = Vec::from_iter(self.calls.iter().map(|call| call.part));
        let reply = finish(self.builder, Role::Assistant, at, &self.records);
        reply.into_iter().chain(finish(answers, Role::Tool, None, &calls))
    }
}

/// A message that is made of several records, if it has any part.
pub fn finish(builder: MessageBuilder, role: Role, at: Option<Timestamp>, records: &[Json]) -> Option<Message> {
    let mut message = (!builder.parts.is_empty()).then(|| builder.finish(role, at, Json::default()))?;
    if let Some(raw) = &mut message.raw {
        let main = records.iter().find(|record| record.is_object()).map_or("{}", |record| record.source());
        let all = || format!("[{}]", Vec::from_iter(records.iter().map(|record| record.source())).join(","));
        let is_alone = matches!(records, [record] if record.is_object());
        *raw = if is_alone { main.into() } else { with_member(main, "_records", &all()).into() };
    }
    Some(message)
}

/// A text that may be stored as a list of pieces. `None` if it is empty.
pub fn joined(pieces: Json) -> Option<String> {
    Some(String::from_iter(pieces.listed().filter_map(Json::as_str))).filter(|text| !text.is_empty())
}

pub fn markdown(part: Json) -> Option<String> {
    match &*part.get("kind").str_or_empty() {
        _ if part.kind() == Kind::String => part.as_string(),
        "" => part.get("value").as_string(),
        "markdownContent" | "markdownVuln" => part.dig(&["content", "value"]).or(part.get("content")).as_string(),
        _ => None,
    }
}

fn spoken(part: Json) -> Option<Part> {
    match &*part.get("kind").str_or_empty() {
        "thinking" => joined(part.get("value")).map(Part::thinking),
        "inlineReference" => {
            let target = part.get("inlineReference");
            let file = || Some(path(target.get("uri").or(target))?.rsplit('/').next()?.to_owned());
            let name = part.get("name").or(target.get("name")).non_blank_string().or_else(file);
            Some(Part::text(name.map(|name| format!("`{name}`")).unwrap_or_default()))
        }
        _ => markdown(part).map(Part::text),
    }
}

/// The editor draws an edited file as a code block, and writes the fences itself.
pub fn is_edit_fence(parts: &[Json], index: usize) -> bool {
    let is_fence = |text: String| text.trim().starts_with("```") && !text.trim().contains(char::is_whitespace);
    let marks_an_edit =
        |part: &Json| tools::is_edit(*part) || part.get("kind").equals("undoStop") || part.get("isEdit").is_true();
    parts.get(index).copied().and_then(markdown).is_some_and(is_fence)
        && [index.wrapping_sub(1), index + 1].into_iter().filter_map(|near| parts.get(near)).any(marks_an_edit)
}

/// The path in a URI, which is stored as its parts or as a string.
pub fn path(uri: Json) -> Option<String> {
    let Some(path) = uri.get("path").non_blank_string() else { return names::path_in_uri(&uri.as_str()?) };
    let is_on_a_drive = matches!(path.as_bytes(), [b'/', letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    path.get(usize::from(is_on_a_drive)..).map(String::from)
}
