//! The search of one session.
//!
//! Skimming passes over the lines that cannot match, and so cannot count messages. Where indexes or neighbours are
//! wanted, a second reading does that, and gives the matches. It goes only as far as the skimming has found any,
//! so most logs never get one.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::{Criteria, Match, Quote};
use crate::model::{Fact, Message};
use crate::query::ReadableSession;
use crate::read::Reading;
use crate::{Cancelled, Context};

pub struct SessionSearch {
    /// The first of two readings.
    skimming: Option<Scan>,
    /// The reading that gives the matches.
    giving: Option<Scan>,
    has_indexes: bool,
    /// The matches that wait for the messages after them, or to be ranked.
    held: Vec<Match>,
    /// The latest messages that could come before a match.
    recent: VecDeque<Quote>,
    is_over: bool,
}

/// A reading, and what it has found so far.
struct Scan {
    reading: Reading,
    messages: usize,
    matches: usize,
    seen_terms: Vec<bool>,
}

impl SessionSearch {
    pub fn open(cx: &Context, criteria: &Criteria, session: &ReadableSession) -> Result<Self, Cancelled> {
        let first = Some(Scan::new(session.read(cx, &criteria.likely_messages())?, criteria));
        let skips_lines = criteria.prefilter.is_some() && session.built_in_agent().is_some();
        let reads_twice = skips_lines && (criteria.indexed || criteria.neighbours > 0);
        let (skimming, giving) = if reads_twice { (first, None) } else { (None, first) };
        let has_indexes = reads_twice || !skips_lines;
        Ok(Self { skimming, giving, has_indexes, held: Vec::new(), recent: VecDeque::new(), is_over: false })
    }

    /// The next matches, possibly none; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn next(
        &mut self,
        cx: &Context,
        criteria: &Criteria,
        session: &ReadableSession,
    ) -> Result<Option<Vec<Match>>, Cancelled> {
        if self.is_over {
            return Ok(None);
        }
        if self.is_giving_behind(criteria) {
            // The skimming tells of any damage.
            let is_second = self.skimming.is_some();
            let mut give = || self.give(cx, criteria, session);
            if is_second { cx.ignoring_damage(give) } else { give() }?;
        } else if let Some(skimming) = self.skimming.as_mut().filter(|scan| !scan.reading.is_finished()) {
            skimming.batch(cx, criteria, session, |_, _, _| {})?;
        } else {
            self.is_over = true;
        }
        Ok(Some(self.ready(criteria)))
    }

    fn is_giving_behind(&self, criteria: &Criteria) -> bool {
        let given = self.giving.as_ref().map_or(0, |scan| scan.matches);
        let lacks_neighbours = self.held.last().is_some_and(|last| last.after.len() < criteria.neighbours);
        let has_more_to_find = |skimming: &Scan| skimming.has_every_term() && skimming.matches > given;
        self.giving.as_ref().is_none_or(|scan| !scan.reading.is_finished())
            && (lacks_neighbours || self.skimming.as_ref().is_none_or(has_more_to_find))
    }

    fn give(&mut self, cx: &Context, criteria: &Criteria, session: &ReadableSession) -> Result<(), Cancelled> {
        let giving = match &mut self.giving {
            Some(giving) => giving,
            none => none.insert(Scan::new(session.read(cx, &criteria.for_indexes())?, criteria)),
        };
        let (held, recent, most) = (&mut self.held, &mut self.recent, criteria.neighbours);
        let has_indexes = self.has_indexes;
        giving.batch(cx, criteria, session, |message, index, found| {
            let neighbour = (most > 0).then(|| criteria.as_neighbour(message, index)).flatten();
            for earlier in held.iter_mut().rev().take_while(|earlier| earlier.after.len() < most) {
                earlier.after.extend(neighbour.clone());
            }
            held.extend(found.map(|found| Match {
                before: recent.clone().into(),
                ordinal: found.ordinal.filter(|_| !has_indexes),
                ..found
            }));
            recent.extend(neighbour);
            recent.drain(..recent.len().saturating_sub(most));
        })
    }

    fn ready(&mut self, criteria: &Criteria) -> Vec<Match> {
        let has_every_term = self.giving.as_ref().is_some_and(Scan::has_every_term);
        if criteria.only_sessions {
            self.held.truncate(1);
            self.is_over |= has_every_term;
        }
        let complete = match criteria.terms.len() {
            _ if !has_every_term => 0,
            _ if self.is_over => self.held.len(),
            1 => self.held.iter().take_while(|found| found.after.len() == criteria.neighbours).count(),
            _ => 0,
        };
        let mut ready = Vec::from_iter(self.held.drain(..complete));
        if criteria.terms.len() > 1 {
            ready.sort_by_key(|found| Reverse((found.terms, found.quote.place.is_dialogue())));
        }
        ready
    }
}

impl Scan {
    fn new(reading: Reading, criteria: &Criteria) -> Self {
        Self { reading, messages: 0, matches: 0, seen_terms: vec![false; criteria.terms.len()] }
    }

    fn has_every_term(&self) -> bool {
        self.seen_terms.iter().all(|seen| *seen)
    }

    /// Visits each message of the next batch, with its index and its match.
    fn batch(
        &mut self,
        cx: &Context,
        criteria: &Criteria,
        session: &ReadableSession,
        mut visit: impl FnMut(&Message, usize, Option<Match>),
    ) -> Result<(), Cancelled> {
        for fact in self.reading.next_batch(cx)?.into_iter().flatten() {
            if let Fact::Message(message) = fact {
                let found = criteria.examine(&message, self.messages, session.session.updated_at, &mut self.seen_terms);
                let found = found.map(|found| Match { ordinal: Some(self.matches), ..found });
                self.matches += usize::from(found.is_some());
                visit(&message, self.messages, found);
                self.messages += 1;
            }
        }
        Ok(())
    }
}
