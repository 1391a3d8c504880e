//! A session's spending, of which only the total is kept.

use std::path::{Path, PathBuf};

use super::family::{self, Header};
use crate::json::Document;
use crate::model::{Basis, Billing, Key, Request, Session, Usage};
use crate::source::document;
use crate::{Cancelled, Context};

pub fn file(log: &Path) -> PathBuf {
    log.with_extension("settings.json")
}

/// The total as one request, still without a time.
pub fn total(cx: &Context, session: &Session, header: &Header) -> Result<Option<Request>, Cancelled> {
    let settings = document::side_file(cx, &file(&session.path));
    let Some(mut usage) = counts(&settings) else { return Ok(None) };
    // A compaction hands its counters on to the session that it starts.
    if let Some(id) = &header.continues
        && let Some(log) = family::log_of(cx, session, id)?.filter(|log| *log != session.path)
        && let Some(earlier) = counts(&document::side_file(cx, &file(&log)))
    {
        usage = usage.since(&earlier);
    }
    let request = Request::new(Key::id(&session.id), None, settings.root().get("model").as_shared_str(), usage);
    Ok(Some(Request { billing: Billing::of(Basis::SeveralCalls), ..request }))
}

/// `thinkingTokens` is a guess at a part of the output, and is left there.
fn counts(settings: &Document) -> Option<Usage> {
    let keys = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens"];
    let [input, output, read, written] = settings.root().get("tokenUsage").pick(keys).map(|count| count.count());
    Usage::from_counts([input, output, read, written, None]).recorded()
}
