//! Where a thread came from, and which of its lines are a copy of that other thread.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::counts::{self, TokenCounts};
use super::rollouts;
use crate::json::Json;
use crate::model::{Want, fingerprint};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;
use crate::source::scan;
use crate::{Cancelled, Context};

/// History is copied in one go, so a marker later than this was written by a resume.
const COPY_MILLIS: i64 = 60_000;
const OPENING_RECORDS: usize = 3;

static MARKERS: Keywords = Keywords::new("thread_settings_applied");

/// What the first records of a rollout say.
#[derive(Debug, Default)]
pub struct Header {
    pub id: Option<String>,
    pub directory: Option<String>,
    pub branch: Option<String>,
    /// In bytes, if the header is the file's first line and is undamaged.
    length: Option<u64>,
    /// The thread that started this one as a subagent.
    pub parent: Option<String>,
    /// The thread whose history this one continues.
    pub source: Option<String>,
    /// That history is in this file.
    copies: bool,
    /// Counts of tokens may come without the records that say whose they are.
    legacy: bool,
    own_from_ordinal: Option<i64>,
    millis: Option<i64>,
}

impl Header {
    /// The first line holds all the agent's instructions, so it is parsed once for all that is asked of a session.
    pub fn of(cx: &Context, path: &Path) -> Result<Arc<Self>, Cancelled> {
        cx.with_resource(|last: &mut Option<(PathBuf, Arc<Self>)>| match last {
            Some((known, header)) if known.as_os_str() == path => Ok(header.clone()),
            _ => {
                let header = Arc::new(Self::read(cx, path)?);
                // A file that could not be read is tried again, so that whoever asks next is told too.
                *last = header.id.is_some().then(|| (path.to_owned(), header.clone()));
                Ok(header)
            }
        })
    }

