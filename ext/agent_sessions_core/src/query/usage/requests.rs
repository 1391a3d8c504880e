//! The requests of a count, one by one.

use std::sync::{Arc, PoisonError};

use super::gathering::{Family, Gathering};
use super::prices::{Estimate, Pricer};
use super::{By, Query};
use crate::model::{Billing, Usage};
use crate::query::ledger::{Ledger, Line};
use crate::query::{Progress, ReadableSession};
use crate::{Cancelled, Context};

/// One request, counted once.
pub struct CountedRequest {
    /// The index of the listed session, and 0 or the number of one of its subagents.
    pub owner: (usize, usize),
    pub millis: i64,
    pub model: Option<Arc<str>>,
    pub branch: Option<String>,
    pub usage: Usage,
    pub billing: Billing,
    pub estimate: Estimate,
}

/// They stay packed in their ledgers until they are asked for.
pub struct Requests {
    ledgers: Vec<Ledger>,
    families: Vec<Option<Family>>,
    /// The index of a ledger and of a line in it, oldest first.
    order: std::vec::IntoIter<(usize, usize)>,
    prices: super::UserPrices,
}

impl Requests {
    /// The query's own keys are not used.
    pub fn gather(query: &Query, cx: &Context, progress: &Progress) -> Result<Self, Cancelled> {
        let query = Query { by: &[By::Session, By::Branch], ..*query };
        let Gathering { ledgers, families, .. } = Gathering::run(&query, cx, progress)?;
        let ledgers =
            Vec::from_iter(ledgers.into_values().map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner)));
        let mut order = Vec::new();
        for (number, ledger) in ledgers.iter().enumerate() {
            let lines = ledger
                .lines()
                .enumerate()
                .filter(|(_, line)| query.reports(line.owner, line.millis) && line.is_spent());
            order.extend(lines.map(|(index, line)| (line.millis, line.owner, number, index)));
        }
        order.sort_unstable();
        let order = Vec::from_iter(order.into_iter().map(|(.., number, index)| (number, index))).into_iter();
        Ok(Self { ledgers, families, order, prices: query.prices.clone() })
    }

    /// The next ones; none at the end.
    pub fn take(&mut self, most: usize) -> Vec<CountedRequest> {
        let mut pricer = Pricer::new(&self.prices);
        let counted = |(number, index): (usize, usize)| {
            let ledger = &self.ledgers[number];
            let line @ Line { owner, millis, billing, .. } = ledger.line(index)?;
            let (usage, model, mut estimate) = (line.usage(), ledger.model(line), Estimate::default());
            pricer.add(&mut estimate, model, line);
            Some(CountedRequest {
                owner: (owner.0 as usize, owner.1 as usize),
                millis: *millis,
                model: model.cloned(),
                branch: self.families[owner.0 as usize].as_ref()?.branch_of(ledger, line),
                usage,
                billing: *billing,
                estimate,
            })
        };
        self.order.by_ref().take(most).filter_map(counted).collect()
    }

    /// The subagent that `owner` stands for, if it is one.
    pub fn subagent(&self, (index, number): (usize, usize)) -> Option<&ReadableSession> {
        self.families.get(index)?.as_ref()?.subagents.get(number.checked_sub(1)?)
    }
}
