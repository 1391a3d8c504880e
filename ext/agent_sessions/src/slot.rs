//! The state of a Ruby object that does its work a step at a time.

use std::sync::{Mutex, TryLockError};

use magnus::{Error, Ruby};

use crate::errors;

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
