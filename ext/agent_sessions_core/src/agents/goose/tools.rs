//! Goose's tools. Older versions put the extension's name in front, and had one tool for all work on files.

use crate::agents::{Tool, Toolbox};
use crate::json::{Document, Json};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::ToolStatus;
use crate::read::builder::MessageBuilder;

const EDITOR: &str = "text_editor developer__text_editor";
const DECLINED: &str = "The user has declined to run this tool";

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "shell developer__shell", "command"),
        Tool::new(Read, EDITOR, "path").when("command", "view"),
        Tool::new(Edit, EDITOR, "path"),
        Tool::new(Edit, "edit write developer__edit developer__write", "path"),
        Tool::new(Search, "tree analyze developer__tree developer__analyze", "path"),
        Tool::new(Web, "computercontroller__web_scrape computercontroller__web_search", "url query"),
        Tool::new(Subagent, "delegate summon__delegate subagent subagent__execute_task", "instructions source"),
    ],
    old_text: "before old_str",
    new_text: "after new_str",
    whole_text: "content file_text",
    ..Toolbox::EMPTY
};

/// A call that Goose could not parse has an error in place of its name and arguments.
pub fn call(builder: &mut MessageBuilder, block: Json) {
    let [value, error] = block.get("toolCall").pick(["value", "error"]);
    builder.tool_use(value.get("name"), block.get("id"), value.get("arguments").or(error));
}

/// `status` says only whether the tool could be called.
pub fn result(builder: &mut MessageBuilder, block: Json) {
    let (id, [status, value, error]) = (block.get("id"), block.get("toolResult").pick(["status", "value", "error"]));
    let content = if value.is_object() { value.get("content") } else { value };
    if status.equals("error") {
        builder.tool_result(id, error.get("message").or(error), true);
    } else {
        let chosen = for_the_model(content);
        builder.tool_result_of_blocks(
            id,
            chosen.as_ref().map_or(content, Document::root),
            value.get("isError").is_true(),
        );
    }
    let first = content.items().next().unwrap_or_default().get("text").or(error);
    let exit_code = value.dig(&["structuredContent", "exit_code"]).integer();
    let Some(result) = builder.result() else { return };
    result.exited(exit_code);
    if exit_code.is_none() && first.str_or_empty().starts_with(DECLINED) {
        (result.failed, result.status) = (true, Some(ToolStatus::Denied));
    }
}

/// The blocks without those that repeat the output for the person, if there are both kinds.
fn for_the_model(content: Json) -> Option<Document> {
    let is_repeat = |block: &Json| {
        let audience = block.dig(&["annotations", "audience"]);
        audience.is_array() && !audience.items().any(|role| role.equals("assistant"))
    };
    content.items().find(is_repeat)?;
    let others = Vec::from_iter(content.items().filter(|block| !is_repeat(block)).map(Json::source));
    Document::parse(format!("[{}]", others.join(","))).ok().filter(|_| !others.is_empty())
}
