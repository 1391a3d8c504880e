//! Where the copy ends in a fork of Kimi CLI. Its lines keep their times, and nothing marks them.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::layout;
use crate::agents::files::BySession;
use crate::json::Document;
use crate::model::{Timestamp, Zone};
use crate::source::line_filter::LineFilter;
use crate::source::{glob, scan};
use crate::{Cancelled, Context};

/// The time, in milliseconds, that no copied line is later than. `None` if the log is no fork.
pub fn copied_until(cx: &Context, log: &Path) -> Result<Option<i64>, Cancelled> {
    let state = layout::state(cx, log);
    let written = state.root().get("wire_mtime").any_time(Zone::Utc).map(Timestamp::millis);
    // Neither the title nor this time proves a fork: a title can be changed, and the web interface once wrote the time
    // for every session. With only one of the two, another log must begin the same way.
    Ok(match (is_titled_as_fork(&state), written) {
        (false, None) => None,
        (true, Some(time)) => Some(time),
        (false, Some(time)) => log_with_same_start(cx, log)?.map(|_| time),
        (true, None) => {
            log_with_same_start(cx, log)?.map(|other| last_shared_time(cx, log, &other)).transpose()?.flatten()
        }
    })
}

fn is_titled_as_fork(state: &Document) -> bool {
    let title = state.root().get("custom_title").str_or_empty();
    title.starts_with("Fork: ") || title.starts_with("Undo: ")
}

/// Another log of the project that begins in the same microsecond, preferably one that is not titled as a fork.
fn log_with_same_start(cx: &Context, log: &Path) -> Result<Option<PathBuf>, Cancelled> {
    struct ByOpening(BySession<PathBuf>);

    let opening = |log: &Path| scan::first(cx, log, 3, |record| record.get("timestamp").as_text());
    let (Some(own), Some(project)) = (opening(log)?, log.ancestors().nth(2)) else { return Ok(None) };
    let all = cx.once_per_query(project, || {
        let mut logs = Vec::new();
        for log in glob::find(cx, project, "*/wire.jsonl") {
            let is_fork = is_titled_as_fork(&layout::state(cx, &log));
            logs.extend(opening(&log)?.map(|time| (is_fork, time, log)));
        }
        logs.sort();
        Ok(ByOpening(logs.into_iter().map(|(_, time, log)| (time, log)).collect()))
    })?;
    Ok(all.0.of(&own).iter().find(|other| *other != log).cloned())
}

fn last_shared_time(cx: &Context, log: &Path, other: &Path) -> Result<Option<i64>, Cancelled> {
    let (mut known, mut last) = (HashSet::default(), None);
    scan::each(cx, other, &LineFilter::ALL, |_, record| known.extend(record.get("timestamp").as_text()))?;
    scan::each(cx, log, &LineFilter::ALL, |_, record| {
        let time = record.get("timestamp");
        if time.as_text().is_some_and(|time| known.contains(&time)) {
            last = last.max(time.any_time(Zone::Utc).map(Timestamp::millis));
        }
    })?;
    Ok(last)
}
