//! Running the core with the GVL released, so that other threads run and interrupts get through.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use agent_sessions_core::runtime::{Diagnostics, SharedFiles, executor, fork, lock};
use agent_sessions_core::{Context, Error as CoreError};
use magnus::{Error, Ruby};

use crate::errors;

/// Return to us, rather than raise through Rust frames, when an interrupt is pending.
const INTR_FAIL: i32 = rb_sys::RB_NOGVL_INTR_FAIL as i32;
const UBF_ASYNC_SAFE: i32 = rb_sys::RB_NOGVL_UBF_ASYNC_SAFE as i32;
const POLL: Duration = Duration::from_millis(10);

/// Runs `work`, which must be safe to run again after it has been cancelled. Gives what it reported, too.
///
/// Ruby does not say whether an interrupt is a `Timeout` or a harmless signal, so the first one stops
/// the work. If nothing is raised, the work runs again on a worker, where further signals cannot disturb it.
pub fn release<T: Send, E: Into<CoreError>>(
    ruby: &Ruby,
    shared_files: &SharedFiles,
    mut work: impl FnMut(&Context) -> Result<T, E> + Send,
) -> Result<(T, Diagnostics), Error> {
    let (stop, mut met) = (Arc::new(AtomicBool::new(false)), Diagnostics::default());
    let mut attempt = || {
        let _inside = fork::enter();
        let cx = Context::new(stop.clone(), shared_files.clone());
        // The next attempt may not come by the same closed file again, and counts its own damage.
        cx.report_all(std::mem::take(&mut met).only_unreadable());
        let result = work(&cx).map_err(Into::into);
        met = cx.take_diagnostics();
        result
    };
    let mut was_cancelled = false;
    let result = loop {
        let on_a_worker = if was_cancelled { supervised(ruby, &stop, &mut attempt)? } else { None };
        match on_a_worker.or_else(|| without_gvl(&stop, &mut attempt)) {
            Some(Err(CoreError::Cancelled)) => was_cancelled = true,
            Some(result) => break result,
            None => {}
        }
        ruby.thread_check_ints()?;
        stop.store(false, Ordering::Relaxed);
    };
    Ok((result.map_err(|error| errors::to_ruby(ruby, error))?, met))
}

/// Waits for `work` on a worker, and stops it only if an interrupt raises. `None` if no worker is free.
fn supervised<T: Send>(ruby: &Ruby, stop: &AtomicBool, work: impl FnOnce() -> T + Send) -> Result<Option<T>, Error> {
    let (outcome, done, ignored) = (Mutex::new(None), Condvar::new(), AtomicBool::new(false));
    let job = || {
        let result = catch_unwind(AssertUnwindSafe(work));
        *lock(&outcome) = Some(result);
        done.notify_one();
    };
    let wait = || {
        loop {
            without_gvl(&ignored, || drop(done.wait_timeout_while(lock(&outcome), POLL, |outcome| outcome.is_none())));
            if let Some(result) = lock(&outcome).take() {
                return Ok(result.unwrap_or_else(|panic| resume_unwind(panic)));
            }
            ruby.thread_check_ints().inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
        }
    };
    executor::beside(job, wait).transpose()
}

/// `None` if an interrupt was pending, and `work` did not run. `flag` is set when one arrives later.
fn without_gvl<T: Send, F: FnOnce() -> T + Send>(flag: &AtomicBool, work: F) -> Option<T> {
    type Call<F, T> = (Option<F>, Option<thread::Result<T>>);

    unsafe extern "C" fn run<T, F: FnOnce() -> T>(call: *mut c_void) -> *mut c_void {
        // SAFETY: this is the `call` below, which nothing else touches until `rb_nogvl` returns.
        let (work, result) = unsafe { &mut *call.cast::<Call<F, T>>() };
        *result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
        std::ptr::null_mut()
    }

    unsafe extern "C" fn unblock(flag: *mut c_void) {
        // SAFETY: this is `flag`, which outlives the call. An atomic store is safe in a signal handler.
        unsafe { &*flag.cast::<AtomicBool>() }.store(true, Ordering::Relaxed);
    }

    let mut call: Call<F, T> = (Some(work), None);
    let flag = std::ptr::from_ref(flag).cast_mut().cast();
    // SAFETY: we hold the GVL, and `work` is `Send`, which no Ruby value is.
    unsafe {
        rb_sys::rb_nogvl(Some(run::<T, F>), (&raw mut call).cast(), Some(unblock), flag, INTR_FAIL | UBF_ASYNC_SAFE)
    };
    call.1.map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
}
