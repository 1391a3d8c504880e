//! When a secret was stored: by its line's own time, else by the messages that hold it, else by its session.

use super::sightings::Sightings;
use super::{Spoken, listen};
use crate::json::Parser;
use crate::model::{Timestamp, Zone};
use crate::query::{Period, ReadableSession};
use crate::{Cancelled, Context};

pub fn time_of_line(line: &[u8]) -> Option<Timestamp> {
    let mut parser = Parser::default();
    let record = parser.parse(str::from_utf8(line).ok()?).ok()?;
    record.pick(["timestamp", "ts"]).into_iter().find_map(|at| at.any_time(Zone::Utc))
}

/// Drops what no line dated, if it is from another time. `spoken` has the secrets of the messages within the period.
pub fn drop_undated_of_other_times(
    cx: &Context,
    readable: &ReadableSession,
    period: &Period,
    spoken: &Spoken,
    all: &mut [Sightings],
) -> Result<(), Cancelled> {
    let mut seen = all.iter().flat_map(|sightings| &sightings.seen);
    if !period.is_bounded() || seen.all(|((secret, _), sighting)| sighting.is_dated || spoken.contains_key(secret)) {
        return Ok(());
    }
    let (mut spoken_ever, mut overlaps) = (Spoken::default(), false);
    for member in std::iter::once(readable.clone()).chain(readable.unlisted_descendants(cx)?) {
        cx.ignoring_damage(|| listen(cx, &member, &Period::default(), &mut spoken_ever))?;
        let (start, end) = (member.started_at(cx)?, member.session.updated_at);
        let began_in_time = |until| start.is_none() || start.into_iter().chain(end).any(|at| period.millis(at) < until);
        overlaps |= end.is_none_or(|end| period.reaches(end)) && period.until.is_none_or(began_in_time);
    }
    for sightings in all {
        sightings.seen.retain(|(secret, _), sighting| {
            sighting.is_dated || spoken.contains_key(secret) || (overlaps && !spoken_ever.contains_key(secret))
        });
    }
    Ok(())
}
