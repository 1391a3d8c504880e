//! The Ruby binding: converts values, releases the GVL and maps errors. It holds all the `unsafe` code.
//!
//! Everything is defined under `Agent::Sessions::Native`, which is private to the gem.

mod agent;
mod classes;
mod convert;
mod cursor;
mod errors;
mod files;
#[cfg(unix)]
mod fork;
mod gvl;
mod offer;
mod queries;
mod raw;
mod read_ahead;
mod store;
mod workers;

use agent_sessions_core::limits;
use magnus::{Error, Module, Ruby};

/// Records are allocated on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[magnus::init]
fn init(ruby: &Ruby) -> Result<(), Error> {
    classes::load(ruby);
    #[cfg(unix)]
    fork::guard();
    let native = classes::sessions(ruby).define_module("Native")?;
    native.const_set("MAX_RECORD_BYTES", limits::MAX_RECORD_BYTES)?;
    native.const_set("MAX_SPILL_BYTES", limits::MAX_SPILL_BYTES)?;
    native.const_set("MAX_WARNINGS", limits::MAX_WARNINGS)?;
    raw::define(ruby, native)?;
    cursor::define(ruby, native)?;
    store::define(ruby, native)?;
    agent::define(ruby, native)?;
    files::define(native)?;
    queries::define(ruby, native)
}
