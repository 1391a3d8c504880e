use agent_sessions_core::export;
use agent_sessions_core::model::PartKind;
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use super::readable;
use super::stepwise::Stepwise;
use crate::convert::{Builder, from_ruby};

#[magnus::wrap(class = "Agent::Sessions::Native::Shield", free_immediately)]
struct Shield(Stepwise<export::Shield>);

impl Shield {
    fn new() -> Self {
        Self(Stepwise::new(export::Shield::default()))
    }

    /// The number of the session's messages, and the troubles met.
    fn learn(ruby: &Ruby, shield: &Self, pair: Value) -> Result<Option<Value>, Error> {
        let session = readable::one(ruby, pair)?;
        let messages = shield.0.step(ruby, |shield, cx| shield.learn(cx, &session).map(Some))?.unwrap_or_default();
        shield
            .0
            .account(ruby, |_, met| Builder::run(ruby, |make| make.tuple([make.size(messages), make.troubles(&met)])))
    }

    /// `kind` is the type of the part that `text` is from.
    fn hide(ruby: &Ruby, shield: &Self, text: Value, kind: Value) -> Result<Option<String>, Error> {
        let (text, kind) = (from_ruby::text(text)?, from_ruby::named(kind)?.unwrap_or(PartKind::Text));
        shield.0.step(ruby, |shield, _| shield.hide(&text, kind).map(Some))
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Shield", ruby.class_object())?;
    class.define_singleton_method("new", function!(Shield::new, 0))?;
    class.define_method("learn", method!(Shield::learn, 1))?;
    class.define_method("hide", method!(Shield::hide, 2))
}
