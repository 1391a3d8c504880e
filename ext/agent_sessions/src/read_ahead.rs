//! Parsing the next batches of a file on another thread while Ruby consumes this one.
//!
//! The thread stops as soon as it is far enough ahead, and puts the reading back. So an abandoned
//! cursor holds no thread, and a `fork` has only to wait for one batch.
//! When Ruby is the faster, it helps to parse the batch that it is waiting for.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use agent_sessions_core::context::{Helpers, lock, spin_until};
use agent_sessions_core::model::Fact;
use agent_sessions_core::read::Reading;
use agent_sessions_core::{Cancelled, Context};

use crate::offer::Offer;
use crate::workers;

/// How far ahead the thread gets, in bytes of facts. It starts again at half of this.
const AHEAD_BYTES: usize = 4 * 1024 * 1024;
const POLL: Duration = Duration::from_millis(10);

#[derive(Default)]
struct State {
    /// `None` while the thread has it.
    reading: Option<Reading>,
    batches: VecDeque<(thread::Result<Vec<Fact>>, usize)>,
    bytes: usize,
    /// The batch that the thread is parsing, until Ruby joins in.
    offer: Option<Arc<Offer>>,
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
            let offer = state.offer.take();
            drop(state);
            offer.inspect(|offer| offer.take_up());
            spin_until(|| lock(&self.0.state).has_news());
            state = lock(&self.0.state);
            if !state.has_news() {
                state = self.0.wait(state);
            }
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
        drop(state);
        let shared = self.0.clone();
        if !workers::start(move || shared.run()) {
            lock(&self.0.state).running = false;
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
    fn has_news(&self) -> bool {
        !self.running || !self.batches.is_empty() || self.offer.is_some()
    }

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

    fn run(self: Arc<Self>) {
        let cx = Context::default().with_threads(1).with_helpers(self.clone());
        let mut state = lock(&self.state);
        while !state.closed && state.bytes < AHEAD_BYTES && !workers::must_end() {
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

impl Helpers for Shared {
    fn share(&self, _others: usize, work: &(dyn Fn() + Sync)) {
        let offer = Arc::new(Offer::default());
        offer.open(work, || lock(&self.state).offer = Some(offer.clone()));
    }
}
