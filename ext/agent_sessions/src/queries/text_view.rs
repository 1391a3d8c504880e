use agent_sessions_core::export::text::{self, TextOptions};
use magnus::{Error, Module, Object, RHash, RModule, Ruby, Value, function, method};

use super::readable;
use super::stepwise::Stepwise;
use crate::convert::{Builder, from_ruby};
use crate::os;

#[magnus::wrap(class = "Agent::Sessions::Native::TextView", free_immediately)]
struct TextView(Stepwise<text::TextView>);

impl TextView {
    fn new(ruby: &Ruby, session: Value, settings: RHash) -> Result<Self, Error> {
        let options = options(ruby, settings)?;
        let session = readable::one(ruby, session)?;
        Stepwise::start(ruby, |cx| text::TextView::new(cx, &session, options.clone())).map(Self)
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

pub fn options(ruby: &Ruby, settings: RHash) -> Result<TextOptions, Error> {
    let key = |name: &str| ruby.sym_new(name);
    Ok(TextOptions {
        full: settings.fetch(key("full"))?,
        colour: settings.fetch(key("colour"))?,
        width: settings.fetch(key("width"))?,
        wrap: settings.fetch(key("wrap"))?,
        window: settings.fetch(key("from"))?..settings.fetch::<_, Option<usize>>(key("to"))?.unwrap_or(usize::MAX),
        focus: settings.fetch(key("focus"))?,
        zone: os::local_zone(ruby)?,
    })
}

fn columns(text: Value) -> Result<usize, Error> {
    Ok(text::columns(&from_ruby::text(text)?))
}

fn escaped_line(text: Value) -> Result<String, Error> {
    Ok(text::escaped_line(&from_ruby::text(text)?))
}

fn escaped_block(text: Value) -> Result<String, Error> {
    Ok(text::escaped_block(&from_ruby::text(text)?))
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    native.define_singleton_method("columns", function!(columns, 1))?;
    native.define_singleton_method("escaped_line", function!(escaped_line, 1))?;
    native.define_singleton_method("escaped_block", function!(escaped_block, 1))?;
    let class = native.define_class("TextView", ruby.class_object())?;
    class.define_singleton_method("new", function!(TextView::new, 2))?;
    class.define_method("step", method!(TextView::step, 0))?;
    class.define_method("outcome", method!(TextView::outcome, 0))?;
    class.define_method("close", method!(TextView::close, 0))
}
