//! Where a thread came from, and which of its lines are a copy of that other thread.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::rollouts;
use super::spending::{self, Tally};
use crate::json::Json;
use crate::model::{Want, fingerprint};
use crate::source::records;
use crate::source::records::Spot;
use crate::source::sieve::{Needles, Sieve};
use crate::{Cancelled, Context};

/// History is copied in one go, so a marker later than this was written by a resume.
const COPY_MILLIS: i64 = 60_000;

static MARKERS: Needles = Needles::new("thread_settings_applied");

/// What the first records of a rollout say.
#[derive(Debug, Default)]
pub struct Header {
    pub id: Option<String>,
    /// The thread that started this one as a subagent.
    pub parent: Option<String>,
    /// The thread whose history this one continues.
    source: Option<String>,
    /// That history is in this file.
    copies: bool,
    /// Counts of tokens may come without the records that say whose they are.
    legacy: bool,
    own_from_ordinal: Option<i64>,
    millis: Option<i64>,
}

impl Header {
    pub fn of(cx: &Context, path: &Path) -> Result<Self, Cancelled> {
        let mut header = Self::default();
        records::first(cx, path, 3, |record| {
            let [kind, payload, timestamp] = record.pick(["type", "payload", "timestamp"]);
            let id = payload.get("id").string().filter(|_| kind.is("session_meta"));
            if header.id.is_none() {
                header = Self { id, millis: timestamp.time().map(|at| at.millis()), ..Self::from_payload(payload) };
                return None;
            }
            // A second header is the parent's, and opens the copy.
            if id.is_some() && id != header.id {
                (header.copies, header.source) = (true, header.source.take().or(id));
            }
            Some(())
        })?;
        Ok(header)
    }

    fn from_payload(payload: Json) -> Self {
        let [parent, forked_from, source, base, start, mode] = payload.pick([
            "parent_thread_id",
            "forked_from_id",
            "source",
            "history_base",
            "subagent_history_start_ordinal",
            "history_mode",
        ]);
        Self {
            parent: parent.or(source.dig(&["subagent", "thread_spawn", "parent_thread_id"])).string(),
            source: forked_from.string(),
            copies: !forked_from.is_nil() && base.is_nil(),
            legacy: !mode.is("paginated"),
            own_from_ordinal: start.integer(),
            ..Self::default()
        }
    }
}

/// What a thread's first file has from another thread.
#[derive(Debug, Default)]
pub struct Inheritance {
    pub thread: Option<String>,
    pub source: Option<String>,
    pub subagent: bool,
    /// The first line that is the thread's own.
    pub own_from: Spot,
    /// The running totals of the source, which this thread may repeat.
    pub totals: HashSet<u128>,
    /// Whether the source is still there to be counted.
    pub source_exists: bool,
}

impl Inheritance {
    pub fn of(cx: &Context, path: &Path, want: &Want) -> Result<Self, Cancelled> {
        let header = Header::of(cx, path)?;
        let subagent = header.parent.is_some();
        let mut inheritance =
            Self { thread: header.id.clone(), source: header.source.clone(), subagent, ..Self::default() };
        let Some(source) = header.source.as_deref().filter(|_| want.requests || subagent) else {
            return Ok(inheritance);
        };
        let sources = rollouts::of_source(path, source.as_bytes());
        inheritance.source_exists = !sources.is_empty();
        let marked = if header.copies { marked_start(cx, path, &header)? } else { Some(Spot::default()) };
        let needs_totals = want.requests && (marked.is_none() || !header.copies && opens_with_a_total(cx, path)?);
        inheritance.own_from = match marked {
            Some(spot) => spot,
            None if sources.is_empty() => end_of_burst(cx, path, &header)?,
            None => end_of_shared_prefix(cx, path, &sources)?,
        };
        for source in sources.iter().filter(|_| needs_totals) {
            records::each(cx, source, &Sieve::of(&spending::NEEDLES), |_, record| {
                inheritance.totals.extend(Tally::in_event(record.get("payload")).map(|tally| tally.total_print()));
            })?;
        }
        Ok(inheritance)
    }
}

