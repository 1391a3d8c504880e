//! What goes to the model in the person's name: tools' results, what was typed, and much that is injected.

use super::calls::next_element;
use crate::agents::dialects::markup;
use crate::agents::names::is_among;
use crate::json::Document;
use crate::model::{Part, ToolStatus};

const TYPED_ELEMENTS: &str = "task user_message feedback answer";
/// These quote files, terminals and instructions, which may have any tag in them.
const INJECTED_ELEMENTS: &str = "environment_details explicit_instructions hook_context file_content";
const INJECTED_STARTS: [&str; 3] = ["# task_progress", "[ERROR]", "Files attached by the user"];
const FEEDBACK: &str = "the following feedback:\n<feedback>";

const REFUSALS: [&str; 2] = ["The user denied this", "Skipping tool "];
const FAILURES: [&str; 6] = [
    "The tool execution failed",
    "<error>",
    "<error_details>",
    "Unable to apply diff",
    "Command terminated by signal",
    "Command execution timed out",
];
const UNENDED: [&str; 3] = ["Command is still running", "Task was interrupted before", "Tool ["];

/// The tool's name and its output, if `text` begins as `[read_file for 'a.py'] Result:`.
pub fn after_heading(text: &str) -> Option<(&str, &str)> {
    let (heading, output) = text.strip_prefix('[')?.split_once("] Result:")?;
    let name = heading.split(' ').next()?;
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_name.then(|| (name, output.strip_prefix(['\n', ' ']).unwrap_or(output)))
}

/// What stands for the result of a call that was never run.
pub fn is_skipped_call(text: &str) -> bool {
    text.starts_with("Skipping tool ") || (text.starts_with("Tool [") && text.contains("was not executed"))
}

/// Roo gives this under a call's heading, and the result under the same heading after it.
pub fn is_approval(output: &str) -> bool {
    output.starts_with("The user approved this operation")
}

/// What the person typed, in a text that is no tool's output.
pub fn typed(text: &str) -> Option<&str> {
    let text = markup::without(text, INJECTED_ELEMENTS);
    if INJECTED_STARTS.iter().any(|start| text.starts_with(start)) {
        return None;
    }
    let (_, name, body) = next_element(text, |name, _| is_among(name, TYPED_ELEMENTS))?;
    // The files that it mentions follow the element, whose own closing tag begins a line.
    let (inside, _) = body.split_once(&format!("\n</{name}>")).or_else(|| body.split_once(&format!("</{name}>")))?;
    Some(inside.trim()).filter(|typed| !typed.is_empty())
}

/// A tool's output, and the element after it with what the person answered. A file that was read may have such tags too.
pub fn without_answer<'a>(tool: &str, output: &'a str) -> (&'a str, &'a str) {
    let is_interrupted = REFUSALS.iter().chain(&UNENDED).any(|start| output.starts_with(start));
    let start = if is_among(tool, "ask_followup_question condense new_task report_bug") {
        next_element(output, |name, _| is_among(name, "answer feedback user_message")).map(|(before, ..)| before.len())
    } else if is_interrupted {
        output.rfind(FEEDBACK).map(|at| at + FEEDBACK.len() - "<feedback>".len())
    } else {
        None
    };
    output.split_at(start.unwrap_or(output.len()))
}

/// Marks how the call ended, which only the words of its output say. Returns the person's feedback, if that is among them.
pub fn mark_outcome(result: &mut Part, tool: &str, output: &str) -> Option<String> {
    let starts = |starts: &[&str]| starts.iter().any(|start| output.starts_with(start));
    // Roo's later versions write their own notes as JSON.
    let note = output.starts_with(r#"{"status":"#).then(|| Document::parse(output.into()).ok()).flatten();
    let note = note.unwrap_or_default();
    let [status, feedback] = note.root().pick(["status", "feedback"]);
    if starts(&REFUSALS) || status.equals("denied") {
        (result.failed, result.status) = (true, Some(ToolStatus::Denied));
    } else if starts(&UNENDED) {
        result.status = Some(ToolStatus::Unanswered);
    } else {
        let has_failed_file = output.starts_with("<files>") && output.contains("</path><error>");
        result.failed |= starts(&FAILURES) || status.equals("error") || has_failed_file;
        result.exited(exit_code(output).filter(|_| tool == "execute_command"));
    }
    feedback.non_blank_string().filter(|_| status.equals("denied") || status.equals("approved"))
}

/// It is in the words before what the command printed.
fn exit_code(output: &str) -> Option<i64> {
    let notes = output.strip_prefix("Command ")?.split("Output:").next()?;
    let (_, rest) = notes.split_once("exit code ").or_else(|| notes.split_once("Exit code: "))?;
    rest.split(|character: char| !character.is_ascii_digit() && character != '-').next()?.parse().ok()
}
