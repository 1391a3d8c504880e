use std::sync::atomic::{AtomicU64, Ordering};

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
