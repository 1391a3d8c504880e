//! Where the copy ends in a fork of Kimi CLI. Its lines keep their times, and nothing marks them.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::layout;
use crate::agents::files::BySession;
use crate::model::{Timestamp, Zone};
use crate::source::line_filter::LineFilter;
use crate::source::{glob, scan};
use crate::{Cancelled, Context};

/// The time, in milliseconds, that no copied line is later than. `None` if the log is no fork.
pub fn copied_until(cx: &Context, log: &Path) -> Result<Option<i64>, Cancelled> {
    let state = layout::state(cx, log);
    let [title, written] = state.root().pick(["custom_title", "wire_mtime"]);
    // Neither is proof by itself: a title can be changed, and the web interface once noted this time for any session.
    let is_called_one = ["Fork: ", "Undo: "].iter().any(|start| title.str_or_empty().starts_with(start));
    Ok(match (is_called_one, written.any_time(Zone::Utc).map(Timestamp::millis)) {
        (false, None) => None,
        (true, Some(time)) => Some(time),
        (false, Some(time)) => relative(cx, log)?.map(|_| time),
        (true, None) => relative(cx, log)?.map(|other| last_shared_time(cx, log, &other)).transpose()?.flatten(),
    })
}

/// Another log of the project that begins in the same microsecond, preferably one that is not called a fork.
fn relative(cx: &Context, log: &Path) -> Result<Option<PathBuf>, Cancelled> {
    struct ByOpening(BySession<PathBuf>);

    let opening = |log: &Path| scan::first(cx, log, 3, |record| record.get("timestamp").as_text());
    let (Some(own), Some(project)) = (opening(log)?, log.ancestors().nth(2)) else { return Ok(None) };
    let all = cx.once_per_query(project, || {
        let mut logs = Vec::new();
        for log in glob::find(cx, project, "*/wire.jsonl") {
            let is_called_one = layout::state(cx, &log).root().get("custom_title").str_or_empty().starts_with("Fork: ");
            logs.extend(opening(&log)?.map(|time| (is_called_one, time, log)));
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
