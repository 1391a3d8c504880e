//! Copilot's tools, and how their calls ended. A tool has one name for the model and another on display.

use super::shown;
use crate::agents::{Manner, Tool, Toolbox};
use crate::json::{Json, quote};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, Part, TextChange, Timestamp, ToolDetails, ToolStatus, Zone};
use crate::read::builder::MessageBuilder;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "run_in_terminal copilot_runInTerminal", "command"),
        Tool::new(Read, "read_file copilot_readFile view_image copilot_viewImage", "filePath"),
        Tool::new(Edit, "create_file copilot_createFile", "filePath").that(Manner::Creates),
        Tool::new(
            Edit,
            "replace_string_in_file copilot_replaceString multi_replace_string_in_file copilot_multiReplaceString \
             apply_patch copilot_applyPatch insert_edit_into_file copilot_insertEdit vscode_editFile* \
             edit_notebook_file copilot_editNotebook",
            "filePath",
        ),
        Tool::new(
            Search,
            "grep_search copilot_findTextInFiles file_search copilot_findFiles semantic_search copilot_searchCodebase \
             list_dir copilot_listDirectory list_code_usages copilot_listCodeUsages",
            "query path symbolName",
        ),
        Tool::new(
            Web,
            "fetch_webpage copilot_fetchWebPage vscode_fetchWebPage* github_repo copilot_githubRepo",
            "query",
        ),
        Tool::new(Subagent, "runSubagent search_subagent execution_subagent", "description prompt query"),
    ],
    directory: "",
    old_text: "oldString",
    new_text: "newString",
    whole_text: "content",
    refusals: &[],
};

/// Reduces a tool's name for the model and its name on display to the same text, so that their calls can be matched.
pub fn comparable_name(name: &str) -> String {
    let name = name.strip_prefix("copilot_").unwrap_or(name).replace('_', "").to_ascii_lowercase();
    name.strip_suffix("infile").or(name.strip_suffix("intofile")).unwrap_or(&name).to_owned()
}

/// One tool replaces text in several files, which the toolbox cannot say.
pub fn describe_input(tool: &mut ToolDetails, name: Json, arguments: Json) {
    if !name.equals("multi_replace_string_in_file") {
        return;
    }
    for replacement in arguments.embedded().root().get("replacements").items() {
        let [path, old, new] = replacement.pick(["filePath", "oldString", "newString"]).map(Json::text_or_empty);
        match tool.edits.last_mut() {
            Some(FileEdit { path: last, change: TextChange::Replaced(pairs), .. }) if *last == path => {
                pairs.push((old, new));
            }
            _ => tool.edits.push(FileEdit::new(path, TextChange::Replaced(vec![(old, new)]))),
        }
    }
}

pub fn is_call(part: Json) -> bool {
    part.get("kind").equals("toolInvocationSerialized")
}

pub fn is_edit(part: Json) -> bool {
    matches!(
        &*part.get("kind").str_or_empty(),
        "textEditGroup" | "notebookEditGroup" | "externalEdit" | "workspaceEdit"
    )
}

/// The files that a displayed edit names.
pub fn edits(part: Json) -> Vec<FileEdit> {
    if let Some(path) = shown::path(part.get("uri")) {
        return vec![FileEdit::new(path, TextChange::Unknown)];
    }
    let of_file = |edit: Json| match edit.pick(["oldResource", "newResource"]).map(shown::path) {
        [Some(path), None] => Some(FileEdit::new(path, TextChange::Deleted(None))),
        [Some(path), moved_to] => Some(FileEdit { path, moved_to, change: TextChange::Unknown }),
        [None, created] => Some(FileEdit::new(created?, TextChange::Unknown)),
    };
    part.get("edits").items().filter_map(of_file).collect()
}

/// A call as it was displayed, with the edits that were displayed after it.
#[derive(Default)]
pub struct Displayed<'a> {
    pub part: Json<'a>,
    edits: Vec<FileEdit>,
}

