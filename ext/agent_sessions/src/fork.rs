//! Making `fork` wait for the work that runs without the GVL. The only part of the binding that is for Unix alone.

use agent_sessions_core::source::sqlite::fork as sqlite;

use crate::workers;

pub fn guard() {
    // SAFETY: the handlers that run in the child touch only atomics, and Ruby never unloads an extension.
    unsafe {
        libc::pthread_atfork(Some(sqlite::prepare), Some(sqlite::in_parent), Some(sqlite::in_child));
        libc::pthread_atfork(Some(workers::prepare), Some(workers::in_parent), Some(workers::in_child));
    }
}
