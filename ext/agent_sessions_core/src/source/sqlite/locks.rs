//! Knowing whether SQLite's locks can be trusted.
//!
//! POSIX locks belong to the process. When one thread closes a descriptor that SQLite's locking does not
//! know of, every other thread loses its locks on that file.

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use crate::model::fingerprint;

/// Files that share a tally only cause each other a spare check.
static TALLIES: [Tally; 64] = [const { Tally { opened: AtomicUsize::new(0), closed: AtomicUsize::new(0) } }; 64];

struct Tally {
    opened: AtomicUsize,
    closed: AtomicUsize,
}

fn tally(path: &Path) -> &'static Tally {
    &TALLIES[fingerprint(path) as usize % TALLIES.len()]
}

/// Stands for such a descriptor, from before it is opened until after it is closed.
pub(super) struct Stray(&'static Tally);

impl Stray {
    pub fn to(path: &Path) -> Self {
        tally(path).opened.fetch_add(1, SeqCst);
        Self(tally(path))
    }
}

impl Drop for Stray {
    fn drop(&mut self) {
        self.0.closed.fetch_add(1, SeqCst);
    }
}

/// Started before a lock is taken.
pub(super) struct Watch(&'static Tally, usize);

impl Watch {
    pub fn over(path: &Path) -> Self {
        Self(tally(path), tally(path).closed.load(SeqCst))
    }

    pub fn saw_no_stray(&self) -> bool {
        self.0.opened.load(SeqCst) == self.1
    }
}

/// A forked child inherits SQLite's record of its locks, but not the locks.
pub(super) fn doubt_all() {
    for tally in &TALLIES {
        tally.opened.fetch_add(1, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watch_sees_a_stray_that_opened_before_or_after_it() {
        let path = Path::new("state.db");
        let before = Watch::over(path);
        let stray = Stray::to(path);
        let during = Watch::over(path);
        drop(stray);
        assert!(!before.saw_no_stray() && !during.saw_no_stray());
    }
}
