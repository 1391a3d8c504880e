//! The worker threads. No other code starts a thread.
//!
//! A job is handed only to a worker that is free, so no call waits in a queue behind another call's work.
//! The workers start on first use and sleep when idle. A forked child has none of them, and starts its own.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::{Lazy, fork, lock};

/// Beyond this many threads the work waits for memory, not for cores.
const MAX_THREADS: usize = 8;
/// Even one core gains from a worker that reads ahead while other Ruby threads have their turn.
const MIN_THREADS: usize = 2;
/// A log of the usual size is read in less time than a sleeping thread takes to wake twice.
const SPIN: Duration = Duration::from_micros(200);
const HANDOVER: Duration = Duration::from_millis(2);

static THREADS: Lazy<usize> =
    Lazy::new(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get).clamp(MIN_THREADS, MAX_THREADS));

/// A pool is never dropped: a child could not end the threads of its parent's.
static POOL: Mutex<Option<&'static Pool>> = Mutex::new(None);

struct Pool {
    workers: ThreadPool,
    busy: AtomicUsize,
    jobs_given: AtomicUsize,
    fork_generation: usize,
}

/// A worker's promise to take one job.
struct Reservation(&'static Pool);

/// How many threads one call may use, its own among them.
pub fn threads() -> usize {
    *THREADS
}

/// Runs a short job on a worker, if one is free. A `fork` waits for the job, which must not panic.
pub fn start(job: impl FnOnce() + Send + 'static) -> bool {
    let Some(worker) = Pool::current().and_then(Pool::reserve) else { return false };
    let pool = worker.0;
    pool.workers.spawn(move || {
        let inside = fork::enter_without_pauses();
        job();
        let jobs_given = pool.jobs_given.load(SeqCst);
        drop((inside, worker));
        spin_until(|| pool.jobs_given.load(SeqCst) != jobs_given);
    });
    pool.jobs_given.fetch_add(1, SeqCst);
    true
}

/// Runs `work` on this thread and on up to `helpers` workers, and returns when every run has ended.
pub fn together(helpers: usize, work: impl Fn() + Sync) {
    let Some(pool) = (helpers > 0).then(Pool::current).flatten() else { return work() };
    // Workers that read ahead in a log that has just ended are about to be free, and are not asked again.
    spin_for(HANDOVER, || pool.busy.load(SeqCst) + helpers <= threads());
    let work = &work;
    let _outside_while_waiting = pool.workers.in_place_scope(|scope| {
        for worker in (0..helpers).map_while(|_| pool.reserve()) {
            scope.spawn(move |_| {
                let _held = (worker, fork::enter());
                work();
            });
            pool.jobs_given.fetch_add(1, SeqCst);
        }
        work();
        fork::step_out()
    });
}

/// Runs `work` on a worker and `meanwhile` on this thread, and waits for both. With no worker free, runs neither.
pub fn beside<T>(work: impl FnOnce() + Send, meanwhile: impl FnOnce() -> T) -> Option<T> {
    let worker = Pool::current()?.reserve()?;
    let pool = worker.0;
    Some(pool.workers.in_place_scope(|scope| {
        scope.spawn(move |_| {
            let _worker = worker;
            work();
        });
        meanwhile()
    }))
}

/// Which worker this thread is, if it is one.
pub(super) fn worker_number() -> Option<usize> {
    rayon_core::current_thread_index()
}

/// Waits awake for a moment. The caller then sleeps if it has to.
pub fn spin_until(is_ready: impl FnMut() -> bool) {
    spin_for(SPIN, is_ready);
}

fn spin_for(longest: Duration, mut is_ready: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_ready() && began.elapsed() < longest {
        std::thread::yield_now();
    }
}

impl Pool {
    /// `None` if the system refuses the threads, which only means less help.
    fn current() -> Option<&'static Self> {
        let mut known = lock(&POOL);
        if known.is_none_or(|pool| pool.fork_generation != fork::generation()) {
            *known = Self::new().map(|pool| &*Box::leak(Box::new(pool)));
        }
        *known
    }

    fn new() -> Option<Self> {
        let builder = ThreadPoolBuilder::new().num_threads(threads()).thread_name(|_| "agent_sessions".into());
        let workers = builder.build().ok()?;
        // A thread takes the allocator's locks as it starts, so all must have started before a `fork` can happen.
        workers.broadcast(|_| ());
        Some(Self { workers, busy: 0.into(), jobs_given: 0.into(), fork_generation: fork::generation() })
    }

    fn reserve(&'static self) -> Option<Reservation> {
        let one_more = |busy| (busy < threads()).then_some(busy + 1);
        self.busy.fetch_update(SeqCst, SeqCst, one_more).ok().map(|_| Reservation(self))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.busy.fetch_sub(1, SeqCst);
    }
}
