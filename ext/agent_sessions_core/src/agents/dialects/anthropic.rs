//! The content blocks and usage of Anthropic's API, which Claude Code, Amp and early Qwen logs share.

use crate::json::{Json, Kind};
use crate::model::{Part, Usage};
use crate::read::builder::MessageBuilder;

/// A message's `content`: a string, or a list of blocks.
pub fn content(builder: &mut MessageBuilder, content: Json) {
    if content.kind() == Kind::String {
        return builder.push(Part::text(content.text_or_empty()));
    }
    content.listed().for_each(|item| block(builder, item));
}

pub fn block(builder: &mut MessageBuilder, block: Json) {
    let [kind, text, thinking, id, name, input, call_id, content, failed] =
        block.pick(["type", "text", "thinking", "id", "name", "input", "tool_use_id", "content", "is_error"]);
    match &*kind.str_or_empty() {
        "text" => builder.push(Part::text(text.text_or_empty())),
        "thinking" | "redacted_thinking" => builder.push(Part::thinking(thinking.text_or_empty())),
        "tool_use" | "server_tool_use" => builder.tool_use(name, id, input),
        "mcp_tool_use" => {
            let mut call = Part::tool_use(name.as_text(), id.as_text(), builder.payload(input));
            call.details_mut().namespace = block.get("server_name").as_str().map(|server| format!("mcp__{server}"));
            builder.push(call);
        }
        "tool_result" if builder.want.only_outcomes && !failed.is_true() => {
            builder.tool_result(call_id, Json::default(), false)
        }
        "tool_result" | "mcp_tool_result" => builder.tool_result_of_blocks(call_id, content, failed.is_true()),
        "image" => builder.image(block),
        "document" | "search_result" | "container_upload" | "tool_reference" | "compaction" | "fallback"
        | "mcp_tool_listing" | "browser_state" => builder.attachment(block),
        // Each tool that runs on the server has a result type of its own.
        other if other.ends_with("_tool_result") => {
            builder.tool_result(call_id, content, content.get("type").str_or_empty().ends_with("_error"))
        }
        _ => builder.unrecognized_part(block),
    }
}

/// The input counts are already apart; the output count holds the thinking.
pub fn usage(usage: Json) -> Option<Usage> {
    let mut counts = usage.pick([
        "input_tokens",
        "output_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "output_tokens_details",
    ]);
    counts[4] = counts[4].get("thinking_tokens");
    Usage::from_json(counts).without_reasoning_in_output().recorded()
}
