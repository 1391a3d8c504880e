//! Spreading work over sessions, and accounting for how it went.

use std::sync::atomic::{AtomicU64, Ordering};

use jiff::tz::TimeZone;

use super::Subject;
use crate::limits::MAX_WARNINGS;
use crate::model::{Timestamp, Warning, WarningKind};
use crate::{Cancelled, Context};

/// A session this large gets all the threads to itself. Smaller ones get one each.
pub(super) const LARGE_BYTES: u64 = 16 * 1024 * 1024;

/// Sessions done and to do, for another thread to watch.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    pub fn start(&self, total: usize) {
        self.done.store(0, Ordering::Relaxed);
        self.total.store(total as u64, Ordering::Relaxed);
    }

    pub fn advance(&self, sessions: usize) {
        self.done.fetch_add(sessions as u64, Ordering::Relaxed);
    }

    pub fn read(&self) -> (u64, u64) {
        (self.done.load(Ordering::Relaxed), self.total.load(Ordering::Relaxed))
    }
}

/// Runs `work` on each subject, with its index, on all cores. The results are in order.
pub fn sweep<R: Send>(
    cx: &Context,
    subjects: &[Subject],
    work: impl Fn(&Context, usize, &Subject) -> Result<R, Cancelled> + Sync,
) -> Result<Vec<R>, Cancelled> {
    let is_large = |index: &usize| subjects[*index].session.bytes.is_some_and(|bytes| bytes >= LARGE_BYTES);
    let (large, small): (Vec<_>, Vec<_>) = (0..subjects.len()).partition(is_large);
    let run = |cx: &Context, index: &usize| Ok((*index, work(cx, *index, &subjects[*index])?));
    let mut results = cx.map(&small, 1, run)?;
    for index in &large {
        results.push(run(cx, index)?);
    }
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// From `since` up to but not including `until`, in milliseconds.
#[derive(Debug, Clone)]
pub struct Period {
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub zone: TimeZone,
}

impl Default for Period {
    fn default() -> Self {
        Self { since: None, until: None, zone: TimeZone::UTC }
    }
}

impl Period {
    pub fn millis(&self, time: Timestamp) -> i64 {
        time.in_zone(&self.zone).millis()
    }

    pub fn contains(&self, millis: i64) -> bool {
        self.since.is_none_or(|since| millis >= since) && self.until.is_none_or(|until| millis < until)
    }
}

/// What a query could not read.
#[derive(Debug, Default, Clone)]
pub struct Troubles {
    /// Records that were skipped or repaired.
    pub damaged: u64,
    /// Files and databases that could not be read.
    pub unreadable: u64,
    /// Each with the uid of its session, up to the limit. Those about what was unreadable come first.
    pub warnings: Vec<String>,
}

impl Troubles {
    pub fn note(&mut self, subject: &Subject, warning: &Warning) {
        self.note_for(&subject.uid(), warning);
    }

    /// `owner` is the uid of a session, or the name of an agent.
    pub fn note_for(&mut self, owner: &str, warning: &Warning) {
        let unreadable = match warning.kind {
            WarningKind::Unreadable => true,
            WarningKind::Damaged | WarningKind::Unfinished => false,
            WarningKind::Unrecognized | WarningKind::Unresolved => return,
        };
        let warnings = Vec::from_iter(
            (unreadable || self.warnings.len() < MAX_WARNINGS).then(|| format!("{owner}: {}", warning.text)),
        );
        self.add(Self { damaged: u64::from(!unreadable), unreadable: u64::from(unreadable), warnings });
    }

    pub fn add(&mut self, mut other: Self) {
        let [ours, theirs] = [&*self, &other].map(|side| side.warnings.len().min(side.unreadable as usize));
        self.warnings.splice(ours..ours, other.warnings.drain(..theirs));
        self.warnings.extend(other.warnings);
        self.warnings.truncate(MAX_WARNINGS);
        self.damaged += other.damaged;
        self.unreadable += other.unreadable;
    }
}
