//! Telling what a person typed from what chat services, timers and parent sessions put in a `user` message.

use crate::agents::dialects::markup;
use crate::model::{Message, Origin, Part, PartKind};

const TIMERS: [&str; 2] = ["[OpenClaw heartbeat poll]", "[cron:"];
const SUBAGENT: &str = "[Subagent Context]";
const BEFORE_TASK: &str = "[Subagent Task]";
const AFTER_TASK: &str = "Begin. Execute the assigned task to completion.";

pub fn attribute(message: &mut Message) {
    for part in std::mem::take(&mut message.parts) {
        let Some(text) = part.text.as_deref().filter(|_| part.kind == PartKind::Text && part.origin == Origin::Typed)
        else {
            message.parts.push(part);
            continue;
        };
        let typed = without_date(without_envelope(without_date(text)));
        if typed.starts_with(SUBAGENT) {
            message.parts.extend(task_parts(text));
        } else if TIMERS.iter().any(|timer| typed.starts_with(timer)) {
            message.parts.push(Part { origin: Origin::Injected, ..part });
        } else {
            message.parts.push(Part { origin: markup::origin(text, typed), ..part });
        }
    }
}

/// The task, between the instructions that it is wrapped in.
fn task_parts(text: &str) -> impl Iterator<Item = Part> {
    let rest = text.split_once(BEFORE_TASK).map_or(text, |(_, rest)| rest.trim_start_matches(':').trim_start());
    let task = rest.trim_end().strip_suffix(AFTER_TASK).unwrap_or(rest).trim_end();
    let (before, after) = (text.strip_suffix(rest).unwrap_or_default(), rest.strip_prefix(task).unwrap_or_default());
    let pieces = [(before, Origin::Injected), (task, Origin::Delegated), (after, Origin::Injected)];
    pieces
        .into_iter()
        .filter(|(text, _)| !text.is_empty())
        .map(|(text, origin)| Part { origin, ..Part::text(text.into()) })
}

/// Without a first bracket that holds a date and a time, such as `[Fri 2026-12-25 14:56 UTC]`.
fn without_date(text: &str) -> &str {
    const SHAPE: &[u8] = b"0000-00-00 00:00";
    let fits = |(byte, wanted): (&u8, &u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b' ' => matches!(byte, b' ' | b'T'),
        _ => byte == wanted,
    };
    let has_date =
        |inside: &str| inside.as_bytes().windows(SHAPE.len()).any(|window| window.iter().zip(SHAPE).all(fits));
    let text = text.trim_start();
    let bracket = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let is_stamp = |inside: &str| !inside.contains('\n') && !inside.starts_with("cron:") && has_date(inside);
    bracket.filter(|(inside, _)| is_stamp(inside)).map_or(text, |(_, rest)| rest.trim_start())
}

/// Without the blocks in which a chat service describes the conversation and the sender: a heading, then fenced JSON.
fn without_envelope(text: &str) -> &str {
    fn after_block(text: &str) -> Option<&str> {
        let (heading, body) = text.split_once('\n')?;
        let is_known = ["Conversation info", "Sender"].iter().any(|start| heading.starts_with(start));
        let fenced = body.trim_start().strip_prefix("```").filter(|_| is_known || heading.contains("(untrusted"))?;
        Some(fenced.split_once("\n```")?.1.trim_start())
    }
    if !text.starts_with("Conversation info") && !text.starts_with("Sender (untrusted") {
        return text;
    }
    std::iter::successors(Some(text), |rest| after_block(rest)).last().unwrap_or(text)
}
