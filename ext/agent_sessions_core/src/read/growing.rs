//! A message that is stored as several records.

use super::FactSink;
use crate::json;
use crate::model::{Message, Part, Settling};

/// The key under which `raw` holds all the records of a message that was built from several.
const RECORDS_KEY: &str = "_records";

/// A message that more records may continue, and the line it began on.
#[derive(Clone)]
pub struct GrowingMessage {
    pub message: Message,
    position: u64,
    records: Vec<Box<str>>,
}

impl GrowingMessage {
    pub fn new(mut message: Message, position: u64) -> Self {
        Self { records: Vec::from_iter(message.raw.take()), message, position }
    }

    /// Adds a further record's parts. Text that continues text of the same kind is joined to it.
    pub fn extend(&mut self, more: Message) {
        for part in more.parts {
            let continues = |last: &&mut Part| {
                last.kind == part.kind && last.origin == part.origin && last.call_id.is_none() && last.name.is_none()
            };
            match (self.message.parts.last_mut().filter(continues).and_then(|last| last.text.as_mut()), &part.text) {
                (Some(text), Some(rest)) if part.call_id.is_none() => text.push_str(rest),
                _ => self.message.parts.push(part),
            }
        }
        self.records.extend(more.raw);
        self.message.unrecognized.extend(more.unrecognized);
        self.message.is_cut |= more.is_cut;
        self.message.usage = more.usage.or(self.message.usage.take());
        self.message.model = self.message.model.take().or(more.model);
    }

    /// Gives it as it is so far.
    pub fn preview(&self, settling: Settling, out: &mut FactSink) {
        self.clone().close(out, |out, message| out.message(Message { settling, ..message }));
    }

    /// Gives the finished message to `emit`, with the sink back at the message's first line.
    pub fn close(self, out: &mut FactSink, emit: impl FnOnce(&mut FactSink, Message)) {
        let raw = joined_raw(self.records.first().map(|first| &**first), &self.records);
        let now = std::mem::replace(&mut out.position, self.position);
        emit(out, Message { raw, ..self.message });
        out.position = now;
    }
}

/// The `raw` of a message built from `records`: the keys of `main`, and all the records under one more.
pub fn joined_raw(main: Option<&str>, records: &[Box<str>]) -> Option<Box<str>> {
    let main = main?;
    Some(if records.len() < 2 {
        main.into()
    } else {
        json::with_member(main, RECORDS_KEY, &format!("[{}]", records.join(","))).into()
    })
}
