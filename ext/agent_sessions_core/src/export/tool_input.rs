//! A tool call's arguments, laid out for reading.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::one_line;
use super::printable::printable;

const SUMMARY_CHARACTERS: usize = 140;
/// The arguments that say most about a call, the best first.
const TELLING: [&str; 9] =
    ["command", "cmd", "pattern", "query", "file_path", "filePath", "path", "url", "description"];

pub struct ToolInput {
    pub summary: String,
    pub sections: Vec<Section>,
}

/// The arguments that fit on a line each, or a longer one under its name.
pub struct Section {
    pub name: Option<String>,
    pub text: String,
}

impl ToolInput {
    pub fn new(input: &str) -> Self {
        match serde_json::from_str::<Map<String, Value>>(input) {
            Ok(arguments) => Self::from_arguments(&arguments),
            Err(_) => Self {
                summary: one_line(input, SUMMARY_CHARACTERS),
                sections: Vec::from_iter((!input.is_empty()).then(|| Section { name: None, text: input.to_owned() })),
            },
        }
    }

    fn from_arguments(arguments: &Map<String, Value>) -> Self {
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
        let telling = TELLING
            .iter()
            .find_map(|name| arguments.get(*name))
            .or_else(|| arguments.values().find(|value| value.is_string()));
        Self { summary: telling.map(|value| one_line(&shown(value), SUMMARY_CHARACTERS)).unwrap_or_default(), sections }
    }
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
