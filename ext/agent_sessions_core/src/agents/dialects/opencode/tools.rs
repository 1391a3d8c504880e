//! opencode's tools. One part holds both a call and its result.

use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange, ToolStatus, Zone};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "bash shell", "command"),
        Tool::new(Read, "read", "filePath path"),
        Tool::new(Edit, "edit multiedit write patch apply_patch", "filePath path"),
        Tool::new(Search, "grep glob list", "pattern path"),
        Tool::new(Web, "webfetch websearch codesearch", "url query"),
        Tool::new(Subagent, "task subagent", "description prompt"),
    ],
    directory: "workdir",
    old_text: "oldString",
    new_text: "newString",
    whole_text: "content",
    refusals: &["The user rejected permission", "The user has specified a rule", "The user dismissed"],
};

pub fn call_and_result(builder: &mut MessageBuilder, part: Json) {
    let id = part.get(if part.get("name").exists() && !part.get("callID").exists() { "id" } else { "callID" });
    let state = part.get("state");
    let [status, input, output, content, error, metadata, attachments] =
        state.pick(["status", "input", "output", "content", "error", "metadata", "attachments"]);
    builder.tool_use(part.get("tool").or(part.get("name")), id, input);
    builder.describe_tool(|tool| {
        let times = state.get("time").or(part.get("time")).pick(["start", "end", "ran", "completed"]);
        let [start, end, ran, completed] = times.map(|time| time.millis(Zone::Utc));
        tool.started_at = start.or(ran);
        tool.ran_between(start.or(ran), end.or(completed));
        tool.edits.extend(recorded_change(input, metadata).map(FileEdit::at_input_path));
    });
    let (index, failed) = (builder.parts.len(), status.equals("error"));
    if output.exists() {
        builder.tool_result(id, output, failed);
    } else if failed {
        // What it had printed by then comes before the reason.
        let reason = builder.payload(error.get("message").or(error));
        builder.tool_result_of_blocks(id, content.or(metadata.get("output")), true);
        if let Some(text) = builder.parts.get_mut(index).and_then(|result| result.text.as_mut()) {
            text.extend([if text.is_empty() { "" } else { "\n" }, &reason]);
        }
    } else if status.equals("completed") && content.exists() {
        builder.tool_result_of_blocks(id, content, false);
    }
    if let Some(result) = builder.parts.get_mut(index) {
        result.exited(metadata.get("exit").integer());
        result.status = stopped_by(error);
    }
    builder.attach_to_result(attachments.objects());
}

fn stopped_by(error: Json) -> Option<ToolStatus> {
    let kind = error.get("type").str_or_empty();
    if kind.starts_with("permission") {
        return Some(ToolStatus::Denied);
    }
    (kind == "aborted" || error.get("message").or(error).equals("Tool execution aborted"))
        .then_some(ToolStatus::Unanswered)
}

/// `metadata.diff` is not used, since it has lost the indentation that its lines share.
fn recorded_change(input: Json, metadata: Json) -> Option<TextChange> {
    let [existed, file] = metadata.pick(["exists", "filediff"]);
    if existed.is_false() {
        return input.get("content").as_string().map(TextChange::Created);
    }
    let [before, after] = file.pick(["before", "after"]).map(Json::as_string);
    Some(TextChange::Rewritten(before?, after?))
}
