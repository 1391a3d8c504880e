//! The content parts and usage of Google's API, which Gemini CLI and Qwen Code share.

use crate::agents::dialects::exit_code;
use crate::json::{Json, Kind};
use crate::model::{Part, Usage};
use crate::read::builder::MessageBuilder;

const NOTES_AFTER_OUTPUT: [&str; 5] = ["Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "</"];

/// A string, one part, or a list of either.
pub fn content(builder: &mut MessageBuilder, content: Json) {
    for part in content.listed() {
        let [text, thought, call, response, inline] =
            part.pick(["text", "thought", "functionCall", "functionResponse", "inlineData"]);
        let is_picture = inline.get("mimeType").str_or_empty().starts_with("image/");
        let other = ["inlineData", "fileData", "executableCode", "codeExecutionResult"]
            .into_iter()
            .find(|key| part.get(key).exists());
        match other {
            _ if part.kind() == Kind::String => builder.push_text(Part::text, part),
            _ if call.is_object() => builder.tool_use(call.get("name"), call.get("id"), call.get("args")),
            _ if response.is_object() => function_response(builder, response),
            _ if text.kind() == Kind::String => {
                builder.push_text(if thought.is_true() { Part::thinking } else { Part::text }, text)
            }
            _ if is_picture => builder.image(part),
            Some(key) => {
                builder.opaque(key, part.get(key).pick(["code", "output"]).into_iter().find_map(Json::as_string))
            }
            None if part.get("thoughtSignature").exists() => {}
            None => builder.unrecognized_part(part),
        }
    }
}

fn function_response(builder: &mut MessageBuilder, answer: Json) {
    let [id, response] = answer.pick(["id", "response"]);
    let [output, error] = response.pick(["output", "error"]);
    builder.tool_result(id, error.or(output).or(response), has_failed(answer));
    builder.attach_to_result(answer.get("parts").objects());
}

/// Whether a `functionResponse` is an error, or that of a command which exited with one.
pub fn has_failed(answer: Json) -> bool {
    let [name, response] = answer.pick(["name", "response"]);
    let [output, error] = response.pick(["output", "error"]);
    let output = if name.equals("run_shell_command") { output.str_or_empty() } else { "".into() };
    let is_note = |line: &&str| NOTES_AFTER_OUTPUT.iter().any(|start| line.starts_with(start));
    let mut notes = output.trim_end().lines().rev().take_while(is_note);
    !error.is_nil() || notes.any(|line| exit_code::is_failure(line, "Exit Code: "))
}

/// The input count holds the cached tokens. Whether the output count holds the thoughts depends on the provider,
/// and shows in the total.
pub fn usage([input, output, cached, thoughts, total]: [Json; 5]) -> Option<Usage> {
    let sum = input.integer().zip(output.integer()).and_then(|(input, output)| input.checked_add(output));
    let [input, output, cache_read, reasoning] = [input, output, cached, thoughts].map(Json::count);
    let usage = Usage { input, output, cache_read, reasoning, ..Usage::default() }.without_cache_in_input();
    if sum.is_some() && sum == total.integer() { usage.without_reasoning_in_output() } else { usage }.recorded()
}
