//! `agent-transcripts`: JSON lines, or in older versions plain text. They have no call ids, results or models.

use std::path::{Path, PathBuf};

use super::messages;
use crate::agents::dialects::anthropic;
use crate::json::{Json, quote};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{Message, Part, PartKind, Role, Want, Warning};
use crate::read::builder::MessageBuilder;
use crate::read::{self, FactSink, LineFormat, LinePass, Pass, Recall};
use crate::source::records::Damage;
use crate::source::{file, paths};

/// Stands for thinking that the provider withheld.
const REDACTED: &str = "[REDACTED]";

pub fn is_transcript(path: &Path) -> bool {
    paths::has_suffix(path, ".jsonl") || paths::has_suffix(path, ".txt")
}

pub fn is_subagent(path: &Path) -> bool {
    path.parent().is_some_and(|folder| paths::name(folder) == b"subagents")
}

pub fn read(path: &Path) -> Box<dyn Pass> {
    let format = Transcript { subagent: is_subagent(path) };
    if paths::has_suffix(path, ".txt") {
        format.read_text(path.to_owned())
    } else {
        LinePass::boxed(format, [path.to_owned()])
    }
}

struct Transcript {
    subagent: bool,
}

impl LineFormat for Transcript {
    type Step = Message;

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Message> {
        let [role, kind, message] = record.pick(["role", "type", "message"]);
        let mut builder = MessageBuilder::new(want);
        if !role.exists() {
            return if kind.equals("turn_ended") {
                let error = if record.get("status").equals("aborted") { Json::default() } else { record.get("error") };
                builder.error_event(error, kind, None, record)
            } else {
                Some(builder.unrecognized("record type", kind, None, record))
            };
        }
        let role = builder.role(Role::named(&role.str_or_empty()), role);
        anthropic::content(&mut builder, message.get("content"));
        Some(builder.finish(role, None, record))
    }

    fn fold(&mut self, mut message: Message, out: &mut FactSink) {
        let from_model = message.role == Role::Assistant;
        message.parts.retain_mut(|part| {
            let Some(text) = part.text.as_mut().filter(|_| from_model && part.kind == PartKind::Text) else {
                return true;
            };
            // In the middle of a line, the word is part of what was said.
            if text.contains(REDACTED) {
                *text = text
                    .lines()
                    .filter(|line| line.trim() != REDACTED)
                    .collect::<Vec<_>>()
                    .join("\n")
                    .trim()
                    .to_owned();
            }
            !text.is_empty()
        });
        message.at =
            message.parts.iter().filter(|_| !from_model).find_map(|part| messages::time(part.text.as_deref()?));
        message.attribute(messages::origin);
        if self.subagent {
            message.delegate();
        }
        out.message(message);
    }
}

impl Transcript {
    fn read_text(mut self, path: PathBuf) -> Box<dyn Pass> {
        read::once(move |_, out| {
            match file::read(&path, MAX_RECORD_BYTES) {
                Ok(Ok(bytes)) => {
                    turns(&String::from_utf8_lossy(&bytes)).into_iter().for_each(|message| self.fold(message, out));
                    out.last_reply_may_continue();
                }
                Ok(Err(_)) => out.warning(Damage::TooLarge.warning(&path.display().to_string())),
                Err(error) => out.warning(Warning::of_io(&path, &error)),
            }
            Ok(())
        })
    }
}

/// A turn opens with `user:` or `assistant:` on a line of its own.
fn turns(text: &str) -> Vec<Message> {
    let mut turns: Vec<(Role, Vec<&str>)> = Vec::new();
    for line in text.trim_start_matches('\u{feff}').lines() {
        match (
            line.strip_suffix(':').and_then(Role::named).filter(|role| matches!(role, Role::User | Role::Assistant)),
            turns.last_mut(),
        ) {
            (Some(role), _) => turns.push((role, Vec::new())),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) if line.trim().is_empty() => {}
            (None, None) => turns.push((Role::System, vec![line])),
        }
    }
    let message = |(role, lines): (Role, Vec<&str>)| {
        let raw = format!(r#"{{"role":"{}","text":{}}}"#, <&str>::from(role), quote(&lines.join("\n")));
        Message { raw: Some(raw.into()), ..Message::new(role, None, parts(role, &lines)) }
    };
    turns.into_iter().map(message).collect()
}

fn parts(role: Role, lines: &[&str]) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for line in lines {
        let marked =
            |mark: &str| line.strip_prefix(mark).filter(|_| role == Role::Assistant).map(|rest| rest.trim().to_owned());
        if let Some(name) = marked("[Tool call]") {
            parts.push(Part::tool_use(Some(name), None, String::new()));
        } else if marked("[Tool result]").is_some() {
            parts.push(Part::tool_result(None, String::new(), false));
        } else if let Some(thought) = marked("[Thinking]") {
            parts.push(Part::thinking(thought));
        } else {
            let continues = |part: &&mut Part| match part.kind {
                PartKind::ToolUse => line.starts_with("  "),
                PartKind::Thinking => !line.is_empty(),
                kind => kind == PartKind::Text,
            };
            match parts.last_mut().filter(continues) {
                Some(Part { kind: PartKind::ToolUse, text: Some(input), .. }) => {
                    input.extend([line.trim_start(), "\n"])
                }
                Some(Part { text: Some(text), .. }) => text.extend(["\n", line]),
                _ => parts.push(Part::text((*line).into())),
            }
        }
    }
    parts.iter_mut().filter_map(|part| part.text.as_mut()).for_each(|text| *text = text.trim().to_owned());
    parts
}
