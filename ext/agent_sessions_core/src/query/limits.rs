//! The newest reading of each quota that the agents recorded.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::usage::may_be_active;
use super::{Period, ReadableSession};
use crate::model::Quota;
use crate::{Cancelled, Context};

/// A quota that was last read this long before the agent's newest reading is of another plan, or has reset.
const WEEK_MILLIS: i64 = 7 * 24 * 60 * 60 * 1000;
/// After each step the newest reading is known better, and more of the older sessions can be passed over.
const FIRST_STEP: usize = 8;

/// By agent and name. `sessions` are newest first, and `period` is only for its zone.
pub fn newest(
    cx: &Context,
    sessions: &[ReadableSession],
    period: &Period,
) -> Result<Vec<(Arc<str>, Quota)>, Cancelled> {
    let mut by_agent = BTreeMap::<_, Vec<_>>::new();
    for readable in sessions {
        if readable.built_in_agent().is_some_and(|agent| agent.declaration().records_quotas) {
            by_agent.entry(&readable.agent).or_default().push(readable);
        }
    }
    let mut all = Vec::new();
    for (agent, sessions) in by_agent {
        all.extend(of_agent(cx, &sessions, period)?.into_iter().map(|quota| (agent.clone(), quota)));
    }
    Ok(all)
}

fn of_agent(cx: &Context, mut sessions: &[&ReadableSession], period: &Period) -> Result<Vec<Quota>, Cancelled> {
    let (mut found, mut step) = (Vec::<Quota>::new(), FIRST_STEP);
    let horizon = |found: &[Quota]| found.iter().map(|quota| period.millis(quota.recorded_at) - WEEK_MILLIS).max();
    while !sessions.is_empty() {
        let (now, later) = sessions.split_at(step.min(sessions.len()));
        let since = horizon(&found);
        let read = cx.map(now, 1, |cx, readable| match since {
            Some(since) if !may_be_active(cx, readable, since, period)? => Ok(Vec::new()),
            _ => cx.about(|| readable.uid(), || of_family(cx, readable, period)),
        })?;
        // Oldest first, so that of two readings with one time the newer session's wins.
        found = newest_of_each(read.into_iter().rev().flatten().chain(found), period);
        (sessions, step) = (later, step * 2);
    }
    let since = horizon(&found);
    found.retain(|quota| Some(period.millis(quota.recorded_at)) >= since);
    found.sort_by_key(|quota| quota.window_minutes.unwrap_or(i64::MAX));
    Ok(found)
}

fn of_family(cx: &Context, readable: &ReadableSession, period: &Period) -> Result<Vec<Quota>, Cancelled> {
    let (Some(agent), mut found) = (readable.built_in_agent(), Vec::new()) else { return Ok(Vec::new()) };
    for member in std::iter::once(readable).chain(&readable.unlisted_descendants(cx)?) {
        found.extend(agent.quotas(cx, &member.session)?);
    }
    Ok(newest_of_each(found, period))
}

fn newest_of_each(quotas: impl IntoIterator<Item = Quota>, period: &Period) -> Vec<Quota> {
    let mut by_name = BTreeMap::<String, Quota>::new();
    for quota in quotas {
        if by_name
            .get(&quota.name)
            .is_none_or(|known| period.millis(known.recorded_at) <= period.millis(quota.recorded_at))
        {
            by_name.insert(quota.name.clone(), quota);
        }
    }
    by_name.into_values().collect()
}
