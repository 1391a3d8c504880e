//! A read in progress. The GC owns it, because an abandoned `Enumerator` runs neither `ensure` nor `Drop`.

use std::collections::VecDeque;

use agent_sessions_core::model::Fact;
use agent_sessions_core::read::{self, Reading};
use agent_sessions_core::runtime::{Diagnostics, SharedFiles};
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use crate::convert::{Builder, from_ruby};
use crate::gvl;
use crate::slot::Slot;

/// What an open cursor holds, roughly. Telling the GC makes it close abandoned ones before descriptors run out.
const WEIGHT: isize = 256 * 1024;
/// The fewer objects are alive at once, the less the GC has to mark.
pub const FACTS_AT_ONCE: usize = 128;
/// An allocation that Ruby counts at once.
const NOTICED_BYTES: usize = 16 * 1024;

#[magnus::wrap(class = "Agent::Sessions::Native::Cursor", free_immediately)]
pub struct Cursor(Slot<State>);

struct State {
    reading: Reading,
    shared_files: SharedFiles,
    /// Read, and not yet made into objects. Handing these over needs no release of the GVL, which is slow to win back.
    ready: VecDeque<Fact>,
}

impl Cursor {
    /// `met` is what went wrong on the way to opening it.
    pub fn new(ruby: &Ruby, reading: Reading, shared_files: SharedFiles, met: &Diagnostics) -> Self {
        ruby.gc_adjust_memory_usage(WEIGHT);
        Self(Slot::new(State { reading, shared_files, ready: as_facts(met).collect() }))
    }

    fn records(ruby: &Ruby, path: Value) -> Result<Self, Error> {
        Ok(Self::new(ruby, read::records(from_ruby::path(path)?), SharedFiles::default(), &Diagnostics::default()))
    }

    /// An Array of facts and whether they are all messages, or `nil` at the end.
    fn next_batch(ruby: &Ruby, cursor: &Self) -> Result<Option<Value>, Error> {
        cursor.0.with(ruby, |state| {
            if state.ready.is_empty() && !state.refill(ruby)? {
                return Ok(None);
            }
            let count = state.ready.len().min(FACTS_AT_ONCE);
            let raw_bytes = |fact: &Fact| match fact {
                Fact::Message(message) => Some(message.raw.as_ref().map_or(0, |raw| raw.len())),
                _ => None,
            };
            let only_messages = state.ready.range(..count).all(|fact| raw_bytes(fact).is_some());
            tell_the_gc(ruby, state.ready.range(..count).filter_map(raw_bytes).sum());
            let facts = state.ready.drain(..count);
            Builder::run(ruby, |make| {
                make.tuple([make.array(facts, |fact| make.fact(fact)), make.boolean(only_messages)])
            })
            .map(Some)
        })
    }

    fn close(ruby: &Ruby, cursor: &Self) {
        ruby.gc_adjust_memory_usage(-WEIGHT);
        cursor.0.close();
    }
}

impl State {
    /// `false` at the end.
    fn refill(&mut self, ruby: &Ruby) -> Result<bool, Error> {
        if self.reading.is_finished() {
            return Ok(false);
        }
        let reading = &mut self.reading;
        let (facts, met) = gvl::release(ruby, &self.shared_files, |cx| reading.next_batch_with_warnings(cx))?;
        self.ready = facts.unwrap_or_default().into();
        as_facts(&met).rev().for_each(|warning| self.ready.push_front(warning));
        Ok(true)
    }
}

/// Ruby weighs what it is told only when it next allocates, which short texts beside huge records never make it do.
pub fn tell_the_gc(ruby: &Ruby, bytes: usize) {
    ruby.gc_adjust_memory_usage(bytes as isize);
    if bytes >= 4 * NOTICED_BYTES {
        ruby.str_buf_new(NOTICED_BYTES);
    }
}

fn as_facts(met: &Diagnostics) -> impl DoubleEndedIterator<Item = Fact> {
    met.iter().map(|diagnostic| Fact::Warning(diagnostic.warning.clone()))
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Cursor", ruby.class_object())?;
    class.define_singleton_method("records", function!(Cursor::records, 1))?;
    class.define_method("next_batch", method!(Cursor::next_batch, 0))?;
    class.define_method("close", method!(Cursor::close, 0))
}
