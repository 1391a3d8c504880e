//! How long a whole session took, and what it spent.

use super::Options;
use crate::model::{Fact, Want};
use crate::query::usage::prices;
use crate::query::{ReadableSession, session_usage};
use crate::{Cancelled, Context};

/// Each figure that is recorded, with its name.
pub fn of(
    cx: &Context,
    readable: &ReadableSession,
    options: &Options,
) -> Result<Vec<(&'static str, String)>, Cancelled> {
    let usage = session_usage::total(cx, readable.read(cx, &Want::requests())?, 0)?.usage;
    let tokens = usage.map(|usage| usage.weight()).filter(|tokens| *tokens > 0);
    let estimate = session_usage::estimate(cx, readable, &options.prices, &options.period)?;
    let basis = if options.prices.0.is_empty() { "list prices" } else { "own prices and list prices" };
    let dollars = match (estimate.dollars(), estimate.unpriced_models.is_empty()) {
        (Some(dollars), true) => Some(format!("${dollars:.2} at {basis} of {}", prices::DATE)),
        (Some(dollars), false) => Some(format!("${dollars:.2}+ at {basis} of {}; a part has no price", prices::DATE)),
        (None, is_complete) => (!is_complete).then(|| "no price".into()),
    };
    let figures =
        [("Duration", seconds(cx, readable)?.map(span)), ("Tokens", tokens.map(grouped)), ("Estimate", dollars)];
    Ok(figures.into_iter().filter_map(|(name, figure)| Some((name, figure?))).collect())
}

/// From the earliest message to the latest.
fn seconds(cx: &Context, readable: &ReadableSession) -> Result<Option<i64>, Cancelled> {
    let (mut first, mut last) = (i64::MAX, i64::MIN);
    readable.read(cx, &Want::dialogue())?.for_each(cx, |fact| {
        if let Fact::Message(message) = fact
            && let Some(at) = message.at
        {
            (first, last) = (first.min(at.millis()), last.max(at.millis()));
        }
    })?;
    Ok((first < last).then(|| last.saturating_sub(first) / 1000))
}

fn span(seconds: i64) -> String {
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{minutes}m {}s", seconds % 60),
        3600..86_400 => format!("{hours}h {}m", minutes % 60),
        _ => format!("{}d {}h", hours / 24, hours % 24),
    }
}

fn grouped(count: i128) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
