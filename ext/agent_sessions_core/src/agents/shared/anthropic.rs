//! The content blocks and usage of Anthropic's API, which Claude Code, Amp and early Qwen logs share.

use super::draft::{self, Draft};
use crate::json::{Json, Kind};
use crate::model::{Part, Usage};

/// A message's `content`: a string, or a list of blocks.
pub fn content(draft: &mut Draft, content: Json) {
    if content.kind() == Kind::String {
        return draft.push(Part::text(content.text()));
    }
    content.listed().for_each(|item| block(draft, item));
}

pub fn block(draft: &mut Draft, block: Json) {
    let [kind, text, thinking, id, name, input, call_id, content, failed] =
        block.pick(["type", "text", "thinking", "id", "name", "input", "tool_use_id", "content", "is_error"]);
    match &*kind.tag() {
        "text" => draft.push(Part::text(text.text())),
        "thinking" | "redacted_thinking" => draft.push(Part::thinking(thinking.text())),
        "tool_use" | "server_tool_use" | "mcp_tool_use" => draft.tool_use(name, id, input),
        "tool_result" | "mcp_tool_result" => draft.tool_result_of_blocks(call_id, content, failed.is_true()),
        "image" => draft.image(block),
        "document" => {
            let source = block.get("source");
            draft.opaque(
                "document",
                if source.get("type").is("text") { source.get("data") } else { block.get("title") }.string(),
            );
        }
        known @ ("search_result" | "container_upload" | "tool_reference") => draft.opaque(known, None),
        // Each tool that runs on the server has a result type of its own.
        other if other.ends_with("_tool_result") => {
            draft.tool_result(call_id, content, content.get("type").tag().ends_with("_error"))
        }
        _ => draft.unrecognized_part(block),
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
    draft::counts_in(counts).without_reasoning_in_output().recorded()
}
