//! Vibe's tools, and what the log says of how one ran. Version 3 records the runtime's names for them.

use crate::agents::dialects::exit_code;
use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange, ToolStatus, Zone};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "bash git_bash powershell file_system.bash process.start", "command"),
        Tool::new(Read, "read read_file file_system.read_file", "file_path path"),
        Tool::new(Edit, "edit write_file file_system.write_file", "file_path path"),
        Tool::new(Edit, "search_replace file_system.search_replace", "file_path path"),
        Tool::new(Search, "grep file_system.grep", "pattern"),
        Tool::new(Web, "web_search web_fetch", "query url"),
        Tool::new(Subagent, "task agents.spawn", "task"),
    ],
    directory: "cwd",
    old_text: "old_string old_str",
    new_text: "new_string new_str",
    whole_text: "content",
    refusals: &[],
};

/// Adds the call of an `effect` entry and its result, and tells whether it has ended.
pub fn effect(builder: &mut MessageBuilder, entry: Json) -> bool {
    let [id, detail, state, created, updated] = entry.pick(["id", "detail", "state", "createdAt", "updatedAt"]);
    let [status, output, error, reason] = state.pick(["status", "output", "error", "reason"]);
    let (input, report) = (detail.get("input"), output.get("structured_content"));
    builder.tool_use(detail.get("toolName"), id, input);
    let outcome = match &*status.str_or_empty() {
        "pending" | "running" | "blocked" => return false,
        "skipped" => Some(ToolStatus::Denied),
        "cancelled" => Some(ToolStatus::Unanswered),
        "failed" if state.get("decision").equals("skip") => Some(ToolStatus::Denied),
        "completed" | "failed" => None,
        _ => {
            builder.note_unrecognized("tool status", status);
            return true;
        }
    };
    let failed = status.equals("failed") || status.equals("skipped") || report.get("timed_out").is_true();
    let [stdout, stderr, content, code] = report.pick(["stdout", "stderr", "content", "returncode"]);
    let (why, blocks) = (error.get("message").or(reason), output.get("content"));
    if stdout.exists() || stderr.exists() {
        let text = builder.payload(stdout) + &builder.payload(stderr) + &builder.payload(why);
        builder.push(Part::tool_result(id.as_text(), text, failed));
    } else if why.is_nil() && blocks.items().next().is_some() {
        builder.tool_result_of_blocks(id, blocks, failed);
    } else {
        let streamed = Some(state.get("outputText")).filter(|text| !text.str_or_empty().is_empty());
        builder.tool_result(id, why.or(content).or(report).or(streamed.unwrap_or(output)), failed);
    }
    if let Some(result) = builder.result() {
        result.status = outcome;
        // A command that exits with an error is `completed` all the same.
        result.exited(code.integer());
    }
    builder.describe_tool(|tool| {
        tool.ran_between(created.millis(Zone::Utc), updated.millis(Zone::Utc));
        let created = input.get("content").as_string().filter(|_| !failed && report.get("file_existed").is_false());
        tool.edits.extend(created.map(|text| FileEdit::at_input_path(TextChange::Created(text))));
    });
    true
}

/// Adds the result in a `tool` message of version 1 or 2.
pub fn chat_result(builder: &mut MessageBuilder, record: Json) {
    let [id, content, details] = record.pick(["tool_call_id", "content", "tool_result"]);
    let text = content.str_or_empty();
    let [is_error, is_stopped] = ["<tool_error>", "<user_cancellation>"].map(|tag| text.starts_with(tag));
    let is_interrupted = is_stopped && text.contains("interrupted") || details.get("cancelled").is_true();
    builder.tool_result(id, content, is_error || is_stopped && !is_interrupted);
    if let Some(result) = builder.result() {
        let in_words =
            || text.lines().find_map(|line| exit_code::after("Return code: ", line.trim_end_matches("</tool_error>")));
        result.exited(if is_error { in_words() } else { details.dig(&["output", "returncode"]).integer() });
        result.status = is_interrupted.then_some(ToolStatus::Unanswered).or(is_stopped.then_some(ToolStatus::Denied));
    }
    builder.describe_tool(|tool| {
        tool.duration = details.get("duration").duration_in_seconds();
    });
}

/// Adds a call of version 1 or 2.
pub fn chat_call(builder: &mut MessageBuilder, call: Json) {
    let [name, arguments] = call.get("function").pick(["name", "arguments"]);
    builder.tool_use(name, call.get("id"), arguments);
    // Its `content` is replacements between markers, and must not pass for the file's new text.
    if name.equals("search_replace") {
        builder.describe_tool(|tool| {
            let pairs = marked_pairs(&arguments.embedded().root().get("content").str_or_empty());
            tool.edits.push(FileEdit::at_input_path(TextChange::Replaced(pairs)));
        });
    }
}

fn marked_pairs(text: &str) -> Vec<(String, String)> {
    let pair = |block: &str| {
        let (old, rest) = block.split_once("=======\n")?;
        Some((old.to_owned(), rest.split_once(">>>>>>> REPLACE")?.0.to_owned()))
    };
    text.split("<<<<<<< SEARCH\n").skip(1).filter_map(pair).collect()
}
