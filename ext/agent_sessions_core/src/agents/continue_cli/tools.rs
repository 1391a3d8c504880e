//! Continue's tools, and the state of a call, which has its result.

use crate::agents::{Manner, Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange, ToolStatus};
use crate::read::builder::MessageBuilder;

/// The names in lower case are the editors'.
pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "Bash run_terminal_command", "command"),
        Tool::new(Read, "Read read_file read_file_range", "filepath file_path"),
        Tool::new(Edit, "Edit MultiEdit Write", "file_path filepath"),
        Tool::new(Edit, "edit_existing_file single_find_and_replace multi_edit", "filepath"),
        Tool::new(Edit, "create_new_file", "filepath").that(Manner::Creates),
        Tool::new(Search, "Search List grep_search file_glob_search ls", "pattern query dirpath dirPath"),
        Tool::new(Web, "Fetch fetch_url_content search_web", "url query"),
        Tool::new(Subagent, "Subagent", "prompt description"),
    ],
    directory: "",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "content contents",
    refusals: &[],
};

const REFUSALS: [&str; 2] = ["Permission denied by user", "Command blocked by security policy"];

pub fn is_running(state: Json) -> bool {
    matches!(&*state.get("status").str_or_empty(), "generating" | "generated" | "calling")
}

/// The CLI gives such an id to a command that the person ran with `!`.
pub fn is_own_command(state: Json) -> bool {
    state.get("toolCallId").str_or_empty().starts_with("shell-")
}

pub fn own_command(builder: &mut MessageBuilder, state: Json) {
    let arguments = state.dig(&["toolCall", "function", "arguments"]).embedded();
    let text = format!("$ {}\n{}", arguments.root().get("command").text_or_empty(), output(state));
    builder.push(Part { failed: state.get("status").equals("errored"), ..Part::injected(text) });
}

pub fn call(builder: &mut MessageBuilder, id: Json, call: Json) {
    let [name, arguments] = call.get("function").pick(["name", "arguments"]);
    builder.tool_use(name, id, arguments);
}

fn output(state: Json) -> String {
    Vec::from_iter(state.get("output").objects().filter_map(|item| item.get("content").as_text())).join("\n")
}

/// Adds the result in `state`, and tells whether it has one.
pub fn result(builder: &mut MessageBuilder, id: Json, state: Json) -> bool {
    let status = state.get("status");
    if is_running(state) || (!state.get("output").exists() && !status.equals("errored")) {
        return false;
    }
    let output = output(state);
    let mut part = Part::tool_result(id.as_text(), String::new(), status.equals("errored"));
    if status.equals("canceled") {
        part.failed = REFUSALS.iter().any(|start| output.starts_with(start));
        part.status = Some(if part.failed { ToolStatus::Denied } else { ToolStatus::Unanswered });
    } else if part.failed {
        let code =
            output.strip_prefix("Error executing tool Bash: Error (exit code ").and_then(|it| it.split_once(')'));
        part.exited(code.and_then(|(code, _)| code.parse().ok()));
    } else if builder.want.tool_details && output.starts_with("Successfully ") {
        let change = output.split_once("\nDiff:\n").and_then(|(_, diff)| TextChange::of_unified_diff(diff));
        part.details_mut().edits.extend(change.map(FileEdit::at_input_path));
    }
    builder.push(Part { text: Some(if builder.want.tool_text { output } else { String::new() }), ..part });
    true
}
