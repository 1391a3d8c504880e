use agent_sessions_core::query::WithoutCopies;
use agent_sessions_core::query::prompts::{Prompt, Prompts};
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Module, Object, RArray, RModule, Ruby, Value, function, method};

use super::stepwise::Stepwise;
use super::{Progress, period, readable};
use crate::convert::Builder;

#[magnus::wrap(class = "Agent::Sessions::Native::AllPrompts", free_immediately)]
struct AllPrompts(Stepwise<WithoutCopies<Prompts>>);

impl AllPrompts {
    fn new(ruby: &Ruby, pairs: RArray, bounds: Value) -> Result<Self, Error> {
        Ok(Self(Stepwise::new(WithoutCopies::new(readable::all(ruby, pairs)?, Prompts(period(ruby, bounds)?)))))
    }

    /// Pairs of a Session and its next prompts, and the troubles met on the way; `nil` at the end.
    fn step(ruby: &Ruby, this: &Self, pairs: RArray, progress: &Progress) -> Result<Option<Value>, Error> {
        let Some(finds) = this.0.step(ruby, |prompts, cx| prompts.step(cx, &progress.0))? else { return Ok(None) };
        let row = |make: &Builder, one: &Prompt| {
            make.tuple([make.size(one.index), make.time(one.at), make.string(&one.text)])
        };
        let rows = ruby.ary_new();
        for (member, prompts) in finds.iter().filter(|(_, prompts)| !prompts.is_empty()) {
            let session = readable::session_of(ruby, pairs, member)?;
            rows.push((session, Builder::run(ruby, |make| make.array(prompts, |one| row(make, one)))?))?;
        }
        this.0.account(ruby, |_, met| Builder::run(ruby, |make| make.tuple([rows.as_raw(), make.troubles(&met)])))
    }

    fn close(&self) {
        self.0.close();
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("AllPrompts", ruby.class_object())?;
    class.define_singleton_method("new", function!(AllPrompts::new, 2))?;
    class.define_method("step", method!(AllPrompts::step, 2))?;
    class.define_method("close", method!(AllPrompts::close, 0))
}
