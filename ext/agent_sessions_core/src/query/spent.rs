//! What one session spent itself.

use std::sync::Arc;

use indexmap::IndexSet;

use super::ledger::Ledger;
use crate::limits::MAX_WARNINGS;
use crate::model::{Fact, Standing, Usage, Warning};
use crate::read::Reading;
use crate::{Cancelled, Context};

#[derive(Debug, Default)]
pub struct Spent {
    pub usage: Option<Usage>,
    /// In order of first use.
    pub models: Vec<Arc<str>>,
    pub warnings: Vec<Warning>,
    /// Those beyond the limit.
    pub more_warnings: usize,
}

/// Sums a reading of requests, without those copied from another session. `bytes` is roughly the size of the log.
pub fn by_session(cx: &Context, mut requests: Reading, bytes: u64) -> Result<Spent, Cancelled> {
    let (mut ledger, mut spent) = (Ledger::for_bytes(bytes), Spent::default());
    while let Some(batch) = requests.next_batch(cx)? {
        ledger.add_all(&batch, |_| 0, (0, 0));
        for fact in &batch {
            match fact {
                Fact::Warning(warning) if spent.warnings.len() < MAX_WARNINGS => spent.warnings.push(warning.clone()),
                Fact::Warning(_) => spent.more_warnings += 1,
                _ => {}
            }
        }
    }
    let (mut total, mut models) = (Usage::default(), IndexSet::<_, foldhash::fast::RandomState>::default());
    for line in ledger.lines().filter(|line| line.standing == Standing::Own) {
        total.add(&line.usage());
        models.extend(ledger.model(line).filter(|model| models.last() != Some(model)));
    }
    Ok(Spent { usage: total.recorded(), models: models.into_iter().cloned().collect(), ..spent })
}
