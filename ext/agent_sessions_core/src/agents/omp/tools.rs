//! oh-my-pi's tools, and what a result says of how one ran.

use crate::agents::dialects::exit_code;
use crate::agents::{Manner, Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange};
use crate::read::builder::MessageBuilder;

/// The agent cuts longer strings.
const LONGEST_TEXT: usize = 500_000;

/// `i` is what the model says that a call is for.
pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "bash", "command"),
        Tool::new(Read, "read", "path"),
        Tool::new(Edit, "edit apply_patch", "path").that(Manner::NamesFiles(patched_files)),
        Tool::new(Edit, "write ast_edit", "path"),
        Tool::new(Search, "grep glob find search ls ast_grep", "pattern path i"),
        Tool::new(Web, "web_search fetch browser", "query url i"),
        Tool::new(Subagent, "task", "task context i"),
    ],
    directory: "cwd",
    old_text: "oldText old_text old_string",
    new_text: "newText new_text new_string",
    whole_text: "content",
    refusals: &["Tool execution was blocked", "Blocked by user"],
};

/// Each section of a patch begins `[<path>#<4 hex digits>]`.
fn patched_files(input: Json) -> Vec<String> {
    let path_in = |line: &str| {
        let (path, tag) = line.trim_end().strip_prefix('[')?.strip_suffix(']')?.rsplit_once('#')?;
        (tag.len() == 4 && tag.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| path.to_owned())
    };
    let paths = indexmap::IndexSet::<_>::from_iter(input.get("input").str_or_empty().lines().filter_map(path_in));
    paths.into_iter().collect()
}

pub fn describe_result(builder: &mut MessageBuilder, message: Json) {
    let [name, failed, details] = message.pick(["toolName", "isError", "details"]);
    if let Some(result) = builder.result().filter(|_| name.equals("bash")) {
        let note = exit_code::last_line(result.text.as_deref().unwrap_or_default());
        let noted = exit_code::after("Command exited with code ", note).filter(|_| failed.is_true());
        result.exited(details.get("exitCode").integer().or(noted));
    }
    builder.describe_tool(|tool| {
        tool.duration = details.get("wallTimeMs").or(details.get("totalDurationMs")).duration_in_millis();
        if name.equals("edit") || name.equals("apply_patch") {
            let several = details.get("perFileResults");
            let files = several.or(details).objects().filter(|file| !file.get("isError").is_true());
            tool.edits.extend(files.filter(|_| several.is_array() || !failed.is_true()).filter_map(edit));
        }
    });
}

fn edit(file: Json) -> Option<FileEdit> {
    let [path, operation, old, new, diff] = file.pick(["path", "op", "oldText", "newText", "diff"]);
    let is_whole = |text: &String| text.len() < LONGEST_TEXT / 2 || text.encode_utf16().count() < LONGEST_TEXT - 100;
    let [old, new] = [old, new].map(|text| text.as_string().filter(is_whole));
    let change = match (&*operation.str_or_empty(), old, new) {
        ("delete", old, _) => TextChange::Deleted(old),
        ("create", _, Some(new)) => TextChange::Created(new),
        (_, Some(old), Some(new)) => TextChange::Rewritten(old, new),
        _ => numbered_diff(&diff.str_or_empty()),
    };
    let path = path.as_string().unwrap_or_default();
    (!path.is_empty() || change != TextChange::Unknown).then(|| FileEdit::new(path, change))
}

/// Lines such as `-3|text`. Any other line stands for a gap.
fn numbered_diff(diff: &str) -> TextChange {
    let (mut pieces, mut piece) = (Vec::new(), <(String, String)>::default());
    for line in diff.lines().chain([""]) {
        let marked = line.split_once('|').and_then(|(head, text)| Some((head.split_at_checked(1)?, text)));
        match marked.filter(|((_, number), _)| number.trim().parse::<u64>().is_ok()) {
            Some(((mark, _), text)) => {
                piece.0.extend([text, "\n"].into_iter().filter(|_| mark != "+"));
                piece.1.extend([text, "\n"].into_iter().filter(|_| mark != "-"));
            }
            None => pieces.extend(Some(std::mem::take(&mut piece)).filter(|(old, new)| old != new)),
        }
    }
    if pieces.is_empty() { TextChange::Unknown } else { TextChange::Replaced(pieces) }
}
