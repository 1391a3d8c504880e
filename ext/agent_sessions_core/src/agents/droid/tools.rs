//! Droid's tools, and what a result says of how one ran.

use crate::agents::dialects::exit_code;
use crate::agents::{Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "Execute", "command"),
        Tool::new(Read, "Read", "file_path"),
        Tool::new(Edit, "Edit MultiEdit Create ApplyPatch", "file_path"),
        Tool::new(Search, "Grep Glob LS", "pattern patterns directory_path"),
        Tool::new(Web, "WebSearch FetchUrl", "query url"),
        Tool::new(Subagent, "Task", "description prompt"),
    ],
    directory: "",
    old_text: "old_str",
    new_text: "new_str",
    whole_text: "content",
    refusals: &["Tool execution cancelled by user"],
};

/// Adds the exit code or the diff to the result that was just made of `block`.
pub fn describe_result(builder: &mut MessageBuilder, block: Json) {
    let Some(result) = builder.result() else { return };
    let output = result.text.as_deref().unwrap_or_default();
    let (note, is_json) = (exit_code::last_line(output).strip_suffix(']'), output.starts_with('{'));
    let code = note.and_then(|note| exit_code::after("[Process exited with code ", note));
    // A file that was read may end with the same words.
    result.exited(code.filter(|code| (*code != 0) == result.failed));
    if is_json {
        builder.describe_tool(|tool| {
            let report = block.get("content").embedded();
            let [path, lines] = report.root().pick(["file_path", "diffLines"]);
            tool.edits.extend(hunks(lines).map(|change| FileEdit::new(path.as_string().unwrap_or_default(), change)));
        });
    }
}

/// A run of lines with no gap: where it starts and how long it is, before and after.
#[derive(Default)]
struct Hunk {
    starts: [Option<i64>; 2],
    lengths: [i64; 2],
    text: String,
}

fn hunks(lines: Json) -> Option<TextChange> {
    let mut all = Vec::<Hunk>::new();
    for line in lines.items() {
        let [kind, content, numbers] = line.pick(["type", "content", "lineNumber"]);
        let (sign, sides) = match &*kind.str_or_empty() {
            "added" => ("+", 1..2),
            "removed" => ("-", 0..1),
            _ => (" ", 0..2),
        };
        let numbers = numbers.pick(["old", "new"]).map(|number| number.integer().filter(|number| *number > 0));
        if sides.clone().any(|side| numbers[side].is_none()) {
            // Without its numbers a change cannot be placed, and the call's input says more.
            if sign == " " { continue } else { return None }
        }
        let follows = |hunk: &Hunk| {
            let fits =
                |side: usize| hunk.starts[side].is_none_or(|at| at.checked_add(hunk.lengths[side]) == numbers[side]);
            sides.clone().all(fits)
        };
        if !all.last().is_some_and(follows) {
            all.push(Hunk::default());
        }
        let hunk = all.last_mut()?;
        for side in sides {
            hunk.starts[side] = hunk.starts[side].or(numbers[side]);
            hunk.lengths[side] += 1;
        }
        hunk.text.extend([sign, &content.str_or_empty(), "\n"]);
    }
    let written = all.into_iter().map(|Hunk { starts: [old, new], lengths: [removed, added], text }| {
        let [old, new] = [(old, new), (new, old)].map(|(own, other)| own.unwrap_or(other.unwrap_or(1) - 1));
        format!("@@ -{old},{removed} +{new},{added} @@\n{text}")
    });
    TextChange::of_unified_diff(&written.collect::<String>())
}
