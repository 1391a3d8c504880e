//! The tools of both programs, and what the log says of how one ran.

use super::parts;
use crate::agents::dialects::exit_code;
use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange, ToolStatus};
use crate::read::blocks;
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "Bash Shell", "command"),
        Tool::new(Read, "Read ReadFile ReadMediaFile", "path"),
        Tool::new(Edit, "Edit Write StrReplaceFile WriteFile", "path"),
        Tool::new(Search, "Grep Glob", "pattern"),
        Tool::new(Web, "WebSearch SearchWeb FetchURL", "query url"),
        Tool::new(Subagent, "Agent AgentSwarm Task", "description prompt"),
    ],
    directory: "cwd",
    old_text: "old_string old",
    new_text: "new_string new",
    whole_text: "content",
    refusals: &["The tool call is rejected by the user", "Plan rejected by user"],
};

/// Adds a result whose output is a string or a list of blocks.
pub fn result(builder: &mut MessageBuilder, call_id: Json, output: Json, failed: bool) {
    let texts = output.listed().filter(|_| builder.want.tool_text).filter_map(blocks::text);
    let mut result = Part::tool_result(call_id.as_text(), Vec::from_iter(texts).join("\n"), failed);
    if builder.want.images {
        result.images.extend(output.objects().filter_map(|block| blocks::picture(parts::picture(block))));
    }
    read_failure(&mut result);
    builder.push(result);
}

/// The exit code and a refusal are only in the words of a failed result.
fn read_failure(result: &mut Part) {
    let Some(text) = result.text.as_deref().filter(|_| result.failed) else { return };
    let note = exit_code::last_line(text).rsplit_once("Command failed with exit code: ");
    let code = note.and_then(|(_, code)| code.strip_suffix('.')?.parse().ok());
    let not_run = text.strip_prefix("Tool \"").and_then(|rest| rest.split_once("\" was not run because "));
    result.status = not_run.filter(|_| code.is_none()).map(|_| ToolStatus::Denied);
    result.exited(code);
}

/// Adds a call of Kimi Code, whose `display` has the absolute paths.
pub fn code_call(builder: &mut MessageBuilder, event: Json) {
    let [name, id, input, display] = event.pick(["name", "toolCallId", "args", "display"]);
    builder.tool_use(name, id, input);
    builder.describe_tool(|tool| {
        let [cwd, path, before, after, whole] =
            display.pick(["cwd", "path", "before", "after", "content"]).map(Json::as_string);
        let replaced = before.zip(after).map(|pair| TextChange::Replaced(vec![pair]));
        let change = replaced.or(whole.map(TextChange::Written));
        tool.directory = cwd;
        tool.edits.extend(path.zip(change).map(|(path, change)| FileEdit::new(path, change)));
    });
}

pub fn code_result(builder: &mut MessageBuilder, event: Json) {
    let [output, failed, millis] = event.get("result").pick(["output", "isError", "durationMs"]);
    result(builder, event.get("toolCallId"), output, failed.is_true());
    builder.describe_tool(|tool| tool.duration = millis.duration_in_millis());
}

/// Adds a result of Kimi CLI, whose `message` is the tool's own note on the output.
pub fn cli_result(builder: &mut MessageBuilder, payload: Json) {
    let [output, failed, note, display] =
        payload.get("return_value").pick(["output", "is_error", "message", "display"]);
    result(builder, payload.get("tool_call_id"), output, failed.is_true());
    let note = builder.payload(note);
    if let Some(result) = builder.result().filter(|_| !note.is_empty()) {
        let text = result.text.get_or_insert_default();
        if text.is_empty() || result.failed {
            text.extend([if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }, &note]);
            read_failure(result);
        }
    }
    builder.describe_tool(|tool| {
        let is_diff = |block: &Json| block.get("type").equals("diff") && !block.get("is_summary").is_true();
        for diff in display.items().filter(|_| !failed.is_true()).filter(is_diff) {
            let [path, old, new] = diff.pick(["path", "old_text", "new_text"]).map(Json::text_or_empty);
            match tool.edits.last_mut().filter(|edit| edit.path == path).map(|edit| &mut edit.change) {
                Some(TextChange::Replaced(pairs)) => pairs.push((old, new)),
                _ => tool.edits.push(FileEdit::new(path, TextChange::Replaced(vec![(old, new)]))),
            }
        }
    });
}
