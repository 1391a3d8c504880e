//! What a call into the core runs on: its context, the worker threads, and their safety across `fork`.

mod context;
mod diagnostics;
pub mod executor;
pub mod fork;
mod lazy;
mod shared_files;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use context::Context;
pub use diagnostics::{Diagnostic, Diagnostics};
pub use lazy::{Lazy, MadeOnce};
pub use shared_files::SharedFiles;

/// A panic on another thread is on its way to the caller already, so poison adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
