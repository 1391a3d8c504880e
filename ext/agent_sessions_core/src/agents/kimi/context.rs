//! The context files of Kimi CLI, for a session from before it had a `wire.jsonl`. They have no times and no spending.

use super::parts;
use crate::json::Json;
use crate::model::{Compaction, Message, Origin, Role, Want};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, LineFormat};

pub struct Lines {
    is_subagent: bool,
    has_earlier_file: bool,
    /// A compaction repeats the last messages between its summary and the next mark.
    is_repeating: bool,
}

pub enum Step {
    Message(Message),
    Summary(Message, Compaction),
    Mark,
}

impl Lines {
    pub fn new(is_subagent: bool) -> Self {
        Self { is_subagent, has_earlier_file: false, is_repeating: false }
    }
}

impl LineFormat for Lines {
    type Step = Step;

    fn decode(record: Json, want: &Want) -> Option<Step> {
        if matches!(&*record.get("role").str_or_empty(), "_checkpoint" | "_usage" | "_system_prompt") {
            return Some(Step::Mark);
        }
        let mut message = parts::message(MessageBuilder::new(want), record, None, record);
        let opening = message.parts.first().and_then(|part| part.text.as_deref()).unwrap_or_default();
        if message.role != Role::Tool && opening.starts_with("<system>Previous context has been compacted") {
            message.role = Role::User;
            message.attribute(|_| Origin::Injected);
            return Some(Step::Summary(message, builder::compaction(None, None, record)));
        }
        message.attribute(parts::origin);
        Some(Step::Message(message))
    }

    fn fold(&mut self, step: Step, out: &mut FactSink) {
        match step {
            Step::Mark => self.is_repeating = false,
            Step::Summary(message, compaction) => {
                self.is_repeating = self.has_earlier_file;
                out.compaction(compaction);
                out.message(message);
            }
            Step::Message(_) if self.is_repeating => {}
            Step::Message(mut message) => {
                if self.is_subagent {
                    message.delegate();
                }
                out.message(message);
            }
        }
    }

    fn end_file(&mut self, _out: &mut FactSink) {
        (self.has_earlier_file, self.is_repeating) = (true, false);
    }
}
