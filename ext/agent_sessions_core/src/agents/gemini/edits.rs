//! The JSONL chat, which is a log of edits to a list of messages.
//!
//! Replaying it would lose whatever was compacted or rewound. So removals are ignored, each message
//! is kept once, where it first appeared, and later writes only bring it up to date.

use std::collections::VecDeque;
use std::path::Path;

use foldhash::HashSet;

use crate::agents::dialects::gemini::chat::{self, Results};
use crate::json::Json;
use crate::limits::{MAX_PARTS, MAX_RECORDS};
use crate::model::{Compaction, Message, Origin, Part, PartKind, Request, Role, Timestamp, Want, fingerprint};
use crate::read::builder::{self, MessageBuilder};
use crate::read::growing::joined_raw;
use crate::read::{FactSink, LineFormat};
use crate::source::line_filter::LineFilter;
use crate::source::records::Damage;
use crate::source::scan;
use crate::{Cancelled, Context};

/// Messages are held back for edits until this much has come after them. In practice only the last reply changes.
const HELD_BYTES: usize = 8 * 1024 * 1024;
const HELD_MESSAGES: usize = 2000;
/// Beyond this, the `raw` of a message keeps only its first write and its latest ones.
const REWRITE_BYTES: usize = 1024 * 1024;
/// A compaction writes its copies at once.
const COPY_MILLIS: i64 = 5000;

/// One write of a message.
#[derive(Clone)]
pub struct Write {
    id: Option<u128>,
    at: Option<Timestamp>,
    message: Option<Message>,
    request: Option<Request>,
    compaction: Option<Compaction>,
    /// A change to some fields, which means nothing without the message it is for.
    patch: bool,
    size: usize,
}

#[derive(Default)]
pub struct Line {
    writes: Vec<Write>,
    title: Option<String>,
    /// The line is not part of the run of copies that a compaction writes.
    ends_copies: bool,
    /// Writes beyond the limit were left out.
    is_cut: bool,
}

impl Line {
    /// A line can hold a whole history, so each part counts as a record.
    fn keep_within_limit(&mut self, mut writes: impl Iterator<Item = Write>) {
        let mut records = 0;
        while records < MAX_RECORDS
            && let Some(write) = writes.next()
        {
            records += write.message.as_ref().map_or(1, |message| message.parts.len().max(1));
            self.writes.push(write);
        }
        self.is_cut = records >= MAX_RECORDS && writes.next().is_some();
    }
}

#[derive(Clone)]
struct Held {
    write: Write,
    position: u64,
    records: VecDeque<Box<str>>,
    /// Of the records after the first.
    rewrite_bytes: usize,
}

#[derive(Clone, Default)]
pub struct Edits {
    subagent: bool,
    held: VecDeque<Held>,
    held_bytes: usize,
    seen: HashSet<u128>,
    /// Tool calls whose results have been given. They are stored in the call and again as a user message.
    answered: HashSet<u128>,
    /// Set while a compaction is writing the kept messages again under new ids.
    copying: Option<Option<Timestamp>>,
}

impl Write {
    fn of(record: Json, want: &Want) -> Self {
        let at = record.get("timestamp").time();
        Self {
            id: chat::id(record),
            at,
            message: want.messages.then(|| chat::message(record, Results::Unwrapped, want)).flatten(),
            request: chat::request(record),
            compaction: chat::is_snapshot(record).then(|| builder::compaction(at, None, record)),
            patch: false,
            size: record.source().len(),
        }
    }

    fn patch(update: Json, want: &Want) -> Self {
        let mut builder = MessageBuilder::new(want);
        chat::add_parts(&mut builder, update, Results::Unwrapped);
        let message = want.messages.then(|| builder.finish(Role::Unknown, None, update));
        let size = update.source().len();
        Self { id: chat::id(update), at: None, message, request: None, compaction: None, patch: true, size }
    }
}

impl Edits {
    /// `given` has the ids of the messages in the session's documents, which are read first.
    pub fn new(subagent: bool, given: HashSet<u128>) -> Self {
        Self { subagent, seen: given, ..Self::default() }
    }

