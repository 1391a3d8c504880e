//! Token totals across sessions, with each request counted once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use strum::EnumString;

use super::ledger::{Ledger, Owner};
use super::{Period, Progress, ReadableSession, for_each_session};
use crate::model::{Request, Usage, Want};
use crate::runtime::lock;
use crate::{Cancelled, Context};

/// Every zone's days begin on a quarter of an hour, so requests within one share their date.
const QUARTER_HOUR_MILLIS: i64 = 15 * 60 * 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum By {
    Agent,
    Project,
    Model,
    Day,
    Month,
    Session,
}

pub struct Query<'a> {
    /// Oldest first: of two unmarked rows with the same time, the one in the older session is the original.
    pub sessions: &'a [ReadableSession],
    /// Which sessions to report. The others are read only because they may hold the original of a copy.
    pub chosen: &'a [bool],
    pub by: &'a [By],
    pub period: &'a Period,
}

#[derive(Debug, Default)]
pub struct Row {
    /// One value for each key of the query.
    pub group: Vec<Option<String>>,
    pub sessions: usize,
    pub usage: Usage,
}

#[derive(Debug, Default)]
pub struct Report {
    /// Sorted by group.
    pub rows: Vec<Row>,
    /// Sessions with anything in any row.
    pub sessions: usize,
    /// Requests that were met again in another session, and not counted there.
    pub copies: usize,
    /// For each agent: its chosen sessions that record no tokens, and all its chosen sessions.
    pub without_tokens: BTreeMap<Arc<str>, (usize, usize)>,
}

/// What was learnt of a listed session besides its requests.
#[derive(Default)]
struct Family {
    /// The session's own, then its subagents'.
    uids: Vec<String>,
    project: Option<String>,
    has_tokens: bool,
}

impl Query<'_> {
    pub fn run(&self, cx: &Context, progress: &Progress) -> Result<Report, Cancelled> {
        progress.start(self.sessions.len());
        let repeats = ReadableSession::repeats(self.sessions);
        // Keys mean something only within one agent.
        let mut bytes = BTreeMap::<&str, u64>::new();
        for readable in self.sessions {
            let sum = bytes.entry(&readable.agent).or_default();
            *sum = sum.saturating_add(readable.session.bytes.unwrap_or(0));
        }
        let ledgers: BTreeMap<_, _> =
            bytes.into_iter().map(|(agent, bytes)| (agent, Mutex::new(Ledger::for_bytes(bytes)))).collect();
        let families = for_each_session(cx, self.sessions, |cx, index, readable| {
            let read = || self.read_family(cx, index, readable, &ledgers[&*readable.agent]);
            let family = match (repeats[index], self.chosen[index]) {
                (true, _) => Family::default(),
                (false, true) => read()?,
                (false, false) => cx.ignoring_damage(read)?,
            };
            progress.advance(1);
            Ok(family)
        })?;
        let mut report = self.group(ledgers, &families);
        for (index, family) in
            families.into_iter().enumerate().filter(|(index, _)| self.chosen[*index] && !repeats[*index])
        {
            let (silent, all) = report.without_tokens.entry(self.sessions[index].agent.clone()).or_default();
            (*silent, *all) = (*silent + usize::from(!family.has_tokens), *all + 1);
        }
        Ok(report)
    }

    fn read_family(
        &self,
        cx: &Context,
        index: usize,
        readable: &ReadableSession,
        ledger: &Mutex<Ledger>,
    ) -> Result<Family, Cancelled> {
        let project = if self.by.contains(&By::Project) && self.chosen[index] { readable.project(cx)? } else { None };
        let mut family = Family { project, ..Family::default() };
        for (number, member) in std::iter::once(readable).chain(&readable.unlisted_descendants(cx)?).enumerate() {
            family.uids.extend(self.by.contains(&By::Session).then(|| member.uid()));
            let millis =
                |request: &Request| request.at.or(member.session.updated_at).map_or(0, |at| self.period.millis(at));
            let add_requests = || {
                let mut reading = member.read(cx, &Want::requests())?;
                while let Some(batch) = reading.next_batch(cx)? {
                    family.has_tokens |= lock(ledger).add_all(&batch, millis, (index as u32, number as u32));
                }
                Ok(())
            };
            cx.about(|| member.uid(), add_requests)?;
        }
        Ok(family)
    }

    fn group(&self, ledgers: BTreeMap<&str, Mutex<Ledger>>, families: &[Family]) -> Report {
        let by_date = self.by.iter().any(|key| matches!(key, By::Day | By::Month));
        let mut groups: BTreeMap<Vec<Option<String>>, (HashSet<Owner>, Usage)> = BTreeMap::new();
        let (mut sessions, mut copies) = (HashSet::default(), 0);
        for (agent, ledger) in ledgers {
            let mut ledger = ledger.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
            ledger.sort_by_owner();
            copies += ledger.copies().filter(|owner| self.chosen[owner.0 as usize]).count();
            // Naming a group takes strings, so requests are first summed in cells that cannot span two.
            let mut cells: HashMap<(Owner, Option<&Arc<str>>, i64), Usage> = HashMap::default();
            let mut last: Option<(_, &mut Usage)> = None;
            for line in
                ledger.lines().filter(|line| self.chosen[line.owner.0 as usize] && self.period.contains(line.millis))
            {
                let usage = line.usage();
                if usage.weight() != 0 || usage.cost.is_some_and(|cost| cost.amount() != 0.0) {
                    let quarter = if by_date { line.millis.div_euclid(QUARTER_HOUR_MILLIS) } else { 0 };
                    let cell = (line.owner, ledger.model(line), quarter);
                    let sum = match last {
                        Some((known, sum)) if known == cell => sum,
                        _ => cells.entry(cell).or_default(),
                    };
                    sum.add(&usage);
                    last = Some((cell, sum));
                }
            }
            let mut cells: Vec<_> = cells.into_iter().collect();
            cells.sort_unstable_by_key(|(cell, _)| *cell);
            for ((owner, model, quarter), usage) in cells {
                let family = &families[owner.0 as usize];
                let value = |key: &By| match key {
                    By::Agent => Some(agent.to_owned()),
                    By::Project => family.project.clone(),
                    By::Model => model.map(ToString::to_string),
                    By::Day => self.date(quarter, "%Y-%m-%d"),
                    By::Month => self.date(quarter, "%Y-%m"),
                    By::Session => family.uids.get(owner.1 as usize).cloned(),
                };
                let (owners, total) = groups.entry(self.by.iter().map(value).collect()).or_default();
                owners.insert(owner);
                total.add(&usage);
                sessions.insert(owner);
            }
        }
        let rows =
            groups.into_iter().map(|(group, (owners, usage))| Row { group, sessions: owners.len(), usage }).collect();
        Report { rows, sessions: sessions.len(), copies, ..Report::default() }
    }

    fn date(&self, quarter: i64, format: &str) -> Option<String> {
        Some(self.period.zone.clock_at(quarter.checked_mul(QUARTER_HOUR_MILLIS / 1000)?)?.strftime(format).to_string())
    }
}
