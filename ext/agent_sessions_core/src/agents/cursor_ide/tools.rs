//! The editor's tools. A call is in its bubble's `toolFormerData`, with its result.

use crate::agents::{Manner, Tool, Toolbox};
use crate::json::{Json, Kind};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{Part, ToolStatus};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "run_terminal_cmd run_terminal_command_v2", "command"),
        Tool::new(
            Read,
            "read_file read_file_v2",
            "path target_file targetFile relativeWorkspacePath relative_workspace_path",
        ),
        Tool::new(
            Edit,
            "edit_file edit_file_v2 search_replace MultiEdit write apply_patch reapply",
            "path file_path target_file relativeWorkspacePath",
        ),
        Tool::new(Edit, "delete_file", "path target_file relativeWorkspacePath").that(Manner::Deletes),
        Tool::new(
            Search,
            "grep grep_search ripgrep_raw_search codebase_search semantic_search_full file_search glob_file_search \
            list_dir list_dir_v2",
            "pattern query glob_pattern globPattern target_directory relative_workspace_path",
        ),
        Tool::new(Web, "web_search web_fetch", "url search_term searchTerm"),
        Tool::new(Subagent, "task task_v2", "description prompt"),
    ],
    directory: "cwd",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "contents",
    refusals: &[],
};

/// For calls that have a number and no name.
const NUMBERED: [(i64, &str); 16] = [
    (5, "read_file"),
    (6, "list_dir"),
    (7, "edit_file"),
    (11, "delete_file"),
    (15, "run_terminal_command_v2"),
    (18, "web_search"),
    (19, "mcp"),
    (35, "todo_write"),
    (38, "edit_file_v2"),
    (39, "list_dir_v2"),
    (40, "read_file_v2"),
    (41, "ripgrep_raw_search"),
    (42, "glob_file_search"),
    (48, "task_v2"),
    (49, "call_mcp_tool"),
    (51, "ask_question"),
];

/// Ordinary bubbles can carry a stub with neither a name nor a number.
pub fn is_call(call: Json) -> bool {
    call.pick(["name", "tool"]).into_iter().any(|key| !key.is_nil())
}

pub fn call_and_result(builder: &mut MessageBuilder, call: Json) {
    if !is_call(call) {
        return;
    }
    let [name, number, id, arguments, params, result, status, error] =
        call.pick(["name", "tool", "toolCallId", "rawArgs", "params", "result", "status", "error"]);
    let numbered = || {
        NUMBERED
            .iter()
            .find(|(known, _)| Some(*known) == number.integer())
            .map_or_else(|| format!("tool_{}", number.text_or_empty()), |(_, name)| (*name).into())
    };
    let usable = params.is_nil() || arguments.embedded().root().members().next().is_some();
    builder.push(Part::tool_use(
        Some(name.non_blank_string().unwrap_or_else(numbered)),
        id.as_text(),
        builder.payload(if usable { arguments } else { params }),
    ));
    let (outcome, explanation) = (result.embedded(), error.embedded());
    let [rejected, code, code_v2] = outcome.root().pick(["rejected", "exitCode", "exitCodeV2"]);
    let refused = call.get("userDecision").equals("rejected") || rejected.is_true();
    let failed = status.equals("error") || refused || code.or(code_v2).is_nonzero();
    if failed || status.equals("completed") || status.equals("cancelled") || (!status.exists() && !result.is_nil()) {
        let shown = explanation.root().get("modelVisibleErrorMessage").or(error);
        let has_error = status.equals("error")
            && (shown.kind() != Kind::String || shown.non_blank_string().is_some())
            && !shown.is_nil();
        builder.tool_result(id, if has_error { shown } else { result }, failed);
        if let Some(part) = builder.result() {
            part.exited(code.or(code_v2).integer());
            part.status = if refused {
                Some(ToolStatus::Denied)
            } else {
                status.equals("cancelled").then_some(ToolStatus::Unanswered)
            };
        }
    }
}
