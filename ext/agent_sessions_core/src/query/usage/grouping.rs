//! Pricing each request of the ledgers, and summing them into rows.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use foldhash::{HashMap, HashSet};

use super::blocks::Blocks;
use super::gathering::{Family, Gathering};
use super::prices::{Estimate, Pricer};
use super::{By, Query, Report, Row};
use crate::query::ReadableSession;
use crate::query::ledger::{Ledger, Line, Owner, UsageSum};
use crate::{Cancelled, Context};

/// Every zone's days begin on a quarter of an hour, so requests within one share their date and their block.
const QUARTER_HOUR_MILLIS: i64 = 15 * 60 * 1000;

/// Requests that cannot be in two groups. They are summed first, because naming a group takes strings.
struct Cell<'a> {
    /// The earliest of them.
    first: &'a Line,
    usage: UsageSum,
    estimate: Estimate,
}

pub fn report(query: &Query, cx: &Context, gathered: Gathering) -> Result<Report, Cancelled> {
    let mut groups: BTreeMap<Vec<Option<String>>, (HashSet<Owner>, Row)> = BTreeMap::new();
    let (mut sessions, mut copies, mut pricer) = (HashSet::default(), 0, Pricer::new(query.prices));
    for ledger in gathered.ledgers.into_values() {
        let mut ledger = ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
        ledger.sort_by_owner();
        copies += ledger.copies().filter(|(owner, millis)| query.reports(*owner, *millis)).count();
        let blocks = if query.by.contains(&By::Block) { Blocks::of(&ledger) } else { Blocks::default() };
        for cell in cells(query, cx, &ledger, &mut pricer)? {
            let Line { owner, millis, .. } = *cell.first;
            let Some(family) = &gathered.families[owner.0 as usize] else { continue };
            let block = blocks.start_at(millis);
            let group = query.by.iter().map(|key| query.value(*key, &ledger, cell.first, family, block)).collect();
            let (owners, row) = groups.entry(group).or_default();
            owners.insert(owner);
            sessions.insert(owner);
            row.usage.add(&cell.usage.total());
            row.estimate.add(&cell.estimate);
            row.block = row.block.into_iter().chain(block.map(|start| [start, millis])).min();
            if row.session.is_none() && query.by.contains(&By::Session) {
                row.session = Some((owner.0 as usize, family.subagent(owner).cloned()));
            }
        }
    }
    let rows = groups.into_iter().map(|(group, (owners, row))| Row { group, sessions: owners.len(), ..row }).collect();
    Ok(Report { rows, sessions: sessions.len(), copies, ..Report::default() })
}

/// In an order that does not depend on which thread read what, so that sums of the agents' costs do not either.
fn cells<'a>(query: &Query, cx: &Context, ledger: &'a Ledger, pricer: &mut Pricer) -> Result<Vec<Cell<'a>>, Cancelled> {
    let by_time = query.by.iter().any(|key| matches!(key, By::Day | By::Week | By::Month | By::Block));
    let quarter = |line: &Line| if by_time { line.millis.div_euclid(QUARTER_HOUR_MILLIS) } else { 0 };
    let mut cells: HashMap<(Owner, u32, i64), Cell> = HashMap::default();
    let mut last: Option<(_, &mut Cell)> = None;
    for line in ledger.lines().filter(|line| query.reports(line.owner, line.millis) && line.is_spent()) {
        let key = (line.owner, line.labels, quarter(line));
        let cell = match last {
            Some((known, cell)) if known == key => cell,
            _ => {
                cx.check()?;
                cells.entry(key).or_insert_with(|| Cell {
                    first: line,
                    usage: <_>::default(),
                    estimate: <_>::default(),
                })
            }
        };
        cell.usage.add(line);
        pricer.add(&mut cell.estimate, ledger.model(line), line);
        if line.millis < cell.first.millis {
            cell.first = line;
        }
        last = Some((key, cell));
    }
    let mut cells = Vec::from_iter(cells.into_values());
    cells.sort_unstable_by_key(|Cell { first, .. }| {
        (first.owner, ledger.model(first), ledger.branch(first), first.millis)
    });
    Ok(cells)
}

impl Family {
    fn subagent(&self, owner: Owner) -> Option<&ReadableSession> {
        self.subagents.get((owner.1 as usize).checked_sub(1)?)
    }

    /// A subagent that names no branch is on its parent's.
    pub(super) fn branch_of(&self, ledger: &Ledger, line: &Line) -> Option<String> {
        let first = || [line.owner.1 as usize, 0].into_iter().find_map(|number| self.branches.get(number)?.as_deref());
        ledger.branch(line).map(|name| &**name).or_else(first).filter(|name| !name.is_empty()).map(String::from)
    }
}

impl Query<'_> {
    pub(super) fn reports(&self, owner: Owner, millis: i64) -> bool {
        self.chosen[owner.0 as usize] && self.period.contains(millis)
    }

    fn value(&self, key: By, ledger: &Ledger, line: &Line, family: &Family, block: Option<i64>) -> Option<String> {
        let listed = &self.sessions[line.owner.0 as usize];
        match key {
            By::Agent => Some(listed.agent.to_string()),
            By::Project => family.project.clone(),
            By::Branch => family.branch_of(ledger, line),
            By::Model => ledger.model(line).map(ToString::to_string),
            By::Day => self.clock(line.millis, "%Y-%m-%d"),
            By::Week => self.clock(line.millis, "%G-W%V"),
            By::Month => self.clock(line.millis, "%Y-%m"),
            By::Block => self.clock(block?, "%Y-%m-%d %H:%M"),
            By::Session => Some(family.subagent(line.owner).unwrap_or(listed).uid()),
        }
    }

    fn clock(&self, millis: i64, format: &str) -> Option<String> {
        Some(self.period.zone.clock_at(millis.div_euclid(1000))?.strftime(format).to_string())
    }
}