    fn write(&mut self, mut write: Write, out: &mut FactSink) {
        if write.id.is_some_and(|id| self.seen.contains(&id)) {
            if let Some(held) = self.held.iter_mut().rev().find(|held| held.write.id == write.id) {
                self.held_bytes -= held.write.size;
                held.update(write);
                self.held_bytes += held.write.size;
            }
            return self.release_oldest(out);
        }
        if write.patch {
            return;
        }
        self.seen.extend(write.id);
        let apart = |start: Option<Timestamp>| {
            write.at.zip(start).is_some_and(|(at, start)| at.millis() - start.millis() > COPY_MILLIS)
        };
        if write.compaction.is_some() {
            self.copying = Some(write.at);
        } else if self.copying.is_some_and(|start| write.request.is_none() && !apart(start)) {
            write.message.take_if(|message| message.role != Role::System);
        } else {
            self.copying = None;
        }
        self.held_bytes += write.size;
        let records = VecDeque::from_iter(write.message.as_ref().and_then(|message| message.raw.clone()));
        self.held.push_back(Held { write, position: out.position, records, rewrite_bytes: 0 });
        self.release_oldest(out);
    }

    fn release_oldest(&mut self, out: &mut FactSink) {
        while self.held.len() > HELD_MESSAGES
            || (self.held.len() > 2 && self.held_bytes - self.held[0].write.size > HELD_BYTES)
        {
            self.release(out);
        }
    }

    fn release(&mut self, out: &mut FactSink) {
        let Some(Held { write, position, mut records, .. }) = self.held.pop_front() else { return };
        self.held_bytes -= write.size;
        let now = std::mem::replace(&mut out.position, position);
        if let Some(mut message) = write.message {
            let had_parts = !message.parts.is_empty();
            message.parts.retain(|part| match (part.kind, &part.call_id) {
                (PartKind::ToolResult, Some(id)) => self.answered.insert(fingerprint(id)),
                // Some models use an id again for a later call.
                (PartKind::ToolUse, Some(id)) => {
                    self.answered.remove(&fingerprint(id));
                    true
                }
                _ => true,
            });
            if self.subagent {
                message.delegate();
            }
            if !(had_parts && message.parts.is_empty()) {
                out.message(Message { raw: joined_raw(message.raw.as_deref(), records.make_contiguous()), ..message });
            }
        }
        write.request.into_iter().for_each(|request| out.request(request));
        write.compaction.into_iter().for_each(|compaction| out.compaction(compaction));
        out.position = now;
    }
}

impl Held {
    fn update(&mut self, later: Write) {
        // The size depends only on the log's bytes, so that every kind of reading releases a message at the same line.
        let together = self.write.size + later.size;
        self.write.size =
            if later.patch { together } else { together.min(REWRITE_BYTES).max(self.write.size).max(later.size) };
        let counted = later.request.is_some();
        if let Some(request) =
            later.request.filter(|request| request.usage.weight() > 0 || self.write.request.is_none())
        {
            self.write.request = Some(Request { at: self.write.at.or(request.at), ..request });
        }
        let (Some(message), Some(mut update)) = (&mut self.write.message, later.message) else { return };
        if later.patch && message.role == Role::User {
            update.role = Role::User;
            chat::attribute(&mut update, Json::default());
        }
        let changed = merge(&mut message.parts, update.parts);
        message.is_cut |= update.is_cut || message.parts.len() > MAX_PARTS;
        message.parts.truncate(MAX_PARTS);
        message.usage = self.write.request.as_ref().map(|request| request.usage.clone());
        message.model = update.model.or(message.model.take());
        // Each resume writes the whole history again, which adds nothing worth keeping.
        if changed || (counted && update.raw != message.raw) {
            if !later.patch {
                message.raw.clone_from(&update.raw);
            }
            update.raw.into_iter().for_each(|record| self.keep_rewrite(record));
        }
    }

    fn keep_rewrite(&mut self, record: Box<str>) {
        self.rewrite_bytes += record.len();
        self.records.push_back(record);
        while self.rewrite_bytes > REWRITE_BYTES && self.records.len() > 2 {
            self.rewrite_bytes -= self.records.remove(1).map_or(0, |dropped| dropped.len());
        }
    }
}

