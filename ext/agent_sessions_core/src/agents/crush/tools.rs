//! Crush's tools. A command that fails is no error to Crush, which only adds a line to its output.

use crate::agents::dialects::exit_code;
use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange, ToolStatus, Zone};
use crate::read::builder::MessageBuilder;

const ABORTED: &str = "Command was aborted before completion";
const CANCELLED: [&str; 2] = ["Tool execution canceled by user", "Error: user cancelled assistant tool calling"];

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "bash", "command"),
        Tool::new(Read, "view", "file_path"),
        Tool::new(Edit, "edit multiedit write", "file_path"),
        Tool::new(Search, "grep glob ls", "pattern path"),
        Tool::new(Web, "fetch agentic_fetch web_fetch web_search download sourcegraph", "url query prompt"),
        Tool::new(Subagent, "agent", "prompt"),
    ],
    directory: "working_dir",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "content",
    refusals: &["User denied permission"],
};

pub fn result(builder: &mut MessageBuilder, data: Json) {
    let [id, name, content, is_error, metadata] =
        data.pick(["tool_call_id", "name", "content", "is_error", "metadata"]);
    builder.tool_result(id, content, is_error.is_true());
    if data.get("mime_type").str_or_empty().starts_with("image/") {
        builder.attach_to_result([data]);
    }
    builder.describe_tool(|tool| {
        let metadata = metadata.embedded();
        let [start, end] = metadata.root().pick(["start_time", "end_time"]).map(|time| time.millis(Zone::Utc));
        tool.ran_between(start, end);
        let change = recorded_change(metadata.root()).filter(|_| !is_error.is_true());
        tool.edits.extend(change.map(FileEdit::at_input_path));
    });
    let Some(result) = builder.result() else { return };
    if is_error.is_true() && CANCELLED.iter().any(|words| content.equals(words)) {
        result.status = Some(ToolStatus::Unanswered);
    } else if name.equals("bash") || name.equals("job_output") {
        let text = content.str_or_empty();
        let before_folder = text.trim_end().strip_suffix("</cwd>").and_then(|rest| rest.rsplit_once("<cwd>"));
        let note = exit_code::last_line(before_folder.map_or(&*text, |(output, _)| output));
        result.exited(exit_code::after("Exit code ", note));
        result.status = (note == ABORTED).then_some(ToolStatus::Unanswered);
    }
}

/// An empty text is left out of the metadata.
fn recorded_change(metadata: Json) -> Option<TextChange> {
    match metadata.pick(["old_content", "new_content"]).map(Json::as_string) {
        [None, None] => TextChange::of_unified_diff(&metadata.get("diff").as_str()?),
        [None, Some(new)] => Some(TextChange::Created(new)),
        [Some(old), new] => Some(TextChange::Rewritten(old, new.unwrap_or_default())),
    }
}
