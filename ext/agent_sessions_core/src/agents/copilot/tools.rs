//! Copilot's tools, and their results.

use crate::agents::dialects::exit_code;
use crate::agents::{Manner, Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange, ToolStatus};
use crate::read::blocks;
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "bash powershell shell local_shell", "command"),
        Tool::new(Read, "view", "path"),
        Tool::new(Read, "str_replace_editor", "path").when("command", "view"),
        Tool::new(Edit, "create", "path").that(Manner::Creates),
        Tool::new(Edit, "str_replace_editor", "path").when("command", "create").that(Manner::Creates),
        Tool::new(Edit, "edit str_replace str_replace_editor apply_patch", "path"),
        Tool::new(Search, "grep rg glob", "pattern"),
        Tool::new(Web, "web_fetch web_search", "url query"),
        Tool::new(Subagent, "task", "description prompt"),
    ],
    directory: "",
    old_text: "old_str",
    new_text: "new_str",
    whole_text: "file_text",
    refusals: &["The user rejected this tool call", "Permission denied and could not request permission"],
};

/// Adds the result in a `tool.execution_complete` event.
pub fn result(builder: &mut MessageBuilder, data: Json) {
    let [id, success, result, error, shell, telemetry] =
        data.pick(["toolCallId", "success", "result", "error", "shellExecution", "toolTelemetry"]);
    builder.tool_result(id, result.get("content").or(error.get("message")).or(error).or(result), success.is_false());
    if let Some(part) = builder.result() {
        // A command that exits with an error still has `success: true`.
        let code = shell.get("exitCode").or(telemetry.dig(&["metrics", "exit_code"])).integer();
        part.exited(code.or_else(|| code_in_last_line(part.text.as_deref()?)));
        if matches!(&*error.get("code").str_or_empty(), "denied" | "rejected") {
            part.status = Some(ToolStatus::Denied);
        }
    }
    builder.describe_tool(|tool| {
        let change = TextChange::of_unified_diff(&result.get("detailedContent").str_or_empty());
        let named = data.get("fileEdits").items().filter_map(|edit| edit.get("path").as_string());
        tool.edits = match change {
            Some(change) => vec![FileEdit::at_input_path(change)],
            None => named.map(|path| FileEdit::new(path, TextChange::Unknown)).collect(),
        };
    });
    let media = result.get("binaryResultsForLlm").objects();
    builder.attach_to_result(media.chain(result.get("contents").objects().filter(|block| blocks::is_picture(*block))));
}

/// Reads `<exited with exit code 2>` and `<shellId: 1 completed with exit code 2>`.
fn code_in_last_line(output: &str) -> Option<i64> {
    let (_, note) = exit_code::last_line(output).strip_suffix('>')?.rsplit_once('<')?;
    exit_code::after("exit code ", note.split_once(" with ")?.1)
}
