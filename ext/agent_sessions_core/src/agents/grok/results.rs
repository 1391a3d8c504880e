//! The result of a tool call. `content` is what the screen showed, and `rawOutput` may have more.

use crate::json::Json;
use crate::model::{FileEdit, Part, TextChange, Want};
use crate::read::blocks;
use crate::read::builder::MessageBuilder;

pub fn add(builder: &mut MessageBuilder, update: Json, want: &Want) {
    let [id, status, content, raw] = update.pick(["toolCallId", "status", "content", "rawOutput"]);
    // A search that finds nothing exits with 1.
    let code = raw.get("exit_code").integer().filter(|code| *code != 1 || !raw.get("type").equals("GrepSearch"));
    let others = Vec::from_iter(inner_blocks(content).filter(|block| blocks::text(*block).is_none()));
    let mut output = if want.tool_text { text(content, raw) } else { String::new() };
    if output.is_empty() && others.is_empty() {
        output = builder.payload(raw);
    }
    let mut result = Part::tool_result(id.as_text(), output, status.equals("failed"));
    result.exited(code);
    builder.push(result);
    builder.describe_tool(|tool| {
        tool.edits = content.objects().filter(|item| item.get("type").equals("diff")).map(edit).collect()
    });
    builder.attach_to_result(others);
}

fn inner_blocks(content: Json) -> impl Iterator<Item = Json> {
    content.objects().filter(|item| item.get("type").equals("content")).map(|item| item.get("content"))
}

fn text(content: Json, raw: Json) -> String {
    let mut text: String = inner_blocks(content).filter_map(blocks::text).collect();
    let diffs = content.objects().filter(|item| item.get("type").equals("diff")).map(diff);
    for more in diffs.chain(raw.pick(["stdout", "output", "stderr"]).into_iter().filter_map(printed)) {
        if more.contains(text.trim()) {
            text = more;
        } else if !text.contains(more.trim()) {
            text.extend(["\n", &more]);
        }
    }
    text
}

/// What a program printed is stored as a list of bytes.
fn printed(bytes: Json) -> Option<String> {
    let bytes: Vec<u8> = bytes.items().map(|byte| byte.integer()?.try_into().ok()).collect::<Option<_>>()?;
    Some(String::from_utf8_lossy(&bytes).into_owned()).filter(|text| !text.trim().is_empty())
}

/// The texts may be the whole file's, or only the pieces that were replaced.
fn edit(item: Json) -> FileEdit {
    let [path, old, new] = item.pick(["path", "oldText", "newText"]);
    let change = match old.as_string() {
        Some(old) => TextChange::Replaced(vec![(old, new.text_or_empty())]),
        None => TextChange::Created(new.text_or_empty()),
    };
    FileEdit::new(path.text_or_empty(), change)
}

fn diff(item: Json) -> String {
    let [path, old, new] = item.pick(["path", "oldText", "newText"]).map(Json::text_or_empty);
    let marked = |mark: char, text: &str| text.lines().map(|line| format!("\n{mark}{line}")).collect::<String>();
    format!("--- {path}\n+++ {path}{}{}", marked('-', &old), marked('+', &new))
}