/// Takes newer text and new calls and results. Keeps the thoughts and results that a rewrite reworded or dropped.
fn merge(parts: &mut Vec<Part>, update: Vec<Part>) -> bool {
    let text_of = |parts: &[Part]| {
        parts.iter().filter(|part| part.kind == PartKind::Text).filter_map(|part| part.text.clone()).collect::<String>()
    };
    let text = text_of(&update);
    let new_text = !text.is_empty() && text != text_of(parts);
    let had = |parts: &[Part], kind| parts.iter().any(|part| part.kind == kind);
    let (had_thoughts, had_others) =
        (had(parts, PartKind::Thinking), had(parts, PartKind::Image) || had(parts, PartKind::Unknown));
    let typed = parts.iter().find(|part| matches!(part.origin, Origin::Wrapped(_))).map(|part| part.origin.clone());
    if new_text {
        parts.retain(|part| part.kind != PartKind::Text);
    }
    let mut changed = false;
    for mut part in update {
        let twin = parts.iter().position(|known| (known.kind, &known.call_id) == (part.kind, &part.call_id));
        let call = parts.iter().position(|known| known.kind == PartKind::ToolUse && known.call_id == part.call_id);
        let first_call = parts.iter().position(|known| known.kind == PartKind::ToolUse).unwrap_or(parts.len());
        let place = match part.kind {
            PartKind::Text if new_text => {
                part.origin = typed.clone().filter(|_| twin.is_none()).unwrap_or(part.origin);
                first_call
            }
            PartKind::Thinking if !had_thoughts => {
                parts.iter().take_while(|known| known.kind == PartKind::Thinking).count()
            }
            PartKind::ToolUse if twin.is_none() => parts.len(),
            PartKind::ToolResult if twin.is_none() => call.map_or(parts.len(), |call| call + 1),
            PartKind::Image | PartKind::Unknown if !had_others => first_call,
            _ => continue,
        };
        parts.insert(place, part);
        changed = true;
    }
    changed
}

impl LineFormat for Edits {
    type Step = Line;

    fn decode(record: Json, want: &Want) -> Option<Line> {
        let [set, patch, rewind, id, kind, session_id] =
            record.pick(["$set", "$patch", "$rewindTo", "id", "type", "sessionId"]);
        let mut line = Line { ends_copies: true, ..Line::default() };
        if patch.is_object() {
            let updates = patch.get("updates").objects().chain(patch.get("id").exists().then_some(patch));
            line.keep_within_limit(updates.map(|update| Write::patch(update, want)));
        } else if set.is_object() || (session_id.exists() && !id.exists()) {
            let fields = set.or(record);
            line.keep_within_limit(fields.get("messages").objects().map(|message| Write::of(message, want)));
            line.title = fields.get("summary").non_blank_string();
            line.ends_copies = fields.members().any(|(key, _)| !key.equals("lastUpdated"));
        } else if !rewind.exists() || kind.exists() {
            (line.writes, line.ends_copies) = (vec![Write::of(record, want)], false);
        }
        Some(line)
    }

    fn fold(&mut self, line: Line, out: &mut FactSink) {
        if line.is_cut {
            out.damage(Damage::TooManyRecords);
        }
        line.writes.into_iter().for_each(|write| self.write(write, out));
        // In a subagent's log, the summary is its result.
        line.title.into_iter().filter(|_| !self.subagent).for_each(|title| out.title(0, title));
        if line.ends_copies {
            self.copying = None;
        }
    }

    fn preview(&self, out: &mut FactSink) {
        self.clone().finish(out);
        // A last record that gives no message of its own, such as a call's result again, still ends the reply.
        if self.held.back().is_some_and(|last| last.write.message.as_ref().is_some_and(|it| it.role == Role::Assistant))
        {
            out.last_reply_may_continue();
        }
    }

    fn finish(&mut self, out: &mut FactSink) {
        while !self.held.is_empty() {
            self.release(out);
        }
    }
}

/// The header with every `$set` applied, without the messages.
pub fn header(cx: &Context, path: &Path) -> Result<String, Cancelled> {
    let mut members = indexmap::IndexMap::new();
    scan::each(cx, path, &LineFilter::ALL, |_, record| {
        let [set, id, session_id] = record.pick(["$set", "id", "sessionId"]);
        let repeated = !set.exists() && members.contains_key("sessionId");
        let fields = if session_id.exists() && !id.exists() { record } else { set };
        for (key, value) in
            fields.members().filter(|(key, _)| !(key.equals("messages") || repeated && key.equals("startTime")))
        {
            members.insert(key.text_or_empty(), format!("{}:{}", key.source(), value.source()));
        }
    })?;
    Ok(format!("{{{}}}", members.into_values().collect::<Vec<_>>().join(",")))
}
