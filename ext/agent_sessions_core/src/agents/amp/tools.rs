//! Amp's tools, and the results of their runs.

use crate::agents::{Manner, Tool, Toolbox};
use crate::json::{Json, Kind};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange, ToolStatus};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "Bash shell_command", "cmd command"),
        Tool::new(Read, "Read read_file look_at", "path"),
        Tool::new(Edit, "edit_file create_file apply_patch undo_edit format_file", "path"),
        Tool::new(Edit, "delete_file", "path").that(Manner::Deletes),
        Tool::new(Search, "Grep glob list_directory finder codebase_search_agent", "pattern filePattern query path"),
        Tool::new(Web, "web_search read_web_page", "url query objective"),
        Tool::new(Subagent, "Task oracle librarian", "description task query"),
    ],
    directory: "cwd workdir",
    old_text: "old_str",
    new_text: "new_str",
    whole_text: "content",
    refusals: &[],
};

pub fn result(builder: &mut MessageBuilder, block: Json) {
    let [status, result, error, reason] = block.get("run").pick(["status", "result", "error", "reason"]);
    let explanation =
        if error.get("message").kind() == Kind::String { error.get("message") } else { error.or(Json::default()) };
    let failed = status.equals("error") || status.equals("rejected-by-user") || explanation.exists();
    builder.tool_result(block.get("toolUseID"), if result.exists() { result } else { explanation.or(reason) }, failed);
    if let Some(part) = builder.result() {
        // A command that exits with an error is still "done".
        part.exited(result.get("exitCode").integer());
        part.status = match &*status.str_or_empty() {
            "" | "done" | "error" => None,
            "rejected-by-user" => Some(ToolStatus::Denied),
            _ => Some(ToolStatus::Unanswered),
        };
    }
    builder.describe_tool(|tool| {
        let change = TextChange::of_unified_diff(&result.get("diff").str_or_empty());
        tool.edits.extend(change.map(FileEdit::at_input_path));
    });
}
