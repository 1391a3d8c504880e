//! A tool call's arguments and edits, laid out for reading.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::one_line;
use super::printable::printable;
use crate::conversation::tools::ToolCall;
use crate::conversation::tools::diff::FileDiff;
use crate::redact::Redactor;

const SUMMARY_CHARACTERS: usize = 140;

pub struct ToolInput {
    pub summary: String,
    pub sections: Vec<Section>,
    /// Stands for the arguments that hold the text of an edit.
    pub diff: Option<String>,
}

/// The arguments that fit on a line each, or a longer one under its name.
pub struct Section {
    pub name: Option<String>,
    pub text: String,
}

impl ToolInput {
    /// `call` is made from redacted text. The user's patterns see once more what is put together from it.
    pub fn new(call: &ToolCall, redactor: &mut Redactor) -> Self {
        let mut hide = |text: String| redactor.laid_out(&printable(&text)).into_owned();
        let is_in_diff = |name: &str| call.edit_arguments.iter().any(|argument| argument == name);
        let sections = match serde_json::from_str::<Map<String, Value>>(&call.input) {
            Ok(arguments) => sections(arguments.iter().filter(|(name, _)| !is_in_diff(name))),
            Err(_) if call.input.is_empty() || is_in_diff("") => Vec::new(),
            Err(_) => vec![Section { name: None, text: call.input.clone() }],
        };
        Self { summary: one_line(&hide(call.gist()), SUMMARY_CHARACTERS), sections, diff: diff(call).map(hide) }
    }
}

fn sections<'a>(arguments: impl Iterator<Item = (&'a String, &'a Value)>) -> Vec<Section> {
    let (mut lines, mut sections) = (Vec::new(), Vec::new());
    for (name, value) in arguments {
        let (name, text) = (one_line(name, usize::MAX), shown(value));
        if text.contains('\n') {
            sections.push(Section { name: Some(name), text });
        } else {
            lines.push(format!("{name}: {text}"));
        }
    }
    if !lines.is_empty() {
        sections.insert(0, Section { name: None, text: lines.join("\n") });
    }
    sections
}

fn diff(call: &ToolCall) -> Option<String> {
    let text = |diff: FileDiff| {
        let [old, new] = diff.names();
        diff.shown_lines().fold(format!("--- {old}\n+++ {new}"), |all, line| all + "\n" + line)
    };
    call.file_diffs().map(text).reduce(|all, more| all + "\n" + &more)
}

/// `input` with `redact` applied to each argument as a reader sees it, which is `name: value`.
pub fn redact_as_shown(input: &str, mut redact: impl FnMut(&str) -> Cow<str>) -> Cow<'_, str> {
    let Ok(mut arguments) = serde_json::from_str::<Map<String, Value>>(input) else { return Cow::Borrowed(input) };
    let mut is_changed = false;
    for (name, value) in &mut arguments {
        let label = format!("{}: ", one_line(name, usize::MAX));
        if let Cow::Owned(line) = redact(&format!("{label}{}", shown(value))) {
            *value = line.strip_prefix(&label).unwrap_or(&line).into();
            is_changed = true;
        }
    }
    if is_changed { Cow::Owned(Value::Object(arguments).to_string()) } else { Cow::Borrowed(input) }
}

fn shown(value: &Value) -> String {
    let text = match value {
        Value::String(text) => return printable(text).into_owned(),
        Value::Array(items) if !items.iter().any(Value::is_object) => value.to_string(),
        _ => format!("{value:#}"),
    };
    printable(&text).into_owned()
}
