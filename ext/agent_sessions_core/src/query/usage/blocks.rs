//! Blocks of five hours, each from the hour of the first request after the one before has ended.

use crate::query::ledger::Ledger;

const HOUR_MILLIS: i64 = 60 * 60 * 1000;
pub const BLOCK_MILLIS: i64 = 5 * HOUR_MILLIS;

/// When each of an agent's blocks began, in order.
#[derive(Default)]
pub struct Blocks(Vec<i64>);

impl Blocks {
    pub fn of(ledger: &Ledger) -> Self {
        let mut starts = Vec::<i64>::new();
        for millis in times(ledger) {
            if starts.last().is_none_or(|start| millis.saturating_sub(*start) >= BLOCK_MILLIS) {
                starts.push(millis.saturating_sub(millis.rem_euclid(HOUR_MILLIS)));
            }
        }
        Self(starts)
    }

    pub fn start_at(&self, millis: i64) -> Option<i64> {
        self.0.get(self.0.partition_point(|start| *start <= millis).checked_sub(1)?).copied()
    }
}

/// Whether the blocks from `since` on are known, given every request from `horizon` on. They are once a whole block's
/// time without a request comes before them, since the next request then begins a block whatever came earlier.
pub fn are_settled(ledger: &Ledger, horizon: i64, since: i64) -> bool {
    let mut quiet_from = horizon;
    for millis in times(ledger).into_iter().filter(|millis| *millis >= horizon) {
        if millis.saturating_sub(quiet_from) >= BLOCK_MILLIS {
            return true;
        }
        if millis >= since {
            return false;
        }
        quiet_from = millis;
    }
    true
}

fn times(ledger: &Ledger) -> Vec<i64> {
    let mut times = Vec::from_iter(ledger.lines().filter(|line| line.is_spent()).map(|line| line.millis));
    times.sort_unstable();
    times
}
