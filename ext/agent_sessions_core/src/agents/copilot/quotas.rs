//! The snapshots of a plan's allowances that come with a request's usage.

use std::path::Path;

use crate::json::Json;
use crate::model::{Quota, Timestamp, Zone};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::scan;
use crate::{Cancelled, Context};

static SNAPSHOTS: Keywords = Keywords::new("quotaSnapshots");

pub fn in_transcript(cx: &Context, path: &Path) -> Result<Vec<Quota>, Cancelled> {
    let mut found = Vec::new();
    scan::each(cx, path, &LineFilter::of(&SNAPSHOTS), |_, event| {
        let [data, timestamp] = event.pick(["data", "timestamp"]);
        let snapshots = data.get("usage").or(data).get("quotaSnapshots").members();
        found.extend(snapshots.filter_map(|(name, snapshot)| quota(name.as_string()?, snapshot, timestamp.time()?)));
    })?;
    Ok(found)
}

fn quota(name: String, snapshot: Json, at: Timestamp) -> Option<Quota> {
    let [unlimited, allowed, used, remaining, reset] = snapshot.pick([
        "isUnlimitedEntitlement",
        "entitlementRequests",
        "usedRequests",
        "remainingPercentage",
        "resetDate",
    ]);
    let counted = used.number().zip(allowed.number().filter(|allowed| *allowed > 0.0));
    let percent =
        counted.map(|(used, allowed)| used * 100.0 / allowed).or_else(|| Some(100.0 - remaining.number()?))?;
    let at_midnight = || Timestamp::parse(&format!("{}T00:00:00Z", reset.as_str()?));
    let resets_at = reset.any_time(Zone::Local).or_else(at_midnight);
    (!unlimited.is_true()).then(|| Quota { resets_at, ..Quota::new(name, at, Some(percent)) })
}
