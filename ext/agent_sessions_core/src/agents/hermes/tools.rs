//! Hermes's tools. No column marks a failure: a result is a JSON object in a text, which may have notes around it.

use crate::agents::{Tool, Toolbox};
use crate::json::{Json, Kind, Parser};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange, ToolStatus};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "terminal", "command"),
        Tool::new(Read, "read_file", "path"),
        Tool::new(Edit, "patch write_file", "path"),
        Tool::new(Search, "search_files", "pattern path"),
        Tool::new(Web, "web_search web_extract browser_*", "query url"),
        Tool::new(Subagent, "delegate_task", "goal"),
    ],
    directory: "workdir",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "content",
    refusals: &[],
};

pub fn result(builder: &mut MessageBuilder, id: Json, content: Json) {
    let is_picture = |block: &Json| block.get("image_url").exists() || block.get("type").equals("image");
    let blocks = content.listed().filter(|block| !is_picture(block));
    let text = Vec::from_iter(blocks.map(|block| block.get("text").or(block).text_or_empty())).join("\n");

    let (body, mut parser) = (unwrapped(&text), Parser::default());
    let (outcome, end) = body.starts_with('{').then(|| parser.parse_first(body).ok()).flatten().unwrap_or_default();
    let [output, error, exit_code, success, state] =
        outcome.pick(["output", "error", "exit_code", "success", "status"]);
    let reason = error.as_text().filter(|reason| !reason.is_empty() && !error.is_false());
    let status = stopped(reason.as_deref().unwrap_or(body), state);
    let failed = reason.is_some() || success.is_false() || body.starts_with("Error executing tool");

    let shown = if !builder.want.tool_text {
        String::new()
    } else if output.kind() == Kind::String && exit_code.exists() {
        let notes = body.get(end..).unwrap_or_default().trim();
        let pieces = [&*output.str_or_empty(), reason.as_deref().unwrap_or_default(), notes].map(String::from);
        Vec::from_iter(pieces.into_iter().filter(|piece| !piece.is_empty())).join("\n")
    } else {
        text.clone()
    };
    let mut part = Part { status, ..Part::tool_result(id.as_text(), shown, failed) };
    // A command that never ran has the code -1.
    part.exited(exit_code.integer().filter(|code| *code != -1 || !(failed || status.is_some())));
    builder.push(part);
    builder.describe_tool(|tool| tool.edits = if failed { Vec::new() } else { edits(outcome) });
    content.items().filter(is_picture).for_each(|picture| builder.image(picture));
}

/// What came from the web or an MCP server follows a warning to the model.
fn unwrapped(text: &str) -> &str {
    let inner = text.strip_prefix("<untrusted_tool_result").and_then(|rest| rest.split_once("\n\n"));
    inner.map_or(text, |(_, inner)| inner)
}

fn stopped(words: &str, state: Json) -> Option<ToolStatus> {
    let words = words.trim_start_matches('[');
    if words.starts_with("BLOCKED") || state.equals("blocked") {
        return Some(ToolStatus::Denied);
    }
    let is_cancelled =
        ["Tool execution cancelled", "Tool execution skipped"].iter().any(|start| words.starts_with(start));
    (is_cancelled || state.equals("approval_required") || state.equals("pending_approval"))
        .then_some(ToolStatus::Unanswered)
}

/// A diff of several files says less than the patch in the input, which also has the files that were made or deleted.
fn edits(outcome: Json) -> Vec<FileEdit> {
    let [files, diff] = outcome.pick(["files_modified", "diff"]);
    let (files, diff) = (Vec::from_iter(files.items().filter_map(Json::non_blank_string)), diff.str_or_empty());
    let is_alone = files.len() == 1
        && outcome.pick(["files_created", "files_deleted"]).iter().all(|list| list.items().next().is_none());
    let change = TextChange::of_unified_diff(&diff).filter(|_| is_alone).unwrap_or(TextChange::Unknown);
    files.into_iter().map(|path| FileEdit::new(path, change.clone())).collect()
}
