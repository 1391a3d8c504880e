//! A tool's result in a session: an outcome for each file or command, as a list or as JSON in a string.

use crate::agents::dialects::exit_code;
use crate::json::{Document, Json};
use crate::model::ToolStatus;
use crate::read::blocks;
use crate::read::builder::MessageBuilder;

const REFUSALS: [&str; 2] = ["rejected by the user", "denied by user"];

pub fn result(builder: &mut MessageBuilder, block: Json) {
    let [id, content, is_error] = block.pick(["tool_use_id", "content", "is_error"]);
    let in_a_string = content.source().starts_with(['"']) && content.source()[1..].starts_with(['{', '[']);
    let embedded = if in_a_string { content.embedded() } else { Document::default() };
    let outcomes = embedded.root().or(content);
    let is_outcome = |item: Json| item.get("success").exists() && item.get("query").exists();
    if outcomes.listed().next().is_some() && outcomes.listed().all(is_outcome) {
        builder.tool_result(id, Json::default(), is_error.is_true());
        add_outcomes(builder, outcomes);
    } else if content.is_object() || content.objects().any(|item| !item.get("type").exists()) {
        builder.tool_result(id, content, is_error.is_true());
    } else {
        builder.tool_result_of_blocks(id, content, is_error.is_true());
    }
    let Some(part) = builder.result() else { return };
    for outcome in outcomes.listed() {
        let [success, error] = outcome.pick(["success", "error"]);
        let error = error.or(outcome).str_or_empty();
        part.failed |= success.is_false();
        if part.exit_code.is_none() && success.is_false() {
            part.exited(exit_code::after("Command exited with code ", &error));
        }
        if (part.failed || outcome.get("error").exists()) && REFUSALS.iter().any(|words| error.contains(words)) {
            (part.failed, part.status) = (true, Some(ToolStatus::Denied));
        }
    }
}

/// Fills in the result that was just added.
fn add_outcomes(builder: &mut MessageBuilder, outcomes: Json) {
    if !builder.want.tool_text {
        return;
    }
    let (mut texts, mut pictures) = (Vec::new(), Vec::new());
    for outcome in outcomes.listed() {
        let [result, error] = outcome.pick(["result", "error"]);
        pictures.extend(result.objects().filter(|item| blocks::is_picture(*item)));
        let words = result.listed().filter(|item| !blocks::is_picture(*item));
        let text = Vec::from_iter(words.filter_map(|item| blocks::text(item).or_else(|| item.as_text()))).join("\n");
        let error = error.as_text().filter(|error| !text.contains(error));
        texts.extend(Some(text).filter(|text| !text.is_empty()).into_iter().chain(error));
    }
    if let Some(part) = builder.result() {
        part.text = Some(texts.join("\n"));
        builder.attach_to_result(pictures);
    }
}
