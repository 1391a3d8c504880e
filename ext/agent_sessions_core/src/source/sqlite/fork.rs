//! Keeping `fork` from copying SQLite's process-wide mutexes while they are held, which would hang the child.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_micros(200);
/// A query that never ends must not hold up a `fork` for ever.
const PATIENCE: Duration = Duration::from_secs(2);

static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// While one exists, its thread may call SQLite. A thread holds one at a time.
pub(super) struct Inside(());

impl Inside {
    pub fn enter() -> Self {
        loop {
            THREADS_INSIDE.fetch_add(1, SeqCst);
            let inside = Self(());
            if FORKS.load(SeqCst) == 0 {
                return inside;
            }
            drop(inside);
            sleep(POLL);
        }
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        THREADS_INSIDE.fetch_sub(1, SeqCst);
    }
}

pub extern "C" fn prepare() {
    FORKS.fetch_add(1, SeqCst);
    let deadline = Instant::now() + PATIENCE;
    while THREADS_INSIDE.load(SeqCst) > 0 && Instant::now() < deadline {
        sleep(POLL);
    }
}

pub extern "C" fn in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

pub extern "C" fn in_child() {
    FORKS.store(0, SeqCst);
    THREADS_INSIDE.store(0, SeqCst);
    super::locks::doubt_all();
}
