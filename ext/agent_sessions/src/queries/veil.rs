use agent_sessions_core::export;
use agent_sessions_core::model::PartKind;
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use super::readable;
use super::stepwise::Stepwise;
use crate::convert::{Builder, from_ruby};

#[magnus::wrap(class = "Agent::Sessions::Native::Veil", free_immediately)]
struct Veil(Stepwise<export::Veil>);

impl Veil {
    fn new() -> Self {
        Self(Stepwise::new(export::Veil::default()))
    }

    /// The number of the session's messages, and the troubles met.
    fn learn(ruby: &Ruby, veil: &Self, pair: Value) -> Result<Option<Value>, Error> {
        let session = readable::one(ruby, pair)?;
        let messages = veil.0.step(ruby, |veil, cx| veil.learn(cx, &session).map(Some))?.unwrap_or_default();
        veil.0.account(ruby, |_, met| Builder::run(ruby, |make| make.tuple([make.size(messages), make.troubles(&met)])))
    }

    /// `kind` is the type of the part that `text` is from.
    fn hide(ruby: &Ruby, veil: &Self, text: Value, kind: Value) -> Result<Option<String>, Error> {
        let (text, kind) = (from_ruby::text(text)?, from_ruby::named(kind)?.unwrap_or(PartKind::Text));
        veil.0.step(ruby, |veil, _| veil.hide(&text, kind).map(Some))
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Veil", ruby.class_object())?;
    class.define_singleton_method("new", function!(Veil::new, 0))?;
    class.define_method("learn", method!(Veil::learn, 1))?;
    class.define_method("hide", method!(Veil::hide, 2))
}
