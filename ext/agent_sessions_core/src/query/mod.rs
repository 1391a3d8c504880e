//! Questions about one session or many, written once on top of what every agent supplies.
//!
//! A query gives its answer, and reports to the context what it could not read.

mod copies;
pub mod details;
mod ledger;
pub mod limits;
mod period;
mod progress;
pub mod prompts;
mod readable;
pub mod search;
pub mod secrets;
pub mod session_usage;
mod sweep;
pub mod tools;
pub mod usage;

pub use copies::{Identified, Identity, WithoutCopies};
pub use period::Period;
pub use progress::Progress;
pub use readable::{ReadableSession, Recording};
pub use sweep::{Examine, Finds, Member, Sweep};

use crate::{Cancelled, Context};

/// A session this large gets all the threads to itself. Smaller ones get one each.
const LARGE_BYTES: u64 = 16 * 1024 * 1024;

/// Runs `work` on each session, with its index, on all cores. The results are in order.
fn for_each_session<R: Send>(
    cx: &Context,
    sessions: &[ReadableSession],
    work: impl Fn(&Context, usize, &ReadableSession) -> Result<R, Cancelled> + Sync,
) -> Result<Vec<R>, Cancelled> {
    let is_large = |index: &usize| sessions[*index].session.bytes.is_some_and(|bytes| bytes >= LARGE_BYTES);
    let (large, small): (Vec<_>, Vec<_>) = (0..sessions.len()).partition(is_large);
    let run = |cx: &Context, index: &usize| {
        let session = &sessions[*index];
        Ok((*index, cx.about(|| session.uid(), || work(cx, *index, session))?))
    };
    let mut results = cx.map_largest_first(&small, |index| sessions[*index].session.bytes.unwrap_or(0), run)?;
    for index in &large {
        results.push(run(cx, index)?);
    }
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