    fn read(cx: &Context, path: &Path) -> Result<Self, Cancelled> {
        let mut header = Self::default();
        let mut records = 0;
        scan::until_with_length(cx, path, &LineFilter::ALL, |_, record, length| {
            records += 1;
            let [kind, payload, timestamp] = record.pick(["type", "payload", "timestamp"]);
            let id = payload.get("id").as_string().filter(|_| kind.equals("session_meta"));
            if header.id.is_none() {
                let (length, millis) = (length.filter(|_| id.is_some()), timestamp.time().map(|at| at.millis()));
                header = Self { id, length, millis, ..Self::from_payload(payload) };
                return if records < OPENING_RECORDS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
            }
            // A second header is the parent's, and opens the copy.
            if id.is_some() && id != header.id {
                (header.copies, header.source) = (true, header.source.take().or(id));
            }
            ControlFlow::Break(())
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
            parent: parent.or(source.dig(&["subagent", "thread_spawn", "parent_thread_id"])).as_string(),
            source: forked_from.as_string(),
            directory: payload.get("cwd").as_string(),
            branch: payload.dig(&["git", "branch"]).non_blank_string(),
            copies: !forked_from.is_nil() && base.is_nil(),
            legacy: !mode.equals("paginated"),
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
    pub header_length: Option<u64>,
    /// The first line that is the thread's own.
    pub own_from: RecordPosition,
    /// The running totals of the source, which this thread may repeat.
    totals: Vec<Arc<Totals>>,
    /// Whether the source is still there to be counted.
    pub source_exists: bool,
}

impl Inheritance {
    pub fn of(cx: &Context, path: &Path, want: &Want) -> Result<Self, Cancelled> {
        let header = Header::of(cx, path)?;
        let subagent = header.parent.is_some();
        let mut inheritance = Self {
            thread: header.id.clone(),
            source: header.source.clone(),
            subagent,
            header_length: header.length,
            ..Self::default()
        };
        let Some(source) = header.source.as_deref().filter(|_| want.requests || want.tool_details || subagent) else {
            return Ok(inheritance);
        };
        let sources = rollouts::of_source(cx, path, source)?;
        inheritance.source_exists = !sources.is_empty();
        let marked = if header.copies { marked_start(cx, path, &header)? } else { Some(RecordPosition::default()) };
        let needs_totals = want.requests && (marked.is_none() || !header.copies && opens_with_a_total(cx, path)?);
        inheritance.own_from = match marked {
            Some(position) => position,
            None if sources.is_empty() => end_of_burst(cx, path, &header)?,
            None => end_of_shared_prefix(cx, path, &sources)?,
        };
        for source in sources.iter().filter(|_| needs_totals) {
            inheritance.totals.push(cx.once_per_query(source, || Totals::in_file(cx, source))?);
        }
        Ok(inheritance)
    }

    pub fn has_total(&self, counts: &TokenCounts) -> bool {
        self.totals.iter().any(|totals| totals.0.contains(&counts.total_fingerprint()))
    }
}

/// The fingerprints of the running totals in a file.
#[derive(Debug)]
struct Totals(HashSet<u128>);

impl Totals {
    fn in_file(cx: &Context, path: &Path) -> Result<Self, Cancelled> {
        let mut totals = HashSet::default();
        scan::each(cx, path, &LineFilter::of(&counts::KEYWORDS), |_, record| {
            totals.extend(TokenCounts::in_event(record.get("payload")).map(|counts| counts.total_fingerprint()));
        })?;
        Ok(Self(totals))
    }
}

/// The line at which the file itself says that the copy ends.
fn marked_start(cx: &Context, path: &Path, header: &Header) -> Result<Option<RecordPosition>, Cancelled> {
    if let Some(start) = header.own_from_ordinal.filter(|_| !header.legacy) {
        let mut end = RecordPosition::default();
        let found = scan::until(cx, path, &LineFilter::ALL, |position, record| {
            end = position.next();
            if record.get("ordinal").integer() >= Some(start) {
                ControlFlow::Break(position)
            } else {
                ControlFlow::Continue(())
            }
        })?;
        return Ok(found.or(Some(end)));
    }
    let marker = scan::until(cx, path, &LineFilter::of(&MARKERS), |position, record| {
        let [kind, thread] = record.get("payload").pick(["type", "thread_id"]);
        if !kind.equals("thread_settings_applied") || thread.as_string() != header.id {
            return ControlFlow::Continue(());
        }
        let delay = record.get("timestamp").time().zip(header.millis).map_or(0, |(at, start)| at.millis() - start);
        ControlFlow::Break((delay <= COPY_MILLIS).then_some(position))
    })?;
    Ok(marker.flatten())
}

/// Whether a running total comes before any record of a request, and so may be the source's last one.
fn opens_with_a_total(cx: &Context, path: &Path) -> Result<bool, Cancelled> {
    let first = scan::until(cx, path, &LineFilter::of(&counts::KEYWORDS), |_, record| {
        match record.pick(["type", "payload"]) {
            [kind, _] if kind.equals("token_usage_record") => ControlFlow::Break(false),
            [_, payload] if TokenCounts::in_event(payload).is_some() => ControlFlow::Break(true),
            _ => ControlFlow::Continue(()),
        }
    })?;
    Ok(first == Some(true))
}

/// What a response item says, without the ids and metadata that a copy may lose.
fn item_fingerprint(record: Json) -> Option<u128> {
    let [kind, payload] = record.pick(["type", "payload"]);
    let fields = payload.pick(["type", "role", "content", "summary", "call_id"]);
    kind.equals("response_item").then(|| fingerprint(fields.map(Json::text_or_empty)))
}

/// The response items of a thread: for each fingerprint, the places that have it, in order.
struct Items(HashMap<u128, Vec<usize>>);

impl Items {
    fn in_files(cx: &Context, files: &[PathBuf]) -> Result<Self, Cancelled> {
        let (mut places, mut count) = (HashMap::<_, Vec<_>>::default(), 0);
        for file in files {
            scan::each(cx, file, &LineFilter::ALL, |_, record| {
                if let Some(item) = item_fingerprint(record) {
                    places.entry(item).or_default().push(count);
                    count += 1;
                }
            })?;
        }
        Ok(Self(places))
    }

    /// Moves `next` past the first place, from there on, that has `item`. `false` if there is none.
    fn advance_to(&self, item: u128, next: &mut usize) -> bool {
        let places = self.0.get(&item).map_or(&[][..], Vec::as_slice);
        places.get(places.partition_point(|place| place < next)).map(|place| *next = place + 1).is_some()
    }
}

/// With no marker: the line of the first item that is not the source's next one. Items that the copy left out are passed over.
fn end_of_shared_prefix(cx: &Context, path: &Path, sources: &[PathBuf]) -> Result<RecordPosition, Cancelled> {
    let Some(first) = sources.first() else { return Ok(RecordPosition::default()) };
    let theirs = cx.once_per_query(first, || Items::in_files(cx, sources))?;
    let (mut next, mut end) = (0, RecordPosition::default());
    scan::until(cx, path, &LineFilter::ALL, |position, record| match item_fingerprint(record) {
        Some(own) if !theirs.advance_to(own, &mut next) => ControlFlow::Break(()),
        Some(_) => {
            end = position.next();
            ControlFlow::Continue(())
        }
        None => ControlFlow::Continue(()),
    })?;
    Ok(end)
}

/// With no marker and no source: a copy is written at once, and a model takes longer than a second to answer.
fn end_of_burst(cx: &Context, path: &Path, header: &Header) -> Result<RecordPosition, Cancelled> {
    const PAUSE_MILLIS: i64 = 1000;
    let (Some(mut last), mut end) = (header.millis, RecordPosition::default()) else {
        return Ok(RecordPosition::default());
    };
    scan::until(cx, path, &LineFilter::ALL, |position, record| {
        let now = record.get("timestamp").time().map_or(last, |at| at.millis());
        if now - std::mem::replace(&mut last, now) >= PAUSE_MILLIS {
            return ControlFlow::Break(());
        }
        // The thread's first prompt may be in the burst too, but no answer to it can be.
        if record.dig(&["payload", "type"]).equals("token_count")
            || record.dig(&["payload", "role"]).equals("assistant")
        {
            end = position.next();
        }
        ControlFlow::Continue(())
    })?;
    Ok(end)
}
