//! A session's file from before the database: a line for the session, then one for each message.

use super::messages::{Conversation, Step};
use super::tokens;
use crate::json::Json;
use crate::model::Want;
use crate::read::builder::MessageBuilder;
use crate::read::{Entry, FactSink, LineFormat, Recall};

#[derive(Default)]
pub struct Lines(Conversation);

pub enum Line {
    Message(Box<Step>),
    Other(Box<Entry>),
}

impl LineFormat for Lines {
    type Step = Line;

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Line> {
        let fields @ [role, ..] = record.pick(["role", "created", "content", "metadata"]);
        if role.exists() {
            return Some(Line::Message(Step::new(record, fields, want).into()));
        }
        let mut entry = Entry::default();
        if record.pick(["working_dir", "description"]).into_iter().any(Json::exists) {
            let total = tokens::accumulated(record).without_cache_in_input().recorded();
            entry.request = total.map(|usage| tokens::sum_of_calls(record, usage));
        } else {
            entry.message = Some(MessageBuilder::new(want).unrecognized("role", role, None, record));
        }
        Some(Line::Other(entry.into()))
    }

    fn fold(&mut self, line: Line, out: &mut FactSink) {
        match line {
            Line::Message(step) => self.0.add(*step, false, out),
            Line::Other(entry) => out.entry(*entry),
        }
    }
}
