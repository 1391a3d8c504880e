use agent_sessions_core::export::text::{self, TextOptions};
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use super::readable;
use super::stepwise::Stepwise;
use crate::convert::Builder;
use crate::os;

#[magnus::wrap(class = "Agent::Sessions::Native::TextView", free_immediately)]
struct TextView(Stepwise<text::TextView>);

impl TextView {
    fn new(ruby: &Ruby, session: Value, full: bool, colour: bool, width: usize) -> Result<Self, Error> {
        let options = TextOptions { full, colour, width, zone: os::local_zone(ruby)? };
        let session = readable::one(ruby, session)?;
        Stepwise::start(ruby, |cx| text::TextView::new(cx, &session, options)).map(Self)
    }

    /// The next whole lines, possibly none; `nil` at the end.
    fn step(ruby: &Ruby, view: &Self) -> Result<Option<String>, Error> {
        view.0.step(ruby, text::TextView::step)
    }

    /// The number of messages, and the diagnostics.
    fn outcome(ruby: &Ruby, view: &Self) -> Result<Option<Value>, Error> {
        view.0.account(ruby, |view, met| {
            Builder::run(ruby, |make| make.with_diagnostics(make.size(view.messages()), &met))
        })
    }

    fn close(&self) {
        self.0.close();
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("TextView", ruby.class_object())?;
    class.define_singleton_method("new", function!(TextView::new, 4))?;
    class.define_method("step", method!(TextView::step, 0))?;
    class.define_method("outcome", method!(TextView::outcome, 0))?;
    class.define_method("close", method!(TextView::close, 0))
}
