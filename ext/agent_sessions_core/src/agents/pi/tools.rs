//! pi's tools, and what a result says of how one ran.

use crate::agents::dialects::exit_code;
use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "bash powershell", "command"),
        Tool::new(Read, "read", "path file_path"),
        Tool::new(Edit, "edit write", "path file_path"),
        Tool::new(Search, "grep find ls", "pattern path"),
        Tool::new(Web, "web_search web_fetch fetch_content", "query url"),
        Tool::new(Subagent, "subagent", "task agent"),
    ],
    directory: "",
    old_text: "oldText",
    new_text: "newText",
    whole_text: "content",
    refusals: &["Tool execution was blocked", "Blocked by user"],
};

pub fn describe_result(builder: &mut MessageBuilder, message: Json) {
    let [name, millis, details] = message.pick(["toolName", "durationMs", "details"]);
    if let Some(result) = builder.result().filter(|_| name.equals("bash")) {
        let note = exit_code::last_line(result.text.as_deref().unwrap_or_default());
        result.exited(exit_code::after("Command exited with code ", note));
    }
    builder.describe_tool(|tool| {
        tool.duration = millis.duration_in_millis();
        let change = TextChange::of_unified_diff(&details.get("patch").str_or_empty());
        tool.edits.extend(change.map(FileEdit::at_input_path));
    });
}
