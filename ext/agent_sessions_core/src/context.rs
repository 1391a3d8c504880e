//! What one call into the core may use: its threads, its stop signal and its database connection.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::Connection;

use crate::source::sqlite::Viewer;
use crate::{Cancelled, Error};

/// Beyond this many threads the work waits for memory, not for cores.
const MAX_THREADS: usize = 8;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_THREADS));

/// Less than this is read sooner than a thread is started.
const BYTES_PER_THREAD: usize = 256 * 1024;
const BYTES_PER_HELPER: usize = 32 * 1024;
/// About the time that a batch takes, so that a thread seldom has to be woken between two.
const SPIN: Duration = Duration::from_micros(200);

/// Threads that are running already, and so are worth calling on for less than a millisecond of work.
pub trait Helpers: Send + Sync {
    /// Runs `work` on this thread and on up to `others` more, and returns when every run has ended.
    fn share(&self, others: usize, work: &(dyn Fn() + Sync));
}

/// Lives for one call on one thread, so neither its own threads nor a connection can cross a `fork`.
pub struct Context {
    /// Cuts files into pieces of this size, three to a batch, so that tests can move the boundaries.
    pub piece_bytes: Option<usize>,
    stop: Arc<AtomicBool>,
    threads: Option<usize>,
    helpers: Option<Arc<dyn Helpers>>,
    database: RefCell<Viewer>,
}

impl Default for Context {
    fn default() -> Self {
        Self::new(Arc::default())
    }
}

impl Context {
    /// Work ends with [`Cancelled`] soon after `stop` is set.
    pub fn new(stop: Arc<AtomicBool>) -> Self {
        Self { piece_bytes: None, stop, threads: None, helpers: None, database: RefCell::default() }
    }

    /// A context with the same stop signal, held to `threads` threads.
    pub fn with_threads(&self, threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..Self::new(self.stop.clone()) }
    }

    pub fn with_helpers(self, helpers: Arc<dyn Helpers>) -> Self {
        Self { helpers: Some(helpers), ..self }
    }

    /// Whether [`Self::share`] never has another thread.
    pub fn is_alone(&self) -> bool {
        self.threads() == 1 && (self.helpers.is_none() || *CORES == 1)
    }

    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_else(|| *CORES)
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.stop.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Runs `query` on one consistent view of the database. It runs again if a writer got in the way.
    pub fn query<T>(&self, path: &Path, query: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let mut viewer = self.database.take();
        let result = viewer.read(path, &self.stop, query);
        self.database.replace(viewer);
        result
    }

    /// Runs `work` on up to `wanted` threads, this one among them, and gathers what each returns.
    pub fn spread<T: Send>(&self, wanted: usize, work: impl Fn(&Context) -> T + Sync) -> Vec<T> {
        if wanted <= 1 || self.threads() == 1 {
            return vec![work(self)];
        }
        let stop = &self.stop;
        let alone = || work(&Self { threads: Some(1), ..Self::new(stop.clone()) });
        thread::scope(|scope| {
            // A thread that the system refuses only means less help.
            let helpers: Vec<_> = (1..wanted.min(self.threads()))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, alone).ok())
                .collect();
            let mut results = vec![alone()];
            for helper in helpers {
                results.push(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        })
    }

    /// Runs `work` on as many threads as reading `bytes` deserves. It must end soon, since a `fork` may wait for it.
    pub fn share(&self, bytes: usize, work: impl Fn() + Sync) {
        match (&self.helpers, (bytes / BYTES_PER_HELPER).min(*CORES)) {
            (Some(_), ..=1) => work(),
            (Some(helpers), wanted) => helpers.share(wanted - 1, &work),
            (None, _) => drop(self.spread(bytes / BYTES_PER_THREAD, |_| work())),
        }
    }

    /// Maps `items` in order, with a thread for every `per_thread` of them.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        per_thread: usize,
        each: impl Fn(&Context, &T) -> Result<R, Cancelled> + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        let next = AtomicUsize::new(0);
        let shares = self.spread(items.len() / per_thread.max(1), |cx| {
            let mut share = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { return Ok(share) };
                cx.check()?;
                share.push((index, each(cx, item)?));
            }
        });
        let mut ordered: Vec<Option<R>> = std::iter::repeat_with(|| None).take(items.len()).collect();
        for share in shares {
            for (index, result) in share? {
                ordered[index] = Some(result);
            }
        }
        Ok(ordered.into_iter().flatten().collect())
    }
}

/// A panic on another thread is on its way to the caller already, so poison adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits awake for a moment. The caller then sleeps if it has to.
pub fn spin_until(mut is_ready: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_ready() && began.elapsed() < SPIN {
        thread::yield_now();
    }
}
