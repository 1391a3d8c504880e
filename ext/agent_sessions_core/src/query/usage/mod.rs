//! Token totals and their cost across sessions, with each request counted once.

mod blocks;
mod gathering;
mod grouping;
pub mod prices;
mod requests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use blocks::BLOCK_MILLIS;
pub(super) use gathering::may_be_active;
pub use requests::{CountedRequest, Requests};
use strum::EnumString;

use self::gathering::Gathering;
use self::prices::{Estimate, UserPrices};
use super::{Period, Progress, ReadableSession};
use crate::model::{Request, Usage};
use crate::{Cancelled, Context};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum By {
    Agent,
    Project,
    Branch,
    Model,
    Day,
    Week,
    Month,
    Block,
    Session,
}

pub struct Query<'a> {
    /// Oldest first: of two unmarked rows with the same time, the one in the older session is the original.
    pub sessions: &'a [ReadableSession],
    /// Which sessions to report. The others may hold the original of a copy, or the request that began a block.
    pub chosen: &'a [bool],
    pub by: &'a [By],
    pub period: &'a Period,
    pub prices: &'a UserPrices,
}

#[derive(Default)]
pub struct Row {
    /// One value for each key of the query.
    pub group: Vec<Option<String>>,
    pub sessions: usize,
    pub usage: Usage,
    pub estimate: Estimate,
    /// By block: when the block began, and the time of the row's first request, in milliseconds.
    pub block: Option<[i64; 2]>,
    /// By session: the index of the listed session, and the subagent under it if the row is one's.
    pub session: Option<(usize, Option<ReadableSession>)>,
}

#[derive(Default)]
pub struct Report {
    /// Sorted by group.
    pub rows: Vec<Row>,
    /// Sessions with anything in any row.
    pub sessions: usize,
    /// Requests that were met again in the period in another session, and not counted there.
    pub copies: usize,
    /// For each agent, of its chosen sessions that changed since the period began: those without tokens, and all.
    pub without_tokens: BTreeMap<Arc<str>, (usize, usize)>,
}

impl Query<'_> {
    pub fn run(&self, cx: &Context, progress: &Progress) -> Result<Report, Cancelled> {
        let gathered = Gathering::run(self, cx, progress)?;
        let without_tokens = gathered.without_tokens();
        Ok(Report { without_tokens, ..grouping::report(self, cx, gathered)? })
    }
}

/// A request with no time of its own has that of its session's last change.
pub(super) fn millis_of(request: &Request, readable: &ReadableSession, period: &Period) -> i64 {
    request.at.or(readable.session.updated_at).map_or(0, |at| period.millis(at))
}