impl<'a> Displayed<'a> {
    pub fn all(parts: &[Json<'a>]) -> Vec<Self> {
        let mut calls = Vec::<Self>::new();
        for part in parts.iter().copied() {
            if is_call(part) {
                calls.push(Self { part, edits: Vec::new() });
            } else if let Some(call) = calls.last_mut().filter(|call| is_edit(part) && call.may_edit()) {
                call.edits.extend(edits(part));
            }
        }
        calls
    }

    pub fn may_edit(&self) -> bool {
        TOOLBOX.find(&self.part.get("toolId").str_or_empty(), Json::default()).is_some_and(|tool| tool.kind == Edit)
    }

    /// The little that is displayed of the arguments, under the keys that the model uses.
    pub fn input(&self) -> String {
        let [data, details] = self.part.pick(["toolSpecificData", "resultDetails"]);
        let command = data.dig(&["commandLine", "original"]).or(data.get("command"));
        let known = [("command", command), ("description", data.get("description")), ("prompt", data.get("prompt"))];
        let members =
            known.into_iter().filter_map(|(key, value)| Some(format!("\"{key}\":{}", quote(&value.as_str()?))));
        let whole = details.get("input").or(data.get("rawInput")).as_text();
        whole.unwrap_or_else(|| format!("{{{}}}", Vec::from_iter(members).join(",")))
    }

    /// Adds the result, if the call has one. `recorded` is what the model was given. Most calls are displayed with no
    /// output, and are known to have ended only because the turn `went_on`.
    pub fn add_result(&self, builder: &mut MessageBuilder, id: Option<String>, recorded: Json, went_on: bool) {
        let [data, details, confirmed, is_complete] =
            self.part.pick(["toolSpecificData", "resultDetails", "isConfirmed", "isComplete"]);
        let [code, began, length] = data.get("terminalCommandState").pick(["exitCode", "timestamp", "duration"]);
        let is_refused = confirmed.is_false() || matches!(confirmed.get("type").integer(), Some(0 | 5));
        let output = data.dig(&["terminalCommandOutput", "text"]).or(data.get("result")).or(details.get("output"));
        let failed = is_refused || details.get("isError").is_true();
        // Arguments say more of an edit than its display does.
        let edits = if recorded.exists() { &[][..] } else { &self.edits };
        let has_ended = went_on && self.part.exists() && !is_complete.is_false();
        if !(has_ended || failed || !edits.is_empty() || [recorded, code, output].iter().any(|it| !it.is_nil())) {
            return;
        }
        let text = builder.want.tool_text.then(|| text_of(recorded.get("content").or(output)));
        let mut result = Part::tool_result(id, text.unwrap_or_default(), failed);
        result.exited(code.integer());
        result.status = is_refused.then_some(ToolStatus::Denied);
        builder.push(result);
        builder.describe_tool(|tool| {
            let end = || Timestamp::from_millis(began.number()? + length.number()?, Zone::Utc);
            (tool.finished_at, tool.duration) = (end(), length.duration_in_millis());
            tool.edits.extend(edits.iter().filter(|_| !failed).cloned());
        });
    }
}

/// The pieces of an output. Each is a string, or a tree with the text in its leaves.
fn text_of(content: Json) -> String {
    let mut text = String::new();
    // A piece that says that it is no text is a picture.
    for piece in content.listed().filter(|piece| !piece.get("isText").is_false()) {
        let value = piece.get("value").or(piece);
        let mut waiting = vec![value.get("node").or(value)];
        start_a_line(&mut text);
        while let Some(node) = waiting.pop() {
            let [leaf, breaks, children] = node.pick(["text", "lineBreakBefore", "children"]);
            if breaks.is_true() {
                start_a_line(&mut text);
            }
            text.push_str(&leaf.or(node).str_or_empty());
            waiting.extend(Vec::from_iter(children.items()).into_iter().rev());
        }
    }
    text
}

fn start_a_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
