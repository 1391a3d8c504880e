//! The core's grouping of round trips, for the messages of any reader.

use std::cell::RefCell;

use agent_sessions_core::conversation::{self, RoundTrip, TripUsage};
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use crate::convert::{Builder, from_ruby};

#[magnus::wrap(class = "Agent::Sessions::Native::RoundTrips", free_immediately)]
struct RoundTrips(RefCell<conversation::RoundTrips>);

impl RoundTrips {
    fn new(usage_grows: bool) -> Self {
        Self(RefCell::new(conversation::RoundTrips::new(usage_grows)))
    }

    fn add(ruby: &Ruby, this: &Self, id: Value, usage: Value, answers_a_tool: bool) -> Result<Option<Value>, Error> {
        let (id, usage) = (from_ruby::optional_text(id)?, from_ruby::usage(usage)?);
        let ended = this.0.borrow_mut().add(id, usage, answers_a_tool);
        ended.map(|trip| to_ruby(ruby, trip)).transpose()
    }

    fn finish(ruby: &Ruby, this: &Self) -> Result<Option<Value>, Error> {
        let ended = this.0.borrow_mut().finish();
        ended.map(|trip| to_ruby(ruby, trip)).transpose()
    }

    fn take_warnings(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        let warnings = this.0.borrow_mut().take_warnings();
        Builder::run(ruby, |make| make.array(&warnings, |warning| make.diagnostic(warning)))
    }
}

/// Whether it is recorded, then its Usage, or the place of the message that has it, or `nil`.
fn to_ruby(ruby: &Ruby, trip: RoundTrip) -> Result<Value, Error> {
    Builder::run(ruby, |make| {
        let usage = match &trip.usage {
            Some(TripUsage::OfMessage(place)) => make.size(*place),
            Some(TripUsage::Gained(usage)) => make.usage(Some(usage)),
            None => make.usage(None),
        };
        make.tuple([make.boolean(trip.is_recorded), usage])
    })
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("RoundTrips", ruby.class_object())?;
    class.define_singleton_method("new", function!(RoundTrips::new, 1))?;
    class.define_method("add", method!(RoundTrips::add, 3))?;
    class.define_method("finish", method!(RoundTrips::finish, 0))?;
    class.define_method("take_warnings", method!(RoundTrips::take_warnings, 0))
}
