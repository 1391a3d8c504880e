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
const OUTPUT_KEYS: [&str; 3] = ["output", "contents", "content"];

/// The command, path or query of a call; failing that, its whole input.
pub fn gist(input: &str) -> Cow<'_, str> {
    let mut parser = Parser::default();
    let Some(fields) = container(&mut parser, input).filter(|fields| fields.is_object()) else { return input.into() };
    match fields.pick(TELLING_KEYS).into_iter().find(|value| !value.is_nil()) {
        Some(words) => Vec::from_iter(words.listed().map(Json::text_or_empty)).join(" ").into(),
        None if fields.members().next().is_none() => "".into(),
        None => input.into(),
    }
}

/// Some stores keep a result as a list of text blocks, or as an object around the text.
pub fn output(text: &str) -> Cow<'_, str> {
    let mut parser = Parser::default();
    container(&mut parser, text)
        .and_then(|json| joined_blocks(json).or_else(|| unwrapped(json)))
        .map_or(text.into(), Cow::from)
}

fn container<'a>(parser: &'a mut Parser, text: &'a str) -> Option<Json<'a>> {
    text.starts_with(['{', '[']).then(|| parser.parse(text).ok())?
}

fn joined_blocks(blocks: Json) -> Option<String> {
    blocks.items().next()?;
    blocks.items().map(|block| block.get("text").as_text().filter(|_| !block.get("type").is_nil())).collect()
}

/// The text, and on a line below it the object's other members.
fn unwrapped(fields: Json) -> Option<String> {
    let key = OUTPUT_KEYS.into_iter().find(|key| fields.get(key).kind() == Kind::String)?;
    let text = fields.get(key).str_or_empty();
    let text = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text);
    let others = fields.members().filter(|(name, _)| !name.equals(key));
    let others = Vec::from_iter(others.map(|(name, value)| format!("{}:{}", name.generate(), value.generate())));
    Some(if others.is_empty() { text.to_owned() } else { format!("{text}\n{{{}}}", others.join(",")) })
}
