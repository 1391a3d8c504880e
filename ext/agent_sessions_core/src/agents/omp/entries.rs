//! How the entries differ from pi's.

use super::{Omp, tools};
use crate::agents::dialects::pi::{self, Sender, Variant};
use crate::json::Json;
use crate::model::{Message, Origin, PartKind, Role, Timestamp};
use crate::read::builder::MessageBuilder;
use crate::source::line_filter::Keywords;

static TITLES: Keywords = Keywords::new("\"title\"");

impl Variant for Omp {
    const REASONING: &'static str = "reasoningTokens";
    const BOOKKEEPING: &'static [&'static str] = &[
        "title",
        "title_change",
        "session_init",
        "model_usage",
        "reset_boundary",
        "mode_change",
        "service_tier_change",
        "ttsr_injection",
        "credential_pin",
    ];

    fn describe_result(builder: &mut MessageBuilder, message: Json) {
        tools::describe_result(builder, message);
    }

    fn message(mut builder: MessageBuilder, message: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        let [role, content] = message.pick(["role", "content"]);
        let role = match &*role.str_or_empty() {
            "developer" => {
                pi::blocks(&mut builder, content);
                Role::System
            }
            "fileMention" => {
                pi::blocks(&mut builder, content);
                message.get("files").objects().for_each(|file| builder.attachment(file));
                Role::User
            }
            "pythonExecution" => {
                let [code, command, output, exit_code] = message.pick(["code", "command", "output", "exitCode"]);
                builder.own_command(code.or(command), output, exit_code);
                Role::User
            }
            _ => return pi::conversation::<Self>(builder, message, at, record),
        };
        let mut message = builder.finish(role, at, record);
        message.parts_of(PartKind::Text).filter(|_| role == Role::User).for_each(|part| part.origin = Origin::Injected);
        Some(message)
    }

    fn sender(message: Json) -> Sender {
        let [role, attribution] = message.pick(["role", "attribution"]);
        match &*attribution.str_or_empty() {
            "user" => Sender::Person,
            "agent" if role.equals("user") => Sender::Agent,
            _ => Sender::NotRecorded,
        }
    }

    fn chosen_model(record: Json) -> Option<String> {
        let name = record.get("model").as_str()?;
        Some(name.split_once('/').map_or(&*name, |(_provider, model)| model).to_owned())
    }

    fn call_started(record: Json) -> Option<(String, Timestamp)> {
        let [id, at] = record.get("data").pick(["toolCallId", "startedAt"]);
        id.as_string().zip(at.time()).filter(|_| record.get("customType").equals("tool_execution_start"))
    }

    fn title_words() -> &'static Keywords {
        &TITLES
    }

    fn title(kind: &str, record: Json) -> Option<(u8, String)> {
        let rank = ["session", "title_change", "title"].iter().position(|known| *known == kind)?;
        Some((rank as u8, record.get("title").non_blank_string()?))
    }
}
