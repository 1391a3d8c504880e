//! Claude Code's tools, and what a row says of how one ran.

use crate::agents::dialects::exit_code;
use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Message, PartKind, TextChange, ToolStatus, Want};

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "Bash PowerShell", "command"),
        Tool::new(Read, "Read View NotebookRead", "file_path notebook_path"),
        Tool::new(Edit, "Edit MultiEdit Write Replace NotebookEdit", "file_path notebook_path"),
        Tool::new(Search, "Grep Glob LS GrepTool GlobTool", "pattern path"),
        Tool::new(Web, "WebFetch WebSearch web_fetch web_search", "url query"),
        Tool::new(Subagent, "Agent Task dispatch_agent", "description prompt"),
    ],
    directory: "",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "content",
    refusals: &[
        "The user doesn't want to ",
        "[Request interrupted by user",
        "Permission to use ",
        "Permission for this ",
        "Claude requested permissions to ",
    ],
};

/// Adds to a row's calls and results what the row says around its message.
pub fn describe(message: &mut Message, row: Json, want: &Want) {
    for result in message.parts_of(PartKind::ToolResult).filter(|result| result.failed) {
        let first_line = result.text.as_deref().and_then(|text| text.lines().next()).unwrap_or_default();
        result.exited(exit_code::after("Exit code ", first_line.trim_start_matches("Error: ")));
        if row.dig(&["permissionDecision", "decision"]).equals("reject") {
            result.status = Some(ToolStatus::Denied);
        }
    }
    if !want.tool_details {
        return;
    }
    let [directory, outcome] = row.pick(["cwd", "toolUseResult"]);
    message.parts_of(PartKind::ToolUse).for_each(|call| call.details_mut().directory = directory.as_string());
    // A row has one outcome, so with several results it could be any one's.
    let mut results = message.parts_of(PartKind::ToolResult);
    if let (Some(result), None) = (results.next(), results.next()) {
        let [millis, total, seconds] = outcome.pick(["durationMs", "totalDurationMs", "durationSeconds"]);
        let details = result.details_mut();
        details.duration = millis.or(total).duration_in_millis().or_else(|| seconds.duration_in_seconds());
        details.edits.extend((!want.only_outcomes).then(|| recorded_edit(outcome)).flatten());
    }
}

fn recorded_edit(outcome: Json) -> Option<FileEdit> {
    let [kind, path, patch, content] = outcome.pick(["type", "filePath", "structuredPatch", "content"]);
    let change = if kind.equals("create") {
        TextChange::Created(content.as_string()?)
    } else {
        patch.items().next()?;
        TextChange::Hunks(patch.items().map(hunk).collect::<Option<_>>()?)
    };
    Some(FileEdit::new(path.text_or_empty(), change))
}

fn hunk(hunk: Json) -> Option<String> {
    let [old, old_lines, new, new_lines] =
        hunk.pick(["oldStart", "oldLines", "newStart", "newLines"]).map(Json::integer);
    let mut text = format!("@@ -{},{} +{},{} @@\n", old?, old_lines?, new?, new_lines?);
    hunk.get("lines").items().for_each(|line| text.extend([&line.str_or_empty(), "\n"]));
    Some(text)
}
