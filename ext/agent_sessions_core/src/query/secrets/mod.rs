//! Finding the secrets in everything that the stores hold.
//!
//! The stored bytes are scanned as they are, with no regard to any agent's format. Messages are
//! read only for the sessions where something turned up, to tell who put it there.

mod dating;
mod reader;
mod report;
mod sightings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::reader::Reader;
use self::report::Findings;
pub use self::report::{Location, Secret};
use self::sightings::{SessionIds, Sightings};
use super::{Period, Progress, ReadableSession, for_each_session};
use crate::agents::{Agent, Author, Content, Declaration};
use crate::model::{Fact, Origin, Want};
use crate::redact::detect::{self, Decoded, Dialogue, Finding};
use crate::store::Store;
use crate::{Cancelled, Context};

const SESSIONS_PER_THREAD: usize = 32;

/// A store whose prompt history and other shared contents are scanned too.
pub struct SharedStore {
    /// The name that the agent is registered under.
    pub name: Arc<str>,
    pub agent: &'static dyn Agent,
    pub store: Store,
}

/// How the sessions were chosen, which decides what counts in a file that sessions share.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// All but the records that name another session.
    Period,
    /// Only the records that name a chosen session, and the secrets that a chosen session has too.
    Sessions,
}

pub struct Query<'a> {
    pub sessions: &'a [ReadableSession],
    pub stores: &'a [SharedStore],
    pub scope: Scope,
    pub period: &'a Period,
}

/// The secrets in a session's messages, each with its kind, its count and who put it there.
type Spoken = HashMap<Vec<u8>, (&'static str, u64, Author)>;

impl Query<'_> {
    pub fn run(&self, cx: &Context, progress: &Progress) -> Result<Vec<Secret>, Cancelled> {
        progress.start(self.sessions.len());
        let mut taken = HashSet::default();
        let mut contents = cx.map(self.sessions, SESSIONS_PER_THREAD, |cx, readable| {
            cx.about(|| readable.uid(), || readable.contents(cx))
        })?;
        for (own, is_repeat) in contents.iter_mut().zip(ReadableSession::repeats(self.sessions)) {
            own.retain(|content| !is_repeat && taken.insert(content.clone()));
        }
        let scanned = for_each_session(cx, self.sessions, |cx, index, readable| {
            let result = scan_session(cx, readable, &contents[index], self.period);
            progress.advance(1);
            result
        })?;

        let mut findings = Findings::default();
        for (readable, (sightings, spoken)) in self.sessions.iter().zip(scanned) {
            findings.add_session(readable, sightings, spoken);
        }
        for shared in self.stores {
            let scan = || {
                let mut contents = shared.agent.shared_contents(cx, &shared.store);
                contents.retain(|content| taken.insert(content.clone()));
                self.scan_shared(cx, shared, &contents, &mut findings)
            };
            cx.about(|| shared.name.to_string(), scan)?;
        }
        Ok(findings.report(cx))
    }

    fn scan_shared(
        &self,
        cx: &Context,
        shared: &SharedStore,
        contents: &[Content],
        findings: &mut Findings,
    ) -> Result<(), Cancelled> {
        let own = self.sessions.iter().filter(|readable| readable.agent == shared.name);
        let chosen: SessionIds = own.map(|readable| readable.session.id.clone()).collect();
        let mut sessions = chosen.clone();
        if self.scope == Scope::Period && !contents.is_empty() {
            sessions.extend(shared.agent.list(cx, &shared.store)?.sessions.into_iter().map(|session| session.id));
        }
        for mut sightings in cx.map(contents, 1, |cx, content| {
            Reader::new(shared.agent.declaration(), &sessions, self.period).read(cx, content)
        })? {
            sightings.seen.retain(|(secret, session), _| match session {
                Some(id) => chosen.contains(id),
                None => self.scope != Scope::Sessions || findings.has(secret),
            });
            findings.add_shared(&shared.name, sightings);
        }
        Ok(())
    }
}

fn scan_session(
    cx: &Context,
    readable: &ReadableSession,
    contents: &[Content],
    period: &Period,
) -> Result<(Vec<Sightings>, Spoken), Cancelled> {
    let (nobody, agent) = (SessionIds::default(), readable.built_in_agent());
    let mut reader = Reader::new(agent.map_or(&Declaration::USUAL, |agent| agent.declaration()), &nobody, period);
    let mut sightings = contents.iter().map(|content| reader.read(cx, content)).collect::<Result<Vec<_>, _>>()?;
    let is_suspect = sightings.iter().any(|sightings| sightings.asks_for_secret || !sightings.seen.is_empty());
    sightings.retain(|sightings| !sightings.seen.is_empty());

    let mut spoken = Spoken::default();
    let mut listen_to_all = || {
        let family = std::iter::once(readable.clone()).chain(readable.unlisted_descendants(cx)?);
        family.into_iter().try_for_each(|member| listen(cx, &member, period, &mut spoken))
    };
    if agent.is_none() {
        // A third party's reader may decode what its files do not show.
        listen_to_all()?;
    } else if is_suspect || agent.is_some_and(|agent| agent.declaration().splits_text) {
        // Damage hides nothing from a scan of the bytes.
        cx.ignoring_damage(listen_to_all)?;
    }
    dating::drop_undated_of_other_times(cx, readable, period, &spoken, &mut sightings)?;
    Ok((sightings, spoken))
}

fn listen(cx: &Context, readable: &ReadableSession, period: &Period, spoken: &mut Spoken) -> Result<(), Cancelled> {
    let (mut decoded, mut dialogue) = (Decoded::default(), Dialogue::default());
    let mut note = |findings: Vec<Finding>, decoded: &Decoded, author: Author, times: u64| {
        for finding in findings {
            let (_, count, first) = spoken.entry(finding.secret(decoded)).or_insert((finding.kind, 0, author));
            (*count, *first) = (*count + times, author.min(*first));
        }
    };
    readable.for_each(cx, &Want::messages(), |fact| {
        let Fact::Message(message) = fact else { return };
        if !period.covers(message.at.or(readable.session.updated_at)) {
            return;
        }
        for part in &message.parts {
            note(dialogue.scan(part, &mut decoded), &decoded, Author::of_part(message.role, part), 1);
            if let Origin::Wrapped(typed) = &part.origin {
                decoded.read(typed.as_bytes());
                note(detect::scan(&decoded).findings, &decoded, Author::Typed, 0);
            }
        }
    })
}
