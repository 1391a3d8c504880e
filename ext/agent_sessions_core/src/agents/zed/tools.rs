//! Zed's tools and their results.

use foldhash::HashMap;

use super::messages;
use crate::agents::{Manner, Tool, Toolbox};
use crate::json::Json;
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange};
use crate::read::blocks;
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "terminal", "command"),
        Tool::new(Read, "read_file", "path"),
        Tool::new(Edit, "edit_file streaming_edit_file", "path").when("mode", "create").that(Manner::Creates),
        Tool::new(Edit, "edit_file streaming_edit_file write_file create_file", "path"),
        Tool::new(Edit, "delete_path", "path").that(Manner::Deletes),
        Tool::new(Edit, "copy_path", "destination_path"),
        // Its result names both ends.
        Tool::new(Edit, "move_path", ""),
        Tool::new(Search, "grep find_path list_directory", "regex glob path"),
        Tool::new(Web, "fetch web_search search_web", "url query"),
        Tool::new(Subagent, "spawn_agent subagent", "label message"),
    ],
    directory: "",
    old_text: "old_text",
    new_text: "new_text",
    whole_text: "content contents",
    refusals: &["Permission to run tool denied"],
};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// A tool's path begins with the name of one of the project's folders. This has what comes before each name.
pub struct Roots(HashMap<String, String>);

impl Roots {
    pub fn new(roots: Vec<String>) -> Self {
        let split = |root: &String| {
            let root = root.trim_end_matches(SEPARATORS);
            let (above, name) = root.split_at_checked(root.rfind(SEPARATORS)? + 1)?;
            Some((name.to_owned(), above.to_owned()))
        };
        Self(roots.iter().rev().filter_map(split).collect())
    }

    fn above(&self, path: &str) -> Option<&str> {
        self.0.get(path.split(SEPARATORS).next()?).map(String::as_str)
    }

    fn whole(&self, path: Json) -> Option<String> {
        path.non_blank_string().map(|path| [self.above(&path).unwrap_or_default(), &path].concat())
    }
}

/// Newer threads wrap the arguments, to tell JSON from free text.
fn arguments(call: Json) -> Json {
    let input = call.get("input");
    let [kind, value] = input.pick(["type", "value"]);
    let is_wrapped = (kind.equals("json") || kind.equals("text")) && value.exists() && input.members().count() == 2;
    if is_wrapped { value } else { input }
}

pub fn call(builder: &mut MessageBuilder, call: Json, roots: &Roots) {
    let ([name, id, raw, is_complete], input) =
        (call.pick(["name", "id", "raw_input", "is_input_complete"]), arguments(call));
    builder.tool_use(name, id, if is_complete.is_false() { raw.or(input) } else { input.or(raw) });
    builder.describe_tool(|tool| {
        let path = input.get("path").or(input.get("destination_path")).str_or_empty();
        tool.directory = roots.whole(input.get("cd")).or_else(|| roots.above(&path).map(String::from));
    });
}

/// `call` is absent if it is in another message.
pub fn result(builder: &mut MessageBuilder, id: Json, call: Json, result: Json, roots: &Roots) {
    let [name, content, output, is_error] = result.pick(["tool_name", "content", "output", "is_error"]);
    let (name, input) = (name.or(call.get("name")), arguments(call));
    let text_of = |item: Json| item.get("Text").as_string().or_else(|| blocks::text(item));
    let text = Vec::from_iter(content.listed().filter_map(text_of)).join("\n");
    let code = (name.equals("terminal") || name.is_nil()).then(|| exit_code(&text, input)).flatten();
    let mut part = Part::tool_result(id.as_text(), text, is_error.is_true());
    part.exited(code);
    if builder.want.images {
        part.images.extend(content.listed().filter_map(|item| messages::picture(item.get("Image").or(item))));
    }
    builder.push(part);
    if !is_error.is_true() {
        builder.describe_tool(|tool| {
            tool.edits.extend(if name.equals("move_path") {
                moved(input, roots)
            } else {
                edited(input, output, roots)
            });
        });
    }
}

/// A failed command is no error to Zed, which only says so before the output.
fn exit_code(text: &str, input: Json) -> Option<i64> {
    let rest = text.strip_prefix("Command \"")?;
    // The command may itself hold the words that follow it.
    let (code, _) = match rest.strip_prefix(&*input.get("command").str_or_empty()) {
        Some(after) if input.exists() => after.strip_prefix("\" failed with exit code ")?,
        _ => rest.split_once("\" failed with exit code ")?.1,
    }
    .split_once('.')?;
    code.parse().ok()
}

fn moved(input: Json, roots: &Roots) -> Option<FileEdit> {
    let [from, to] = input.pick(["source_path", "destination_path"]).map(|path| roots.whole(path));
    Some(FileEdit { path: from?, moved_to: to, change: TextChange::Unknown })
}

fn edited(input: Json, output: Json, roots: &Roots) -> Option<FileEdit> {
    let [path, older_path, old, new, diff] =
        output.pick(["input_path", "original_path", "old_text", "new_text", "diff"]);
    let change = match old.as_string().zip(new.as_string()) {
        Some((old, new)) if old.is_empty() && input.get("mode").equals("create") => TextChange::Created(new),
        Some((old, new)) => TextChange::Rewritten(old, new),
        None => TextChange::of_unified_diff(&diff.str_or_empty())?,
    };
    Some(FileEdit::new(roots.whole(path.or(older_path)).unwrap_or_default(), change))
}
