//! What one session spent itself.

use std::sync::Arc;

use indexmap::IndexSet;

use super::ledger::{Ledger, UsageSum};
use super::usage::prices::{Estimate, Pricer, UserPrices};
use super::{Period, ReadableSession};
use crate::model::{Ownership, Request, Usage, Want};
use crate::read::Reading;
use crate::{Cancelled, Context};

#[derive(Debug, Default)]
pub struct SessionUsage {
    pub usage: Option<Usage>,
    /// In order of first use.
    pub models: Vec<Arc<str>>,
}

/// Sums a reading of requests, without those copied from another session. `bytes` is roughly the size of the log.
pub fn total(cx: &Context, mut requests: Reading, bytes: u64) -> Result<SessionUsage, Cancelled> {
    let mut ledger = Ledger::for_bytes(bytes);
    while let Some(batch) = requests.next_batch(cx)? {
        ledger.add_all(&batch, |_| 0, (0, 0));
    }
    let (mut total, mut models) = (UsageSum::default(), IndexSet::<_, foldhash::fast::RandomState>::default());
    for line in ledger.lines().filter(|line| line.ownership == Ownership::Own) {
        total.add(line);
        models.extend(ledger.model(line).filter(|model| models.last() != Some(model)));
    }
    Ok(SessionUsage { usage: total.total().recorded(), models: models.into_iter().cloned().collect() })
}

/// What the requests that [`total`] sums would cost. `period` is only for its zone.
pub fn estimate(
    cx: &Context,
    readable: &ReadableSession,
    prices: &UserPrices,
    period: &Period,
) -> Result<Estimate, Cancelled> {
    let (mut ledger, mut requests) = (Ledger::default(), readable.read(cx, &Want::requests())?);
    while let Some(batch) = requests.next_batch(cx)? {
        ledger.add_all(&batch, |request: &Request| super::usage::millis_of(request, readable, period), (0, 0));
    }
    let (mut pricer, mut estimate) = (Pricer::new(prices), Estimate::default());
    for line in ledger.lines().filter(|line| line.ownership == Ownership::Own && line.is_spent()) {
        pricer.add(&mut estimate, ledger.model(line), line);
    }
    Ok(estimate)
}
