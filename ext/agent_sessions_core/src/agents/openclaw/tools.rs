//! OpenClaw's tools, and what a result says of how one ran. Rarer ones are reached through `tool_call{id, args}`.

use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{self, Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange, ToolStatus};
use crate::read::builder::MessageBuilder;

const INDIRECT: &str = "tool_call";

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "exec bash", "command"),
        Tool::new(Read, "read", "path file_path"),
        Tool::new(Edit, "edit write apply_patch", "path file_path"),
        Tool::new(Search, "grep find ls memory_search", "pattern query path"),
        Tool::new(Web, "web_search web_fetch browser", "query url"),
        Tool::new(Subagent, "sessions_spawn", "task label"),
        indirect(Shell, "exec", "args.command"),
        indirect(Read, "read", "args.path"),
        indirect(Edit, "edit", "args.path"),
        indirect(Edit, "write", "args.path"),
        indirect(Search, "memory_search", "args.query"),
        indirect(Web, "web_search", "args.query"),
        indirect(Web, "web_fetch", "args.url"),
        indirect(Web, "browser", "args.url"),
        indirect(Subagent, "sessions_spawn", "args.task"),
        indirect(Subagent, "openclaw:core:sessions_spawn", "args.task"),
    ],
    directory: "workdir args.workdir",
    old_text: "oldText old_string args.oldText",
    new_text: "newText new_string args.newText",
    whole_text: "content args.content",
    refusals: &["Tool execution was blocked", "Blocked by user"],
};

const fn indirect(kind: ToolKind, id: &'static str, subject: &'static str) -> Tool {
    Tool::new(kind, INDIRECT, subject).when("id", id)
}

pub fn describe_result(builder: &mut MessageBuilder, message: Json) {
    let [name, details] = message.pick(["toolName", "details"]);
    let (name, inner) =
        if name.equals(INDIRECT) { (details.dig(&["tool", "name"]), details.get("result")) } else { (name, message) };
    let [status, exit_code, millis, patch] = inner.get("details").pick(["status", "exitCode", "durationMs", "patch"]);
    let Some(result) = builder.result() else { return };
    result.failed |= inner.get("isError").is_true();
    // A command that exits with an error does not set `isError`.
    if name.equals("exec") || name.equals("bash") {
        result.exited(exit_code.integer());
        result.status = status.equals("running").then_some(ToolStatus::Unanswered);
    }
    let failed = result.failed;
    builder.describe_tool(|tool| {
        tool.duration = millis.or(message.get("durationMs")).duration_in_millis();
        let change = TextChange::of_unified_diff(&patch.str_or_empty()).filter(|_| !failed);
        tool.edits.extend(change.map(FileEdit::at_input_path));
    });
}
