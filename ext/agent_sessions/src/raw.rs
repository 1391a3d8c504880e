//! The cell in a message's `raw` slot: the record's own bytes, and the Hash made from them on first use.

use std::sync::atomic::{AtomicUsize, Ordering};

use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::typed_data::Obj;
use magnus::{DataTypeFunctions, Error, Module, RModule, Ruby, TypedData, Value, gc, method};
use rb_sys::VALUE;

use crate::convert::Builder;

#[derive(TypedData)]
#[magnus(class = "Agent::Sessions::Native::Raw", free_immediately, mark, size, wb_protected, frozen_shareable)]
pub struct Raw {
    json: Box<str>,
    /// A `VALUE`, or 0 before the first use.
    hash: AtomicUsize,
}

impl DataTypeFunctions for Raw {
    fn mark(&self, marker: &gc::Marker) {
        // Marking this way pins the Hash, so compaction leaves the address good.
        self.built().into_iter().for_each(|hash| marker.mark(hash));
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.json.len()
    }
}

impl Raw {
    pub fn new(json: Box<str>) -> Self {
        Self { json, hash: AtomicUsize::new(0) }
    }

    fn built(&self) -> Option<Value> {
        // SAFETY: only `to_hash` stores here, and `mark` keeps what it stored alive and in place.
        Some(self.hash.load(Ordering::Relaxed))
            .filter(|hash| *hash != 0)
            .map(|hash| unsafe { Value::from_raw(hash as VALUE) })
    }

    fn to_hash(ruby: &Ruby, cell: Obj<Self>) -> Result<Value, Error> {
        if let Some(hash) = cell.built() {
            return Ok(hash);
        }
        let hash = Builder::run(ruby, |make| make.parsed(&cell.json, &[]))?;
        cell.hash.store(hash.as_raw() as usize, Ordering::Relaxed);
        // SAFETY: both objects are live. The cell may be older than the Hash, and the GC must be told.
        unsafe { rb_sys::rb_gc_writebarrier(cell.as_raw(), hash.as_raw()) };
        Ok(hash)
    }

    /// One value of the record, without building the rest.
    fn peek(ruby: &Ruby, cell: &Self, keys: Vec<String>) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.parsed(&cell.json, &keys.iter().map(String::as_str).collect::<Vec<_>>()))
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Raw", ruby.class_object())?;
    // SAFETY: a cell reaches another Ractor only frozen, and `freeze` has built its Hash by then.
    unsafe { rb_sys::rb_ext_ractor_safe(true) };
    class.define_method("to_hash", method!(Raw::to_hash, 0))?;
    class.define_method("peek", method!(Raw::peek, 1))?;
    // SAFETY: this restores the default for the methods that follow.
    unsafe { rb_sys::rb_ext_ractor_safe(false) };
    Ok(())
}
