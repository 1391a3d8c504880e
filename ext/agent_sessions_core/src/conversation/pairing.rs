//! Giving each result to its call. Whatever follows a call waits with it, so that the order is kept.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::tools::Exchange;
use super::{Entry, Item};
use crate::model::{Part, PartKind, Timestamp, fingerprint};

/// With more than this waiting, the oldest call goes without its result, which then stands alone.
const MOST_WAITING_BYTES: usize = 8 * 1024 * 1024;

/// A fingerprint of the id, which needs no allocation.
type CallId = u128;

#[derive(Default)]
pub(super) struct Pairing {
    waiting: VecDeque<Entry>,
    waiting_bytes: usize,
    /// Entries are numbered from 0, and this is the number of the first that is waiting.
    first: usize,
    /// The numbers of the calls that have no result yet, oldest first, by id. Some logs have no ids, or reuse them.
    unanswered: HashMap<CallId, VecDeque<usize>>,
    /// The number of the first entry in the latest run of tool calls.
    run_start: usize,
}

impl Pairing {
    /// Keeps `part` if it is the result of a waiting call, and otherwise hands it back.
    /// It is in the message at `index`, of the time `at`.
    pub fn unless_awaited(&mut self, part: Part, index: usize, at: Option<Timestamp>) -> Option<Part> {
        let number = (part.kind == PartKind::ToolResult).then(|| self.take_oldest(id_of(&part))).flatten();
        match number.and_then(|number| self.waiting.get_mut(number - self.first)) {
            Some(Entry { item: Item::Tool(exchange), index: call_index, result_index, .. }) => {
                *result_index = Some(index);
                self.waiting_bytes += bytes_of(&part);
                (exchange.result, exchange.answered_at) = (Some(part), at.filter(|_| *call_index != index));
                None
            }
            _ => Some(part),
        }
    }

    pub fn push(&mut self, entry: Entry) {
        let number = self.first + self.waiting.len();
        match &entry.item {
            // A call that needs no result would hold back all that follows.
            Item::Tool(Exchange { call: Some(call), .. }) if call.status.is_none() || call.call_id.is_some() => {
                let namesakes = self.unanswered.entry(id_of(call)).or_default();
                // Once the conversation has moved on and the id is used again, the earlier call will get no answer.
                if namesakes.back().is_some_and(|earlier| *earlier < self.run_start) {
                    namesakes.clear();
                }
                namesakes.push_back(number);
            }
            Item::Tool(_) => {}
            Item::Part(_) => self.run_start = number + 1,
        }
        self.waiting_bytes += entry_bytes(&entry);
        self.waiting.push_back(entry);
    }

    pub fn pop_settled(&mut self) -> Option<Entry> {
        if self.first_awaited_id().is_none() || self.waiting_bytes > MOST_WAITING_BYTES { self.pop() } else { None }
    }

    pub fn pop(&mut self) -> Option<Entry> {
        if let Some(id) = self.first_awaited_id() {
            self.take_oldest(id);
        }
        let entry = self.waiting.pop_front()?;
        self.first += 1;
        self.waiting_bytes -= entry_bytes(&entry);
        Some(entry)
    }

    /// If the first entry is a call that may still be answered, its id.
    fn first_awaited_id(&self) -> Option<CallId> {
        let Item::Tool(Exchange { call: Some(call), result: None, .. }) = &self.waiting.front()?.item else {
            return None;
        };
        Some(id_of(call)).filter(|id| self.unanswered.get(id).and_then(VecDeque::front) == Some(&self.first))
    }

    fn take_oldest(&mut self, id: CallId) -> Option<usize> {
        let calls = self.unanswered.get_mut(&id)?;
        let oldest = calls.pop_front();
        if calls.is_empty() {
            self.unanswered.remove(&id);
        }
        oldest
    }
}

fn id_of(part: &Part) -> CallId {
    part.call_id.as_deref().map_or(0, fingerprint)
}

fn entry_bytes(entry: &Entry) -> usize {
    let held = match &entry.item {
        Item::Part(part) => bytes_of(part),
        Item::Tool(Exchange { call, result, .. }) => call.iter().chain(result).map(bytes_of).sum(),
    };
    size_of::<Entry>() + held
}

fn bytes_of(part: &Part) -> usize {
    part.text.as_ref().map_or(0, String::len) + part.images.iter().map(|image| image.base64.len()).sum::<usize>()
}
