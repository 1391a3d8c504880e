//! How the entries differ from pi's.

use super::{Openclaw, prompts, tools};
use crate::agents::dialects::pi::{self, Sender, Variant};
use crate::json::Json;
use crate::model::{Message, Role, Timestamp};
use crate::read::builder::MessageBuilder;

impl Variant for Openclaw {
    const REASONING: &'static str = "reasoningTokens";
    const BOOKKEEPING: &'static [&'static str] = &["reset", "leaf"];
    const MAY_REPEAT: bool = true;

    fn describe_result(builder: &mut MessageBuilder, message: Json) {
        tools::describe_result(builder, message);
    }

    fn message(builder: MessageBuilder, message: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        // It repeats a call that was made through `tool_call`, and its result.
        let custom = message.get("customType");
        if custom.equals("openclaw.nested-tool.v1") {
            return builder.event(custom, at, record);
        }
        let mut built = pi::conversation::<Self>(builder, message, at, record)?;
        match built.role {
            Role::Assistant if !Self::is_request(message) => built.role = Role::System,
            Role::User => prompts::attribute(&mut built),
            _ => {}
        }
        Some(built)
    }

    fn sender(message: Json) -> Sender {
        let [role, provenance, own] = message.pick(["role", "provenance", "__openclaw"]);
        match &*provenance.get("kind").str_or_empty() {
            "inter_session" | "internal_system" if role.equals("user") => Sender::Agent,
            _ if own.get("senderIsOwner").is_true() => Sender::Person,
            _ => Sender::NotRecorded,
        }
    }

    /// The program writes its own notices, and copies of what it delivered, as replies of these models.
    fn is_request(holder: Json) -> bool {
        !matches!(&*holder.get("model").str_or_empty(), "delivery-mirror" | "gateway-injected")
    }
}
