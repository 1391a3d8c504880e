//! The gate that makes `fork` safe.
//!
//! A child inherits every lock of the process, but only the thread that forked. So all work that runs without the
//! host's own lock runs inside this gate, and `fork` waits until nobody is inside. Long work steps out for a moment at
//! each [`pause_point`], where it holds no lock.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::Duration;

/// The gate is made of atomics, which a child can reset, so a thread waits at it by looking again.
const POLL: Duration = Duration::from_micros(100);

static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static GENERATION: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Inside,
    InsideWithoutPauses,
}

thread_local!(static PLACE: Cell<Place> = const { Cell::new(Place::Outside) });

/// Puts this thread back where it was when dropped.
pub struct Visit {
    came_from: Place,
}

impl Drop for Visit {
    fn drop(&mut self) {
        move_to(self.came_from);
    }
}

/// Goes inside, after any `fork` that is under way.
#[must_use]
pub fn enter() -> Visit {
    Visit { came_from: move_to(Place::Inside) }
}

/// For short work whose result a child may need, and which a `fork` must therefore never catch half done.
#[must_use]
pub(super) fn enter_without_pauses() -> Visit {
    Visit { came_from: move_to(Place::InsideWithoutPauses) }
}

/// For waiting on threads that may themselves be paused.
#[must_use]
pub(super) fn step_out() -> Visit {
    let place = PLACE.get();
    Visit { came_from: if place == Place::Inside { move_to(Place::Outside) } else { place } }
}

/// Lets a waiting `fork` happen. The caller must hold no lock.
#[inline]
pub fn pause_point() {
    if is_waiting() {
        drop(step_out());
    }
}

#[inline]
pub fn is_waiting() -> bool {
    FORKS_UNDER_WAY.load(SeqCst) > 0
}

/// How many forks lie between the first process and this one.
pub fn generation() -> usize {
    GENERATION.load(SeqCst)
}

/// Returns where the thread was.
fn move_to(place: Place) -> Place {
    let before = PLACE.replace(place);
    match (before == Place::Outside, place == Place::Outside) {
        (true, false) => count_in(),
        (false, true) => count_out(),
        _ => {}
    }
    before
}

fn count_in() {
    loop {
        THREADS_INSIDE.fetch_add(1, SeqCst);
        if !is_waiting() {
            return;
        }
        count_out();
        while is_waiting() {
            sleep(POLL);
        }
    }
}

fn count_out() {
    THREADS_INSIDE.fetch_sub(1, SeqCst);
}

/// The first of the three handlers for `pthread_atfork`.
pub extern "C" fn prepare() {
    FORKS_UNDER_WAY.fetch_add(1, SeqCst);
    while THREADS_INSIDE.load(SeqCst) > 0 {
        sleep(POLL);
    }
}

pub extern "C" fn in_parent() {
    FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
}

pub extern "C" fn in_child() {
    FORKS_UNDER_WAY.store(0, SeqCst);
    THREADS_INSIDE.store(0, SeqCst);
    GENERATION.fetch_add(1, SeqCst);
}
