//! What the sessions of one listing have in common: the files read for all of them, and what could not be read.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_sessions_core::runtime::{Diagnostics, SharedFiles, lock};
use agent_sessions_core::{Context, Error as CoreError};
use indexmap::IndexSet;
use magnus::typed_data::Obj;
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};

use crate::gvl;

#[magnus::wrap(class = "Agent::Sessions::Native::ListingState", free_immediately, frozen_shareable)]
pub struct ListingState {
    shared_files: SharedFiles,
    unreadable: Mutex<IndexSet<String>>,
    /// Nobody is going to ask for the warnings, so each goes to `Kernel#warn`.
    warns_aloud: AtomicBool,
}

impl ListingState {
    pub fn new(warns_aloud: bool) -> Self {
        Self { shared_files: SharedFiles::default(), unreadable: Mutex::default(), warns_aloud: warns_aloud.into() }
    }

    /// For a reading, which must see the store as it is now and not as it was listed.
    pub fn shared_files_for_a_query(&self) -> SharedFiles {
        self.shared_files.for_next_query()
    }

    /// Runs a listing or a lookup, and keeps what it could not read.
    pub fn run<T: Send, E: Into<CoreError>>(
        ruby: &Ruby,
        this: Obj<Self>,
        work: impl FnMut(&Context) -> Result<T, E> + Send,
    ) -> Result<T, Error> {
        let (value, met) = gvl::release(ruby, &this.shared_files, work)?;
        Self::keep(this, met)?;
        Ok(value)
    }

    pub fn keep(this: Obj<Self>, met: Diagnostics) -> Result<(), Error> {
        met.only_unreadable().iter().try_for_each(|diagnostic| Self::add(this, diagnostic.warning.text.clone()))
    }

    fn add(this: Obj<Self>, text: String) -> Result<(), Error> {
        let is_new = lock(&this.unreadable).insert(text.clone());
        if is_new && this.warns_aloud.load(Ordering::Relaxed) {
            let _: Value = this.funcall("warn_of", (text,))?;
        }
        Ok(())
    }

    fn warn_aloud(&self) {
        self.warns_aloud.store(true, Ordering::Relaxed);
    }

    fn warnings(&self) -> Vec<String> {
        lock(&self.unreadable).iter().cloned().collect()
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("ListingState", ruby.class_object())?;
    class.define_singleton_method("new", function!(ListingState::new, 1))?;
    class.define_method("add", method!(ListingState::add, 1))?;
    class.define_method("warn_aloud", method!(ListingState::warn_aloud, 0))?;
    class.define_method("warnings", method!(ListingState::warnings, 0))
}
