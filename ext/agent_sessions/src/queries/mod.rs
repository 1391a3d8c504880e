//! Queries across sessions.

mod archive;
mod descendants;
mod details;
mod export;
mod follower;
mod limits;
mod order;
mod prompts;
mod readable;
mod requests;
mod search;
mod secrets;
mod shield;
mod stepwise;
mod text_view;
mod tools;
mod usage;

use agent_sessions_core::query::{self, Period};
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use crate::convert::from_ruby;
use crate::os;

#[magnus::wrap(class = "Agent::Sessions::Native::Progress", free_immediately)]
#[derive(Default)]
pub struct Progress(query::Progress);

impl Progress {
    fn start(&self, total: usize) {
        self.0.start(total);
    }

    fn read(&self) -> (u64, u64) {
        self.0.read()
    }
}

/// From an Array of two Times, either of which may be `nil`.
fn period(ruby: &Ruby, bounds: Value) -> Result<Period, Error> {
    let bounds = from_ruby::list(bounds, from_ruby::time)?;
    let [since, until] = [0, 1].map(|index| bounds.get(index).copied().flatten().map(|time| time.millis()));
    Ok(Period { since, until, zone: os::local_zone(ruby)? })
}

/// For work that needs only the zone.
fn all_time(ruby: &Ruby) -> Result<Period, Error> {
    Ok(Period { zone: os::local_zone(ruby)?, ..Period::default() })
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let progress = native.define_class("Progress", ruby.class_object())?;
    progress.define_singleton_method("new", function!(Progress::default, 0))?;
    progress.define_method("start", method!(Progress::start, 1))?;
    progress.define_method("read", method!(Progress::read, 0))?;
    archive::define(native)?;
    descendants::define(native)?;
    details::define(native)?;
    export::define(ruby, native)?;
    follower::define(ruby, native)?;
    text_view::define(ruby, native)?;
    search::define(ruby, native)?;
    limits::define(native)?;
    order::define(native)?;
    prompts::define(ruby, native)?;
    requests::define(ruby, native)?;
    secrets::define(native)?;
    tools::define(ruby, native)?;
    shield::define(ruby, native)?;
    usage::define(native)
}
