//! Finding the secrets in everything that the stores hold.
//!
//! The stored bytes are scanned as they are, with no regard to any agent's format. Messages are
//! read only for the sessions where something turned up, to tell who put it there.

mod reader;
mod report;
mod sightings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::reader::Reader;
use self::report::Findings;
pub use self::report::{Location, Report, Secret};
use self::sightings::{Sessions, Sightings};
use super::{Progress, Subject, Troubles, sweep};
use crate::agents::{Agent, Holding, Provenance};
use crate::model::{Fact, Format, Origin, Want};
use crate::redact::detect::{self, Decoded, Dialogue, Finding};
use crate::store::Store;
use crate::{Cancelled, Context};

const SUBJECTS_PER_THREAD: usize = 32;

/// A store whose prompt history and other shared holdings are scanned too.
pub struct Shared {
    /// The name that the agent is registered under.
    pub name: Arc<str>,
    pub agent: &'static dyn Agent,
    pub store: Store,
}

/// How the subjects were chosen, which decides what counts in a shared holding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// All but the records that name another session.
    Period,
    /// Only the records that name a subject, and the secrets that a subject has too.
    Sessions,
}

pub struct Query<'a> {
    pub subjects: &'a [Subject],
    pub stores: &'a [Shared],
    pub scope: Scope,
}

/// The secrets in a session's messages, each with its kind, its count and who put it there.
type Spoken = HashMap<Vec<u8>, (&'static str, u64, Provenance)>;

impl Query<'_> {
    pub fn run(&self, cx: &Context, progress: &Progress) -> Result<Report, Cancelled> {
        progress.start(self.subjects.len());
        let mut taken = HashSet::default();
        let mut holdings = cx.map(self.subjects, SUBJECTS_PER_THREAD, own_holdings)?;
        for (own, is_repeat) in holdings.iter_mut().zip(Subject::repeats(self.subjects)) {
            own.retain(|holding| !is_repeat && taken.insert(holding.clone()));
        }
        let scanned = sweep(cx, self.subjects, |cx, index, subject| {
            let result = scan_session(cx, subject, &holdings[index]);
            progress.advance(1);
            result
        })?;

        let mut findings = Findings::default();
        for (subject, (sightings, spoken, troubles)) in self.subjects.iter().zip(scanned) {
            findings.add_session(subject, sightings, spoken, troubles);
        }
        for shared in self.stores {
            let mut holdings = shared.agent.shared_holdings(&shared.store);
            holdings.retain(|holding| taken.insert(holding.clone()));
            self.scan_shared(cx, shared, &holdings, &mut findings)?;
        }
        Ok(findings.report())
    }

    fn scan_shared(
        &self,
        cx: &Context,
        shared: &Shared,
        holdings: &[Holding],
        findings: &mut Findings,
    ) -> Result<(), Cancelled> {
        let own = self.subjects.iter().filter(|subject| subject.agent == shared.name);
        let chosen: Sessions = own.map(|subject| subject.session.id.clone()).collect();
        let mut sessions = chosen.clone();
        if self.scope == Scope::Period && !holdings.is_empty() {
            sessions.extend(shared.agent.list(cx, &shared.store)?.sessions.into_iter().map(|session| session.id));
        }
        for mut sightings in cx.map(holdings, 1, |cx, holding| Reader::new(&sessions).read(cx, holding))? {
            sightings.seen.retain(|(secret, session), _| match session {
                Some(id) => chosen.contains(id),
                None => self.scope != Scope::Sessions || findings.has(secret),
            });
            findings.add_shared(&shared.name, sightings);
        }
        Ok(())
    }
}

fn own_holdings(cx: &Context, subject: &Subject) -> Result<Vec<Holding>, Cancelled> {
    if subject.reader().is_some() {
        return subject.holdings(cx);
    }
    // Nothing says which tables of a third party's database are sessions and which are credentials.
    let family = std::iter::once(subject.clone()).chain(subject.unlisted_descendants(cx)?);
    let files = family.filter(|member| member.session.format != Format::Sqlite).map(|member| member.session.path);
    Ok(Holding::files(files.filter(|path| path.is_file())))
}

fn scan_session(
    cx: &Context,
    subject: &Subject,
    holdings: &[Holding],
) -> Result<(Vec<Sightings>, Spoken, Troubles), Cancelled> {
    let nobody = Sessions::default();
    let mut reader = Reader::new(&nobody);
    let mut sightings = holdings.iter().map(|holding| reader.read(cx, holding)).collect::<Result<Vec<_>, _>>()?;
    let is_suspect = sightings.iter().any(|sightings| sightings.asks_for_secret || !sightings.seen.is_empty());
    sightings.retain(|sightings| !sightings.seen.is_empty() || !sightings.warnings.is_empty());

    let (mut spoken, mut troubles) = (Spoken::default(), Troubles::default());
    // A third party's reader may decode what its files do not show.
    if subject.reader().is_none() || is_suspect {
        for member in std::iter::once(subject.clone()).chain(subject.unlisted_descendants(cx)?) {
            listen(cx, &member, &mut spoken, &mut troubles)?;
        }
    }
    Ok((sightings, spoken, troubles))
}

fn listen(cx: &Context, subject: &Subject, spoken: &mut Spoken, troubles: &mut Troubles) -> Result<(), Cancelled> {
    let (mut decoded, mut dialogue) = (Decoded::default(), Dialogue::default());
    let mut note = |findings: Vec<Finding>, decoded: &Decoded, provenance: Provenance, times: u64| {
        for finding in findings {
            let (_, count, first) = spoken.entry(finding.secret(decoded)).or_insert((finding.kind, 0, provenance));
            (*count, *first) = (*count + times, provenance.min(*first));
        }
    };
    subject.read(cx, &Want::messages())?.for_each(cx, |fact| match fact {
        Fact::Message(message) => {
            for part in &message.parts {
                note(dialogue.scan(part, &mut decoded), &decoded, Provenance::of_part(message.role, part), 1);
                if let Origin::Wrapped(typed) = &part.origin {
                    decoded.read(typed.as_bytes());
                    note(detect::scan(&decoded).findings, &decoded, Provenance::Typed, 0);
                }
            }
        }
        // Damage hides nothing from a scan of the bytes, but it may from a third party's reader.
        Fact::Warning(warning) if subject.reader().is_none() => troubles.note(subject, &warning),
        _ => {}
    })
}
