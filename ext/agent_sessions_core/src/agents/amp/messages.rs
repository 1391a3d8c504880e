//! One message of a thread.

use super::tools;
use crate::agents::dialects::anthropic;
use crate::json::{Json, Kind};
use crate::model::{Message, Origin, Part, Role, Settling, Timestamp, Want};
use crate::read::builder::MessageBuilder;

pub fn message(record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    let [role, content] = record.pick(["role", "content"]);
    let mut builder = MessageBuilder::new(want);
    if role.equals("info") && content.listed().all(|block| block.get("type").equals("summary")) {
        return builder.event(content.items().next()?.get("type"), at, record);
    }
    for block in content.listed() {
        match &*block.get("type").str_or_empty() {
            _ if content.kind() == Kind::String => builder.push(Part::text(content.text_or_empty())),
            "tool_result" => tools::result(&mut builder, block),
            "tool_use" if block.get("complete").is_false() => {
                builder.tool_use(
                    block.get("name"),
                    block.get("id"),
                    block.dig(&["inputPartialJSON", "json"]).or(block.get("input")),
                );
            }
            "summary" => builder.opaque("summary", block.dig(&["summary", "summary"]).as_string()),
            "manual_bash_invocation" => {
                let [output, exit_code] = block.dig(&["toolRun", "result"]).pick(["output", "exitCode"]);
                builder.own_command(block.dig(&["args", "cmd"]).or(block.get("args")), output, exit_code);
            }
            _ => anthropic::block(&mut builder, block),
        }
    }
    builder.provider_error(record.dig(&["state", "error"]));
    let role =
        builder.role(if role.equals("info") { Some(Role::System) } else { Role::named(&role.str_or_empty()) }, role);
    let mut message = builder.finish(role, at, record);
    if record.dig(&["source", "type"]).equals("course-correction") {
        message.attribute(|_| Origin::Injected);
    }
    let is_running = |block: Json| {
        let status = block.get("run").or(block.get("toolRun")).get("status");
        !matches!(&*status.str_or_empty(), "" | "done" | "error" | "cancelled" | "rejected-by-user")
    };
    let is_streaming = record.dig(&["state", "type"]).equals("streaming");
    message.settling = Settling::unfinished_if(is_streaming || content.objects().any(is_running));
    Some(message)
}
