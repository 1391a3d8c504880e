//! Knowing whether SQLite's locks can be trusted.
//!
//! POSIX locks belong to the process. When one thread closes a descriptor that SQLite's locking does not
//! know of, every other thread loses its locks on that file.

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use crate::model::fingerprint;
use crate::runtime::fork;

/// Files that share a counter only cause each other a spare check.
static COUNTERS: [Descriptors; 64] =
    [const { Descriptors { opened: AtomicUsize::new(0), closed: AtomicUsize::new(0) } }; 64];

struct Descriptors {
    opened: AtomicUsize,
    closed: AtomicUsize,
}

fn counter(path: &Path) -> &'static Descriptors {
    &COUNTERS[fingerprint(path) as usize % COUNTERS.len()]
}

/// Stands for such a descriptor, from before it is opened until after it is closed.
pub(super) struct UntrackedDescriptor(&'static Descriptors);

impl UntrackedDescriptor {
    pub fn to(path: &Path) -> Self {
        counter(path).opened.fetch_add(1, SeqCst);
        Self(counter(path))
    }
}

impl Drop for UntrackedDescriptor {
    fn drop(&mut self) {
        self.0.closed.fetch_add(1, SeqCst);
    }
}

/// Started before a lock is taken.
pub(super) struct LockWatch(&'static Descriptors, usize);

impl LockWatch {
    pub fn over(path: &Path) -> Self {
        Self(counter(path), counter(path).closed.load(SeqCst))
    }

    pub fn locks_are_intact(&self) -> bool {
        // A forked child inherits SQLite's record of its locks, but not the locks.
        fork::generation() == 0 && self.0.opened.load(SeqCst) == self.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locks_are_doubted_only_while_an_untracked_descriptor_could_have_dropped_them() {
        let path = Path::new("state.db");
        let before = LockWatch::over(path);
        assert!(before.locks_are_intact());

        let descriptor = UntrackedDescriptor::to(path);
        let during = LockWatch::over(path);
        drop(descriptor);
        let after = LockWatch::over(path);
        assert_eq!([before, during, after].map(|watch| watch.locks_are_intact()), [false, false, true]);
    }
}
