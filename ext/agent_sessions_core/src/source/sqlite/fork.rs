//! Keeping `fork` from copying SQLite's process-wide mutexes while they are held, which would hang the child.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::gate::{Gate, Inside};

const POLL: Duration = Duration::from_micros(200);
/// A query that never ends must not hold up a `fork` for ever.
const PATIENCE: Duration = Duration::from_secs(2);

static GATE: Gate = Gate::new();

/// While the result exists, its thread may call SQLite. A thread holds one at a time.
pub(super) fn enter() -> Inside {
    loop {
        if let Some(inside) = GATE.try_enter() {
            return inside;
        }
        sleep(POLL);
    }
}

pub extern "C" fn prepare() {
    GATE.close();
    let deadline = Instant::now() + PATIENCE;
    while !GATE.is_empty() && Instant::now() < deadline {
        sleep(POLL);
    }
}

pub extern "C" fn in_parent() {
    GATE.open_in_parent();
}

pub extern "C" fn in_child() {
    GATE.open_in_child();
    super::locks::doubt_all();
}
