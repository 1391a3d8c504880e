//! The Ruby binding: converts values, releases the GVL and maps errors. It holds all the `unsafe` code.
//!
//! Everything is defined under `Agent::Sessions::Native`, which is private to the gem.

mod agent;
mod classes;
mod convert;
mod cursor;
mod env;
mod errors;
mod files;
mod gvl;
mod listing_state;
mod os;
mod queries;
mod raw;
mod round_trips;
mod slot;
mod tool_call;

use agent_sessions_core::limits;
use magnus::{Error, Module, Ruby};

/// Records are allocated on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[magnus::init]
fn init(ruby: &Ruby) -> Result<(), Error> {
    classes::load(ruby);
    os::guard_fork();
    let native = classes::sessions(ruby).define_module("Native")?;
    native.const_set("MAX_RECORD_BYTES", limits::MAX_RECORD_BYTES)?;
    native.const_set("MAX_SPILL_BYTES", limits::MAX_SPILL_BYTES)?;
    native.const_set("MAX_WARNINGS", limits::MAX_WARNINGS)?;
    raw::define(ruby, native)?;
    cursor::define(ruby, native)?;
    env::define(ruby, native)?;
    listing_state::define(ruby, native)?;
    round_trips::define(ruby, native)?;
    tool_call::define(ruby, native)?;
    agent::define(ruby, native)?;
    files::define(native)?;
    queries::define(ruby, native)
}
