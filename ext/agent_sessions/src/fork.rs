//! Making `fork` wait for the work that runs without the GVL. The only part of the binding that is for Unix alone.

use agent_sessions_core::source::sqlite::fork as sqlite;

use crate::read_ahead::{after_fork, before_fork};

pub fn guard() {
    // SAFETY: the handlers touch only atomics, and Ruby never unloads an extension.
    unsafe {
        libc::pthread_atfork(Some(sqlite::prepare), Some(sqlite::in_parent), Some(sqlite::in_child));
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork));
    }
}
