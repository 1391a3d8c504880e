//! Reading into ledgers the sessions that can bear on a period, and no others.
//!
//! A log holds no request later than its last change, so an older one matters only if it has the original of a copy
//! that is dated in the period, or a request that decides when a block began.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::{By, Query, blocks, millis_of};
use crate::model::{Format, Request, Want};
use crate::query::ledger::Ledger;
use crate::query::{Period, Progress, ReadableSession, for_each_session};
use crate::runtime::lock;
use crate::{Cancelled, Context};

/// A file's time comes from a coarser clock than a record's, or from another machine's.
const CLOCK_SLACK_MILLIS: i64 = 5 * 60 * 1000;
const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;
const SESSIONS_PER_THREAD: usize = 64;

/// What was learnt of a listed session besides its requests.
#[derive(Default)]
pub struct Family {
    /// By session only.
    pub subagents: Vec<ReadableSession>,
    /// By branch only: the branch that the session began on, then each subagent's.
    pub branches: Vec<Option<String>>,
    pub project: Option<String>,
    has_tokens: bool,
}

pub struct Gathering<'a> {
    query: &'a Query<'a>,
    progress: &'a Progress,
    /// Keys mean something only within one agent.
    pub ledgers: BTreeMap<&'a str, Mutex<Ledger>>,
    /// For each session; `None` if it has not been read.
    pub families: Vec<Option<Family>>,
    repeats: Vec<bool>,
    /// Which sessions changed since the period began.
    is_recent: Vec<bool>,
}

impl<'a> Gathering<'a> {
    pub fn run(query: &'a Query<'a>, cx: &Context, progress: &'a Progress) -> Result<Self, Cancelled> {
        let sessions = query.sessions;
        let is_recent = match query.period.since {
            Some(since) => {
                cx.map(sessions, SESSIONS_PER_THREAD, |cx, one| may_be_active(cx, one, since, query.period))?
            }
            None => vec![true; sessions.len()],
        };
        let mut bytes = BTreeMap::<&str, u64>::new();
        for (readable, is_recent) in sessions.iter().zip(&is_recent) {
            let sum = bytes.entry(&readable.agent).or_default();
            *sum = sum.saturating_add(readable.session.bytes.filter(|_| *is_recent).unwrap_or(0));
        }
        let mut gathering = Self {
            query,
            progress,
            ledgers: bytes.into_iter().map(|(agent, bytes)| (agent, Mutex::new(Ledger::for_bytes(bytes)))).collect(),
            families: sessions.iter().map(|_| None).collect(),
            repeats: ReadableSession::repeats(sessions),
            is_recent: is_recent.clone(),
        };
        gathering.read(cx, (0..sessions.len()).filter(|index| is_recent[*index]))?;
        if let Some(since) = query.period.since {
            for agent in Vec::from_iter(gathering.ledgers.keys().copied()) {
                gathering.read_older(cx, agent, since)?;
            }
        }
        Ok(gathering)
    }

    pub fn without_tokens(&self) -> BTreeMap<Arc<str>, (usize, usize)> {
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for (index, readable) in self.query.sessions.iter().enumerate().filter(|(index, _)| self.query.chosen[*index]) {
            let (silent, all) = counts.entry(readable.agent.clone()).or_default();
            if let Some(family) =
                self.families[index].as_ref().filter(|_| self.is_recent[index] && !self.repeats[index])
            {
                (*silent, *all) = (*silent + usize::from(!family.has_tokens), *all + 1);
            }
        }
        counts
    }

    fn read_older(&mut self, cx: &Context, agent: &str, since: i64) -> Result<(), Cancelled> {
        let (query, mut horizon, mut step) = (self.query, since, DAY_MILLIS);
        loop {
            self.read_originals(cx, agent, horizon)?;
            let unread = self.unread(agent);
            if !query.by.contains(&By::Block)
                || unread.is_empty()
                || blocks::are_settled(&lock(&self.ledgers[agent]), horizon, since)
            {
                return Ok(());
            }
            (horizon, step) = (horizon.saturating_sub(step), step.saturating_mul(4));
            let is_active =
                |cx: &Context, index: &usize| may_be_active(cx, &query.sessions[*index], horizon, query.period);
            let active = cx.map(&unread, SESSIONS_PER_THREAD, is_active)?;
            self.read(cx, unread.into_iter().zip(active).filter_map(|(index, active)| active.then_some(index)))?;
        }
    }

    /// Reads back along each fork's ancestors until no request from `horizon` on is in doubt. Where the ancestors do
    /// not settle it, any of the agent's sessions may.
    fn read_originals(&mut self, cx: &Context, agent: &str, horizon: i64) -> Result<(), Cancelled> {
        let sessions = self.query.sessions;
        let mut ancestry = Ancestry { sessions, agent, by_id: None, sources: HashMap::default() };
        while !self.unread(agent).is_empty() {
            let mut owners = BTreeMap::<usize, bool>::new();
            for line in lock(&self.ledgers[agent]).lines().filter(|line| line.millis >= horizon) {
                *owners.entry(line.owner.0 as usize).or_default() |= line.may_be_earlier;
            }
            let mut wanted = BTreeSet::new();
            for (owner, is_in_doubt) in owners {
                let ancestor = match ancestry.source_of(cx, owner)? {
                    // Without the source, its forks cannot always tell their copies from their own.
                    Source::Gone => None,
                    _ if is_in_doubt => ancestry.nearest(cx, owner, |index| self.families[index].is_none())?,
                    _ => continue,
                };
                let Some(ancestor) = ancestor else { return self.read(cx, self.unread(agent)) };
                wanted.insert(ancestor);
            }
            if wanted.is_empty() {
                break;
            }
            self.read(cx, wanted)?;
        }
        Ok(())
    }