/// The line at which the file itself says that the copy ends.
fn marked_start(cx: &Context, path: &Path, header: &Header) -> Result<Option<Spot>, Cancelled> {
    if let Some(start) = header.own_from_ordinal.filter(|_| !header.legacy) {
        let mut end = Spot::default();
        let found = records::scan(cx, path, &Sieve::ALL, |spot, record| {
            end = spot.next();
            if record.get("ordinal").integer() >= Some(start) {
                ControlFlow::Break(spot)
            } else {
                ControlFlow::Continue(())
            }
        })?;
        return Ok(found.or(Some(end)));
    }
    let marker = records::scan(cx, path, &Sieve::of(&MARKERS), |spot, record| {
        let [kind, thread] = record.get("payload").pick(["type", "thread_id"]);
        if !kind.is("thread_settings_applied") || thread.string() != header.id {
            return ControlFlow::Continue(());
        }
        let delay = record.get("timestamp").time().zip(header.millis).map_or(0, |(at, start)| at.millis() - start);
        ControlFlow::Break((delay <= COPY_MILLIS).then_some(spot))
    })?;
    Ok(marker.flatten())
}

/// Whether a running total comes before any record of a request, and so may be the source's last one.
fn opens_with_a_total(cx: &Context, path: &Path) -> Result<bool, Cancelled> {
    let first =
        records::scan(cx, path, &Sieve::of(&spending::NEEDLES), |_, record| match record.pick(["type", "payload"]) {
            [kind, _] if kind.is("token_usage_record") => ControlFlow::Break(false),
            [_, payload] if Tally::in_event(payload).is_some() => ControlFlow::Break(true),
            _ => ControlFlow::Continue(()),
        })?;
    Ok(first == Some(true))
}

/// What a response item says, without the ids and metadata that a copy may lose.
fn item_print(record: Json) -> Option<u128> {
    let [kind, payload] = record.pick(["type", "payload"]);
    let fields = payload.pick(["type", "role", "content", "summary", "call_id"]);
    kind.is("response_item").then(|| fingerprint(fields.map(Json::text)))
}

/// With no marker: the line of the first item that is not the source's next one. Items that the copy left out are passed over.
fn end_of_shared_prefix(cx: &Context, path: &Path, sources: &[PathBuf]) -> Result<Spot, Cancelled> {
    let mut theirs = Vec::new();
    for source in sources {
        records::each(cx, source, &Sieve::ALL, |_, record| theirs.extend(item_print(record)))?;
    }
    let (mut theirs, mut end) = (theirs.into_iter(), Spot::default());
    records::scan(cx, path, &Sieve::ALL, |spot, record| match item_print(record) {
        Some(own) if !theirs.any(|item| item == own) => ControlFlow::Break(()),
        Some(_) => {
            end = spot.next();
            ControlFlow::Continue(())
        }
        None => ControlFlow::Continue(()),
    })?;
    Ok(end)
}

/// With no marker and no source: a copy is written at once, and a model takes longer than a second to answer.
fn end_of_burst(cx: &Context, path: &Path, header: &Header) -> Result<Spot, Cancelled> {
    const PAUSE_MILLIS: i64 = 1000;
    let (Some(mut last), mut end) = (header.millis, Spot::default()) else { return Ok(Spot::default()) };
    records::scan(cx, path, &Sieve::ALL, |spot, record| {
        let now = record.get("timestamp").time().map_or(last, |at| at.millis());
        if now - std::mem::replace(&mut last, now) >= PAUSE_MILLIS {
            return ControlFlow::Break(());
        }
        // The thread's first prompt may be in the burst too, but no answer to it can be.
        if record.dig(&["payload", "type"]).is("token_count") || record.dig(&["payload", "role"]).is("assistant") {
            end = spot.next();
        }
        ControlFlow::Continue(())
    })?;
    Ok(end)
}
