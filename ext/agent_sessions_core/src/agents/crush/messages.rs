//! A message's row, whose `parts` are a list of `{type, data}`.

use super::tools;
use crate::agents::dialects::tables;
use crate::json::Json;
use crate::model::{Image, Message, Origin, Part, Role, Settling, Want};
use crate::read::builder::MessageBuilder;

/// After an automatic summary, Crush sends the last prompt again inside this.
const RESENT: &str = "The previous session was interrupted because it got too long";

pub fn message(row: Json, is_summary: bool, want: &Want) -> Message {
    let [role, parts, model, created] = row.pick(["role", "parts", "model", "created_at"]);
    let mut builder = MessageBuilder::new(want);
    let role = builder.role(Role::named(&role.str_or_empty()), role);
    parts.items().for_each(|item| part(&mut builder, item));
    let mut message = Message {
        model: model.as_shared_str().filter(|model| !model.is_empty()),
        // A reply's row is written empty, and grows as the model streams.
        settling: Settling::unfinished_if(role == Role::Assistant && finish(row).is_none()),
        ..builder.finish(if is_summary { Role::System } else { role }, tables::time(created), row)
    };
    message.attribute(origin);
    message
}

pub fn has_succeeded(row: Json) -> bool {
    finish(row).is_some_and(|finish| !matches!(&*finish.get("reason").str_or_empty(), "error" | "canceled"))
}

fn finish(row: Json) -> Option<Json> {
    row.get("parts").items().find(|part| part.get("type").equals("finish")).map(|part| part.get("data"))
}

/// `crush run` puts two newlines between its standard input, even if that is empty, and its argument.
fn origin(text: &str) -> Origin {
    match text.strip_prefix("\n\n") {
        Some(typed) => Origin::Wrapped(typed.to_owned()),
        None if text.starts_with(RESENT) => Origin::Injected,
        None => Origin::Typed,
    }
}

fn part(builder: &mut MessageBuilder, part: Json) {
    let [kind, data] = part.pick(["type", "data"]);
    match &*kind.str_or_empty() {
        "text" => builder.push_text(Part::text, data.get("text")),
        "reasoning" => builder.push(Part::thinking(data.get("thinking").text_or_empty())),
        "tool_call" => builder.tool_use(data.get("name"), data.get("id"), data.get("input")),
        "tool_result" => tools::result(builder, data),
        "image_url" => builder.image(data),
        "binary" => attachment(builder, data),
        "shell_command" => builder.own_command(data.get("command"), data.get("output"), data.get("exit_code")),
        "finish" if data.get("reason").equals("error") => {
            let words =
                Vec::from_iter(data.pick(["message", "details"]).into_iter().filter_map(Json::non_blank_string));
            builder.push(Part::provider_error(if words.is_empty() { "error".into() } else { words.join(": ") }));
        }
        "finish" => {}
        _ => builder.unrecognized_part(part),
    }
}

/// Its keys are the names of a Go struct's fields.
fn attachment(builder: &mut MessageBuilder, data: Json) {
    let [path, media_type, base64] = data.pick(["Path", "MIMEType", "Data"]);
    match media_type.as_string().filter(|media_type| media_type.starts_with("image/")) {
        Some(media_type) => {
            let base64 = builder.want.images.then(|| base64.as_string()).flatten();
            builder.push(Part::image(base64.map(|base64| Image { media_type, base64 })));
        }
        None => builder.opaque("binary", path.non_blank_string()),
    }
}
