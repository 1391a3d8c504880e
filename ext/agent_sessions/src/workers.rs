//! Threads for short jobs. One that has finished waits a moment for more, since reading a file of the usual size
//! takes little longer than starting a thread. None survives a `fork`, so `fork` waits for them all to end.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use agent_sessions_core::context::{Helpers, lock, spin_until};
use agent_sessions_core::gate::Gate;

use crate::offer::Offer;

const LINGER: Duration = Duration::from_millis(20);

type Job = Box<dyn FnOnce() + Send>;

struct Pool {
    /// Never more than `idle`, so that no job waits for another.
    jobs: Vec<Job>,
    idle: usize,
    threads: Vec<JoinHandle<()>>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: Vec::new(), idle: 0, threads: Vec::new() });
static CHANGED: Condvar = Condvar::new();
/// Only a thread inside this may lock the pool.
static GATE: Gate = Gate::new();

pub struct Workers;

impl Helpers for Workers {
    fn share(&self, others: usize, work: &(dyn Fn() + Sync)) {
        let offer = Arc::new(Offer::default());
        offer.open(work, || {
            for offer in std::iter::repeat_n(offer.clone(), others) {
                start(move || offer.take_up());
            }
        });
    }
}

/// Tells whether `job` will run. It must not panic, and must return soon once [`must_end`].
pub fn start(job: impl FnOnce() + Send + 'static) -> bool {
    let Some(_caller) = GATE.try_enter() else { return false };
    let mut pool = lock(&POOL);
    if pool.idle > pool.jobs.len() {
        pool.jobs.push(Box::new(job));
        drop(pool);
        CHANGED.notify_one();
        return true;
    }
    let Some(worker) = GATE.try_enter() else { return false };
    pool.reap(JoinHandle::is_finished);
    let work = move || {
        job();
        std::iter::from_fn(next_job).for_each(|job| job());
        drop(worker);
    };
    thread::Builder::new().spawn(work).map(|thread| pool.threads.push(thread)).is_ok()
}

pub fn must_end() -> bool {
    GATE.is_closed()
}

fn next_job() -> Option<Job> {
    let is_idle = |pool: &mut Pool| pool.jobs.is_empty() && !must_end();
    lock(&POOL).idle += 1;
    spin_until(|| !is_idle(&mut lock(&POOL)));
    let (mut pool, _) =
        CHANGED.wait_timeout_while(lock(&POOL), LINGER, is_idle).unwrap_or_else(PoisonError::into_inner);
    pool.idle -= 1;
    pool.jobs.pop()
}

impl Pool {
    /// A thread still uses the allocator's locks after its code has returned, until it can be joined.
    fn reap(&mut self, is_done: impl Fn(&JoinHandle<()>) -> bool) {
        self.threads.extract_if(.., |thread| is_done(thread)).for_each(|thread| drop(thread.join()));
    }
}

pub extern "C" fn prepare() {
    GATE.close();
    while !GATE.is_empty() {
        CHANGED.notify_all();
        thread::sleep(Duration::from_micros(100));
    }
    lock(&POOL).reap(|_| true);
}

pub extern "C" fn in_parent() {
    GATE.open_in_parent();
}

pub extern "C" fn in_child() {
    GATE.open_in_child();
}
