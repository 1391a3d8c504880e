//! A read in progress. The GC owns it, because an abandoned `Enumerator` runs neither `ensure` nor `Drop`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, TryLockError};

use agent_sessions_core::model::Fact;
use agent_sessions_core::read::{self, Reading};
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use crate::convert::{Builder, from_ruby};
use crate::read_ahead::ReadAhead;
use crate::{errors, gvl};

/// What an open cursor holds at most, between batches. Telling the GC makes it close abandoned ones before descriptors run out.
const WEIGHT: isize = 256 * 1024;

#[magnus::wrap(class = "Agent::Sessions::Native::Cursor", free_immediately)]
pub struct Cursor {
    reading: Slot<ReadAhead>,
    weighed: AtomicBool,
}

/// Holds a thing that is taken out while it is being used, so that no lock is held while Ruby code runs.
pub struct Slot<T>(Mutex<State<T>>);

enum State<T> {
    Idle(T),
    InUse,
    Closed,
}

impl<T> Slot<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(State::Idle(value)))
    }

    fn swap(&self, state: State<T>) -> State<T> {
        match self.0.try_lock() {
            Ok(mut slot) => std::mem::replace(&mut slot, state),
            Err(TryLockError::Poisoned(_) | TryLockError::WouldBlock) => State::InUse,
        }
    }

    /// `None` once the slot is closed.
    pub fn with<R>(
        &self,
        ruby: &Ruby,
        work: impl FnOnce(&mut T) -> Result<Option<R>, Error>,
    ) -> Result<Option<R>, Error> {
        match self.swap(State::InUse) {
            State::InUse => Err(errors::busy(ruby)),
            State::Closed => {
                self.close();
                Ok(None)
            }
            State::Idle(mut value) => {
                let result = work(&mut value);
                self.swap(State::Idle(value));
                result
            }
        }
    }

    pub fn close(&self) {
        self.swap(State::Closed);
    }
}

impl Cursor {
    pub fn new(reading: Reading) -> Self {
        Self { reading: Slot::new(ReadAhead::new(reading)), weighed: AtomicBool::new(false) }
    }

    fn records(path: Value) -> Result<Self, Error> {
        Ok(Self::new(read::records(from_ruby::path(path)?)))
    }

    /// An Array of facts and whether they are all messages, or `nil` at the end.
    fn next_batch(ruby: &Ruby, cursor: &Self) -> Result<Option<Value>, Error> {
        let advance = |reading: &mut ReadAhead| {
            let batch = reading.ready().map_or_else(|| gvl::release(ruby, |cx| reading.next_batch(cx)), Ok)?;
            reading.keep_ahead();
            Ok(batch)
        };
        let Some(facts) = cursor.reading.with(ruby, advance)? else { return Ok(None) };
        let raw_bytes = |fact: &Fact| {
            if let Fact::Message(message) = fact { message.raw.as_ref().map_or(0, |raw| raw.len()) } else { 0 }
        };
        let weight = if cursor.weighed.swap(true, Ordering::Relaxed) { 0 } else { WEIGHT };
        ruby.gc_adjust_memory_usage(facts.iter().map(raw_bytes).sum::<usize>() as isize + weight);
        let only_messages = facts.iter().all(|fact| matches!(fact, Fact::Message(_)));
        Builder::run(ruby, |make| make.tuple([make.array(facts, |fact| make.fact(fact)), make.boolean(only_messages)]))
            .map(Some)
    }

    fn close(&self) {
        self.reading.close();
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Cursor", ruby.class_object())?;
    class.define_singleton_method("records", function!(Cursor::records, 1))?;
    class.define_method("next_batch", method!(Cursor::next_batch, 0))?;
    class.define_method("close", method!(Cursor::close, 0))
}
