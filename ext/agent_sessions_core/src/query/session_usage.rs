//! What one session spent itself.

use std::sync::Arc;

use indexmap::IndexSet;

use super::ledger::Ledger;
use crate::model::{Ownership, Usage};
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
    let (mut total, mut models) = (Usage::default(), IndexSet::<_, foldhash::fast::RandomState>::default());
    for line in ledger.lines().filter(|line| line.ownership == Ownership::Own) {
        total.add(&line.usage());
        models.extend(ledger.model(line).filter(|model| models.last() != Some(model)));
    }
    Ok(SessionUsage { usage: total.recorded(), models: models.into_iter().cloned().collect() })
}
