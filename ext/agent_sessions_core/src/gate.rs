//! Keeping threads out of a place while the process forks, since the child would inherit the locks that they hold there.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[derive(Default)]
pub struct Gate {
    inside: AtomicUsize,
    forks: AtomicUsize,
}

/// A thread is inside for as long as this exists.
pub struct Inside(&'static Gate);

impl Gate {
    pub const fn new() -> Self {
        Self { inside: AtomicUsize::new(0), forks: AtomicUsize::new(0) }
    }

    /// `None` while a `fork` is under way.
    pub fn try_enter(&'static self) -> Option<Inside> {
        self.inside.fetch_add(1, SeqCst);
        Some(Inside(self)).filter(|_| !self.is_closed())
    }

    pub fn is_closed(&self) -> bool {
        self.forks.load(SeqCst) > 0
    }

    pub fn is_empty(&self) -> bool {
        self.inside.load(SeqCst) == 0
    }

    /// Before a `fork`, which then waits until [`Self::is_empty`].
    pub fn close(&self) {
        self.forks.fetch_add(1, SeqCst);
    }

    pub fn open_in_parent(&self) {
        self.forks.fetch_sub(1, SeqCst);
    }

    /// The child has none of the other threads.
    pub fn open_in_child(&self) {
        self.forks.store(0, SeqCst);
        self.inside.store(0, SeqCst);
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        self.0.inside.fetch_sub(1, SeqCst);
    }
}
