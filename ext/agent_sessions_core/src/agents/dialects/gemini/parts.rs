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
    result(builder, id, error.or(output).or(response), answer);
    builder.attach_to_result(answer.get("parts").objects());
}

/// Adds a result, with what its `functionResponse` says of an error or an exit code.
pub fn result(builder: &mut MessageBuilder, id: Json, text: Json, answer: Json) {
    let [name, response] = answer.pick(["name", "response"]);
    let [output, error] = response.pick(["output", "error"]);
    let output = if name.equals("run_shell_command") { output.str_or_empty() } else { "".into() };
    let is_note = |line: &&str| NOTES_AFTER_OUTPUT.iter().any(|start| line.starts_with(start));
    let mut notes = output.trim_end().lines().rev().take_while(is_note);
    builder.tool_result(id, text, !error.is_nil());
    if let Some(result) = builder.result() {
        result.exited(notes.find_map(|line| exit_code::after("Exit Code: ", line)));
    }
}

/// The input count holds the cached tokens. Whether the output count holds the thoughts depends on the provider,
/// and shows in the total.
pub fn usage([input, output, cached, thoughts, total]: [Json; 5]) -> Option<Usage> {
    let sum = input.integer().zip(output.integer()).and_then(|(input, output)| input.checked_add(output));
    let [input, output, cache_read, reasoning] = [input, output, cached, thoughts].map(Json::count);
    let usage = Usage { input, output, cache_read, reasoning, ..Usage::default() }.without_cache_in_input();
    if sum.is_some() && sum == total.integer() { usage.without_reasoning_in_output() } else { usage }.recorded()
}
