//! The tools of Gemini CLI and Qwen Code, and the record that each keeps of a call.

use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange, ToolStatus, Want};

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "run_shell_command", "command"),
        Tool::new(Read, "read_file read_many_files", "file_path absolute_path path paths"),
        Tool::new(Edit, "replace edit write_file", "file_path"),
        Tool::new(Search, "search_file_content grep_search glob list_directory", "pattern dir_path path"),
        Tool::new(Web, "web_fetch web_search google_web_search", "url query prompt"),
        Tool::new(
            Subagent,
            "invoke_agent delegate_to_agent codebase_investigator generalist agent task",
            "description prompt objective",
        ),
    ],
    directory: "dir_path directory",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "content",
    refusals: &["[Operation Cancelled]"],
};

/// Adds what is kept beside a result: the call's `status`, and the `resultDisplay` that the person saw.
pub fn describe(result: &mut Part, call: Json, want: &Want) {
    let [status, display, millis, timestamp] = call.pick(["status", "resultDisplay", "durationMs", "timestamp"]);
    result.failed |= status.equals("error");
    result.exited(display.get("exitCode").integer());
    if status.equals("cancelled") {
        result.status = Some(ToolStatus::Denied);
    }
    if want.tool_details {
        let details = result.details_mut();
        (details.duration, details.finished_at) = (millis.duration_in_millis(), timestamp.time());
        details.edits.extend(recorded_edit(display));
    }
}

fn recorded_edit(display: Json) -> Option<FileEdit> {
    let [path, diff, is_new, content, is_cut] =
        display.pick(["filePath", "fileDiff", "isNewFile", "newContent", "truncatedForSession"]);
    let created = || content.as_string().filter(|_| is_new.is_true()).map(TextChange::Created);
    let change =
        created().or_else(|| TextChange::of_unified_diff(&diff.str_or_empty())).filter(|_| !is_cut.is_true())?;
    Some(FileEdit::new(path.text_or_empty(), change))
}
