//! Claude Code writes a quota down only when a request is refused for it.

use std::path::Path;

use crate::json::Json;
use crate::model::{Quota, Zone};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::scan;
use crate::{Cancelled, Context};

static REFUSALS: Keywords = Keywords::new("quotaLimits|rate_limit_info");
const WINDOWS: [(&str, i64); 2] = [("five_hour", 5 * 60), ("seven_day", 7 * 24 * 60)];

pub fn in_transcript(cx: &Context, path: &Path) -> Result<Vec<Quota>, Cancelled> {
    let mut found = Vec::new();
    scan::each(cx, path, &LineFilter::of(&REFUSALS), |_, row| found.extend(in_row(row)))?;
    Ok(found)
}

fn in_row(row: Json) -> Option<Quota> {
    let limit = row.get("quotaLimits").or(row.dig(&["apiErrorParams", "rate_limit_info"]));
    let [status, kind, resets_at, share] = limit.pick(["status", "rateLimitType", "resetsAt", "utilization"]);
    let refused = status.equals("rejected");
    let used_percent = share.number().map(|share| share * 100.0).or(refused.then_some(100.0))?;
    let kind = kind.non_blank_string().unwrap_or_else(|| "plan".into());
    // Such as `seven_day_opus`, a window for one family of models.
    let window = WINDOWS.iter().find_map(|(start, minutes)| Some((kind.strip_prefix(start)?, *minutes)));
    let name =
        window.map_or_else(|| kind.clone(), |(rest, minutes)| Quota::window_name(minutes) + &rest.replace('_', " "));
    Some(Quota {
        window_minutes: window.map(|(_, minutes)| minutes),
        resets_at: resets_at.any_time(Zone::Local),
        refused,
        ..Quota::new(name, row.get("timestamp").time()?, Some(used_percent))
    })
}
