//! The windows of a plan, which come with each `token_count` event.

use std::path::PathBuf;

use super::lineage::Inheritance;
use crate::json::Json;
use crate::model::{Quota, Timestamp, Want, Zone};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::scan;
use crate::{Cancelled, Context};

static READINGS: Keywords = Keywords::new("used_percent");
/// The allowance that every model draws on, unless it has one of its own.
const MAIN_LIMIT: &str = "codex";

/// `files` are a thread's, oldest first.
pub fn in_files(cx: &Context, files: &[PathBuf]) -> Result<Vec<Quota>, Cancelled> {
    let Some(first) = files.first() else { return Ok(Vec::new()) };
    // A copied reading has the time of the copying, and would pass for a fresh one.
    let mut own_from = Inheritance::of(cx, first, &Want::tool_calls())?.own_from;
    let mut found = Vec::new();
    for file in files {
        let from = std::mem::take(&mut own_from);
        scan::each(cx, file, &LineFilter::of(&READINGS), |position, row| {
            let [payload, timestamp] = row.pick(["payload", "timestamp"]);
            if let Some(at) = timestamp.time().filter(|_| position >= from && payload.get("type").equals("token_count"))
            {
                let limits = payload.get("rate_limits");
                found.extend(["primary", "secondary"].into_iter().filter_map(|place| window(limits, place, at)));
            }
        })?;
    }
    Ok(found)
}

fn window(limits: Json, place: &str, at: Timestamp) -> Option<Quota> {
    let [used, minutes, resets_at, resets_in] =
        limits.get(place).pick(["used_percent", "window_minutes", "resets_at", "resets_in_seconds"]);
    let (used, window_minutes) = (used.number()?, minutes.integer().filter(|minutes| *minutes > 0));
    let mut name = window_minutes.map_or_else(|| place.to_owned(), Quota::window_name);
    if let Some(id) = limits.get("limit_id").non_blank_string().filter(|id| id != MAIN_LIMIT) {
        name = format!("{name} {}", limits.get("limit_name").non_blank_string().unwrap_or(id));
    }
    let counted_down = || Timestamp::from_millis(at.millis() as f64 + resets_in.number()? * 1000.0, at.zone);
    let resets_at = resets_at.any_time(Zone::Local).or_else(counted_down);
    Some(Quota { window_minutes, resets_at, ..Quota::new(name, at, Some(used)) })
}
