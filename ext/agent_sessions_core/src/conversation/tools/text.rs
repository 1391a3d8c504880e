//! What is worth reading in a tool's input or output, where that is JSON.

use std::borrow::Cow;

use crate::json::{Json, Kind, Parser};

/// The members of an input that say most about the call, the best first.
const TELLING_KEYS: [&str; 11] = [
    "command",
    "cmd",
    "file_path",
    "filePath",
    "path",
    "target_file",
    "pattern",
    "query",
    "url",
    "description",
    "prompt",
];
const OUTPUT_KEYS: [&str; 4] = ["output", "contents", "content", "error"];

/// For a tool that no table knows: what looks like its command, path or query; failing that, its whole input.
pub fn gist(input: &str) -> Cow<'_, str> {
    let mut parser = Parser::default();
    let Some(fields) = container(&mut parser, input).filter(|fields| fields.is_object()) else { return input.into() };
    match fields.pick(TELLING_KEYS).into_iter().find(|value| !value.is_nil()) {
        Some(words) => Vec::from_iter(words.listed().map(Json::text_or_empty)).join(" ").into(),
        None if fields.members().next().is_none() => "".into(),
        None => input.into(),
    }
}

/// Some stores keep a result as a list of blocks, or as an object around the text, whose other members follow it.
pub fn output(text: &str) -> Cow<'_, str> {
    readable(text, true)
}

/// The end of what a tool printed, without blank lines.
pub fn last_lines(text: &str, count: usize) -> Vec<String> {
    let printed = readable(text, false);
    let mut lines =
        Vec::from_iter(printed.lines().rev().filter(|line| !line.trim().is_empty()).take(count).map(String::from));
    lines.reverse();
    lines
}

fn readable(text: &str, with_other_members: bool) -> Cow<'_, str> {
    let mut parser = Parser::default();
    let open = |json| joined_blocks(json, with_other_members).or_else(|| unwrapped(json, with_other_members));
    container(&mut parser, text).and_then(open).map_or(text.into(), Cow::from)
}

fn container<'a>(parser: &'a mut Parser, text: &'a str) -> Option<Json<'a>> {
    text.starts_with(['{', '[']).then(|| parser.parse(text).ok())?
}

fn joined_blocks(blocks: Json, with_other_members: bool) -> Option<String> {
    blocks.items().next()?;
    let text = |block: Json| match block.get("text").as_text().filter(|_| !block.get("type").is_nil()) {
        Some(text) if text.starts_with('{') => Some(readable(&text, with_other_members).into_owned()),
        None => unwrapped(block.dig(&["functionResponse", "response"]), with_other_members),
        text => text,
    };
    blocks.items().map(text).collect()
}

fn unwrapped(fields: Json, with_other_members: bool) -> Option<String> {
    let key = OUTPUT_KEYS.into_iter().find(|key| fields.get(key).kind() == Kind::String)?;
    let text = fields.get(key).str_or_empty();
    let text = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text);
    let others = fields.members().filter(|(name, _)| with_other_members && !name.equals(key));
    let others = Vec::from_iter(others.map(|(name, value)| format!("{}:{}", name.generate(), value.generate())));
    Some(if others.is_empty() { text.to_owned() } else { format!("{text}\n{{{}}}", others.join(",")) })
}