    fn unread(&self, agent: &str) -> Vec<usize> {
        let is_unread = |index: &usize| self.families[*index].is_none() && &*self.query.sessions[*index].agent == agent;
        (0..self.families.len()).filter(is_unread).collect()
    }

    fn read(&mut self, cx: &Context, indexes: impl IntoIterator<Item = usize>) -> Result<(), Cancelled> {
        let mut wanted = vec![false; self.families.len()];
        indexes.into_iter().for_each(|index| wanted[index] = true);
        let read_before = self.families.iter().flatten().count();
        self.progress.start(read_before + wanted.iter().filter(|wanted| **wanted).count());
        self.progress.advance(read_before);
        let read = for_each_session(cx, self.query.sessions, |cx, index, readable| {
            let read = || self.read_family(cx, index, readable);
            let family = match (self.repeats[index], self.query.chosen[index] && self.is_recent[index]) {
                _ if !wanted[index] => return Ok(None),
                (true, _) => Family::default(),
                (false, true) => read()?,
                (false, false) => cx.ignoring_damage(read)?,
            };
            self.progress.advance(1);
            Ok(Some(family))
        })?;
        self.families.iter_mut().zip(read).filter(|(_, new)| new.is_some()).for_each(|(known, new)| *known = new);
        Ok(())
    }

    fn read_family(&self, cx: &Context, index: usize, readable: &ReadableSession) -> Result<Family, Cancelled> {
        let is_by = |key| self.query.chosen[index] && self.query.by.contains(&key);
        let want = Want { branches: is_by(By::Branch), ..Want::requests() };
        let mut family =
            Family { project: if is_by(By::Project) { readable.project(cx)? } else { None }, ..Family::default() };
        let (ledger, subagents) = (&self.ledgers[&*readable.agent], readable.unlisted_descendants(cx)?);
        for (number, member) in std::iter::once(readable).chain(&subagents).enumerate() {
            let millis = |request: &Request| millis_of(request, member, self.query.period);
            let add_requests = || {
                if want.branches {
                    family.branches.push(member.branch(cx)?);
                }
                let mut reading = member.read(cx, &want)?;
                while let Some(batch) = reading.next_batch(cx)? {
                    family.has_tokens |= lock(ledger).add_all(&batch, millis, (index as u32, number as u32));
                }
                Ok(())
            };
            cx.about(|| member.uid(), add_requests)?;
        }
        Ok(Family { subagents: if is_by(By::Session) { subagents } else { Vec::new() }, ..family })
    }
}

/// Whether a session or one of its subagents may have a record from `since` on. `period` is only for its zone.
pub fn may_be_active(cx: &Context, readable: &ReadableSession, since: i64, period: &Period) -> Result<bool, Cancelled> {
    let period = Period { since: Some(since.saturating_sub(CLOCK_SLACK_MILLIS)), ..period.clone() };
    let session = &readable.session;
    match readable.built_in_agent().filter(|_| session.updated_at.is_some_and(|at| !period.reaches(at))) {
        // What a Ruby reader gave has been read already.
        None => Ok(true),
        Some(agent) if session.format == Format::Sqlite => Ok(period.reaches(agent.last_row_time(cx, session)?)),
        Some(_) => readable.has_live_subagent(cx, &period),
    }
}

#[derive(Clone, Copy)]
enum Source {
    Unnamed,
    Gone,
    Listed(usize),
}

/// Which of an agent's sessions each was forked from, looked up as it is asked for.
struct Ancestry<'a> {
    sessions: &'a [ReadableSession],
    agent: &'a str,
    by_id: Option<HashMap<&'a [u8], usize>>,
    sources: HashMap<usize, Source>,
}

impl Ancestry<'_> {
    fn source_of(&mut self, cx: &Context, index: usize) -> Result<Source, Cancelled> {
        if let Some(known) = self.sources.get(&index) {
            return Ok(*known);
        }
        let readable = &self.sessions[index];
        // The reading of the session has reported whatever is wrong with it.
        let look_up = || readable.built_in_agent().map_or(Ok(None), |agent| agent.copied_from(cx, &readable.session));
        let source = cx.capture(look_up).0?.map_or(Source::Unnamed, |id| {
            let own = self.sessions.iter().enumerate().filter(|(_, other)| &*other.agent == self.agent);
            let by_id = self.by_id.get_or_insert_with(|| own.map(|(index, one)| (&*one.session.id, index)).collect());
            by_id.get(id.as_bytes()).map_or(Source::Gone, |index| Source::Listed(*index))
        });
        self.sources.insert(index, source);
        Ok(source)
    }

    fn nearest(
        &mut self,
        cx: &Context,
        mut index: usize,
        fits: impl Fn(usize) -> bool,
    ) -> Result<Option<usize>, Cancelled> {
        // A damaged store may have a loop.
        let mut seen = BTreeSet::new();
        while seen.insert(index)
            && let Source::Listed(source) = self.source_of(cx, index)?
        {
            if fits(source) {
                return Ok(Some(source));
            }
            index = source;
        }
        Ok(None)
    }
}
