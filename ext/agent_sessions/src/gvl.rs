//! Running the core with the GVL released, so that other threads run and interrupts get through.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use agent_sessions_core::{Context, Error as CoreError};
use magnus::{Error, Ruby};

use crate::errors;
use crate::workers::Workers;

/// Return to us, rather than raise through Rust frames, when an interrupt is pending.
const INTR_FAIL: i32 = rb_sys::RB_NOGVL_INTR_FAIL as i32;
const UBF_ASYNC_SAFE: i32 = rb_sys::RB_NOGVL_UBF_ASYNC_SAFE as i32;
const POLL: Duration = Duration::from_millis(10);

/// Runs `work`, which must be safe to run again after it has been cancelled.
///
/// Ruby does not say whether an interrupt is a `Timeout` or a harmless signal, so the first one stops
/// the work. If nothing is raised, the work runs again on a thread that further signals cannot disturb.
pub fn release<T: Send, E: Into<CoreError>>(
    ruby: &Ruby,
    mut work: impl FnMut(&Context) -> Result<T, E> + Send,
) -> Result<T, Error> {
    let stop = Arc::new(AtomicBool::new(false));
    let mut run = || work(&Context::new(stop.clone()).with_helpers(Arc::new(Workers))).map_err(Into::into);
    let result = loop {
        match without_gvl(&stop, &mut run) {
            Some(Err(CoreError::Cancelled)) => {
                ruby.thread_check_ints()?;
                stop.store(false, Ordering::Relaxed);
                break supervised(ruby, &stop, run)?;
            }
            Some(result) => break result,
            None => ruby.thread_check_ints()?,
        }
        stop.store(false, Ordering::Relaxed);
    };
    result.map_err(|error| errors::to_ruby(ruby, error))
}

/// Waits for `work` on another thread, and stops it only if an interrupt raises.
fn supervised<T: Send>(ruby: &Ruby, stop: &AtomicBool, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    let (waiter, done, woken) = (thread::current(), AtomicBool::new(false), AtomicBool::new(false));
    thread::scope(|scope| {
        let job = || {
            let result = work();
            done.store(true, Ordering::Release);
            waiter.unpark();
            result
        };
        let worker = thread::Builder::new()
            .spawn_scoped(scope, job)
            .map_err(|error| Error::new(ruby.exception_thread_error(), error.to_string()))?;
        while !done.load(Ordering::Acquire) && !worker.is_finished() {
            without_gvl(&woken, || thread::park_timeout(POLL));
            ruby.thread_check_ints().inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
        }
        Ok(worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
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
