//! Parsing the next batches of a file on another thread while Ruby consumes this one.
//!
//! The thread ends as soon as it is far enough ahead, and puts the reading back. So an abandoned
//! cursor leaves no thread behind, and a `fork` has only to wait for one batch.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use agent_sessions_core::context::lock;
use agent_sessions_core::model::Fact;
use agent_sessions_core::pass::Reading;
use agent_sessions_core::{Cancelled, Context};

/// How far ahead the thread gets, in bytes of facts. It starts again at half of this.
const AHEAD_BYTES: usize = 4 * 1024 * 1024;
const POLL: Duration = Duration::from_millis(10);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct State {
    /// `None` while the thread has it.
    reading: Option<Reading>,
    batches: VecDeque<(thread::Result<Vec<Fact>>, usize)>,
    bytes: usize,
    running: bool,
    closed: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

pub struct ReadAhead(Arc<Shared>);

impl ReadAhead {
    pub fn new(reading: Reading) -> Self {
        Self(Arc::new(Shared {
            state: Mutex::new(State { reading: Some(reading), ..State::default() }),
            ..Shared::default()
        }))
    }

    /// What [`Self::next_batch`] would give, if that takes no work and no waiting.
    pub fn ready(&self) -> Option<Option<Vec<Fact>>> {
        lock(&self.0.state).pop()
    }

    pub fn next_batch(&self, cx: &Context) -> Result<Option<Vec<Fact>>, Cancelled> {
        let mut state = lock(&self.0.state);
        loop {
            if let Some(batch) = state.pop() {
                return Ok(batch);
            }
            let running = state.running;
            if let Some(reading) = state.reading.as_mut().filter(|_| !running) {
                return reading.next_batch(cx);
            }
            cx.check()?;
            state = self.0.wait(state);
        }
    }

    /// Starts the thread if it is worth it. Call this with the GVL held, as `fork` is.
    pub fn keep_ahead(&self) {
        let mut state = lock(&self.0.state);
        if state.running || state.bytes > AHEAD_BYTES / 2 || !state.reading.as_ref().is_some_and(Reading::can_run_ahead)
        {
            return;
        }
        state.running = true;
        RUNNING.fetch_add(1, Ordering::SeqCst);
        let shared = self.0.clone();
        let work = move || {
            shared.run();
            drop(shared);
            RUNNING.fetch_sub(1, Ordering::SeqCst);
        };
        if thread::Builder::new().spawn(work).is_err() {
            state.running = false;
            RUNNING.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

/// The file is closed by the time this returns.
impl Drop for ReadAhead {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.closed = true;
        while state.running && state.reading.is_none() {
            state = self.0.wait(state);
        }
        state.reading = None;
    }
}

impl State {
    fn pop(&mut self) -> Option<Option<Vec<Fact>>> {
        let Some((batch, bytes)) = self.batches.pop_front() else {
            return (!self.running && self.reading.as_ref().is_none_or(Reading::is_finished)).then_some(None);
        };
        self.bytes -= bytes;
        Some(Some(batch.unwrap_or_else(|panic| resume_unwind(panic))))
    }
}

impl Shared {
    fn wait<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0
    }

    fn run(&self) {
        let cx = Context::default().with_threads(1);
        let mut state = lock(&self.state);
        while !state.closed && state.bytes < AHEAD_BYTES && !FORKING.load(Ordering::SeqCst) {
            let Some(mut reading) = state.reading.take_if(|reading| !reading.is_finished()) else { break };
            drop(state);
            let batch = catch_unwind(AssertUnwindSafe(|| reading.next_batch(&cx).ok().flatten().unwrap_or_default()));
            let bytes = batch.iter().flatten().map(Fact::bytes).sum::<usize>() + 1024;
            state = lock(&self.state);
            state.reading = batch.is_ok().then_some(reading);
            state.bytes += bytes;
            state.batches.push_back((batch, bytes));
            self.changed.notify_one();
        }
        state.running = false;
        self.changed.notify_one();
    }
}

/// Waits until every reading is back in its cursor, since the child gets none of the threads.
pub extern "C" fn before_fork() {
    FORKING.store(true, Ordering::SeqCst);
    while RUNNING.load(Ordering::SeqCst) > 0 {
        thread::sleep(Duration::from_micros(100));
    }
}

pub extern "C" fn after_fork() {
    FORKING.store(false, Ordering::SeqCst);
}
