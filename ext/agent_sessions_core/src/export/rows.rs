//! JSON and JSONL: one row per message, each with the same members. `docs/export.md` describes them.

use serde::Serialize;

use super::{Heading, Renderer, utc};
use crate::model::{Message, Origin, Part, PartKind, Role};
use crate::redact::Redactor;

/// Increase this when a member is removed or changes its meaning.
const VERSION: u32 = 1;
const TIME: &str = "%Y-%m-%dT%H:%M:%S%.3fZ";

#[derive(Serialize)]
struct Row<'a> {
    version: u32,
    agent: &'a str,
    session_id: &'a str,
    parent_id: Option<&'a str>,
    title: Option<&'a str>,
    project_path: Option<&'a str>,
    branch: Option<&'a str>,
    index: usize,
    role: &'a str,
    prompt: bool,
    at: Option<String>,
    model: Option<&'a str>,
    parts: Vec<PartRow<'a>>,
}

#[derive(Serialize)]
struct PartRow<'a> {
    r#type: &'a str,
    text: Option<&'a str>,
    name: Option<&'a str>,
    call_id: Option<&'a str>,
    error: bool,
    exit_code: Option<i32>,
    injected: bool,
    images: Vec<ImageRow<'a>>,
}

#[derive(Serialize)]
struct ImageRow<'a> {
    media_type: Option<&'a str>,
    data: Option<&'a str>,
}

pub struct Rows {
    in_array: bool,
    /// In an array, the last row, whose line ends only once it is known whether another follows.
    held: Option<String>,
    heading: Heading,
    index: usize,
}

impl Rows {
    pub fn lines() -> Self {
        Self { in_array: false, held: None, heading: Heading::default(), index: 0 }
    }

    pub fn array() -> Self {
        Self { in_array: true, ..Self::lines() }
    }
}

impl Renderer for Rows {
    fn session(&mut self, heading: &Heading, _: &mut Redactor, _out: &mut String) {
        (self.heading, self.index) = (heading.clone(), 0);
    }

    fn message(&mut self, message: Message, _: &mut Redactor, out: &mut String) {
        let row = Row {
            version: VERSION,
            agent: &self.heading.agent,
            session_id: &self.heading.id,
            parent_id: self.heading.parent_id.as_deref(),
            title: self.heading.title.as_deref(),
            project_path: self.heading.project.as_deref(),
            branch: self.heading.branch.as_deref(),
            index: self.index,
            role: message.role.into(),
            prompt: message.role == Role::User && message.parts.iter().any(is_typed),
            at: utc(message.at, TIME),
            model: message.model.as_deref(),
            parts: message.parts.iter().map(part_row).collect(),
        };
        // Strings, numbers and lists always serialize.
        let row = serde_json::to_string(&row).unwrap_or_default();
        self.index += 1;
        if !self.in_array {
            push_line(out, &row, "\n");
        } else if let Some(previous) = self.held.replace(row) {
            push_line(out, &previous, ",\n");
        } else {
            out.push_str("[\n");
        }
    }

    fn skip(&mut self) {
        self.index += 1;
    }

    fn finish(&mut self, _: &mut Redactor, out: &mut String) {
        match self.held.take() {
            Some(last) => push_line(out, &last, "\n]\n"),
            None if self.in_array => out.push_str("[]\n"),
            None => {}
        }
    }
}

fn is_typed(part: &Part) -> bool {
    part.kind == PartKind::Text && matches!(part.origin, Origin::Typed | Origin::Wrapped(_))
}

fn part_row(part: &Part) -> PartRow<'_> {
    fn filled(text: &str) -> Option<&str> {
        Some(text).filter(|text| !text.is_empty())
    }
    PartRow {
        r#type: part.kind.into(),
        text: part.text.as_deref(),
        name: part.name.as_deref(),
        call_id: part.call_id.as_deref(),
        error: part.failed,
        exit_code: part.exit_code,
        injected: part.origin == Origin::Injected,
        images: part
            .images
            .iter()
            .map(|image| ImageRow { media_type: filled(&image.media_type), data: filled(&image.base64) })
            .collect(),
    }
}

fn push_line(out: &mut String, json: &str, ending: &str) {
    let mut position = 0;
    // Of the characters to escape, only the Arabic letter mark begins with none of these three bytes.
    let mut suspects: Vec<usize> = memchr::memchr3_iter(0x7f, 0xc2, 0xe2, json.as_bytes()).collect();
    suspects.extend(memchr::memchr_iter(0xd8, json.as_bytes()));
    suspects.sort();
    for at in suspects {
        if let Some(character) = json.get(at..).and_then(|rest| rest.chars().next()).filter(|&next| is_obeyed(next)) {
            out.push_str(json.get(position..at).unwrap_or_default());
            out.push_str(&format!("\\u{:04x}", u32::from(character)));
            position = at + character.len_utf8();
        }
    }
    out.extend([json.get(position..).unwrap_or_default(), ending]);
}

/// JSON allows these as they are, but terminals and editors obey them: the controls beyond ASCII,
/// the marks that reorder text, and the separators of lines and paragraphs.
fn is_obeyed(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey() {
        let mut out = String::new();
        push_line(&mut out, "\u{61c}\x7f\u{9b}£\u{200f}→\u{2028}\u{2029}\u{202e}ب\u{2066}", "\n");
        assert_eq!(out, "\\u061c\\u007f\\u009b£\\u200f→\\u2028\\u2029\\u202eب\\u2066\n");
    }
}
