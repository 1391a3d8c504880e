//! Work that one thread does, and that others may join for as long as it lasts.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, RwLock};

use agent_sessions_core::context::{lock, spin_until};

#[derive(Default)]
pub struct Offer {
    /// Whoever runs the work holds this for reading.
    work: RwLock<Option<&'static (dyn Fn() + Sync)>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Offer {
    /// Calls `announce`, runs `work`, and waits for those who joined in.
    pub fn open(&self, work: &(dyn Fn() + Sync), announce: impl FnOnce()) {
        struct Closing<'a>(&'a Offer);

        impl Drop for Closing<'_> {
            fn drop(&mut self) {
                self.0.set(None);
            }
        }

        let closing = Closing(self);
        // SAFETY: the reference is used only under the read lock, and `closing` takes it back under the write lock
        // before this function returns or unwinds.
        self.set(Some(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) }));
        announce();
        work();
        drop(closing);
        if let Some(panic) = lock(&self.panic).take() {
            resume_unwind(panic);
        }
    }

    /// Joins in the work, unless it is over.
    pub fn take_up(&self) {
        let held = self.work.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(Err(panic)) = held.map(|work| catch_unwind(AssertUnwindSafe(work))) {
            *lock(&self.panic) = Some(panic);
        }
    }

    fn set(&self, work: Option<&'static (dyn Fn() + Sync)>) {
        spin_until(|| self.work.try_write().is_ok());
        *self.work.write().unwrap_or_else(PoisonError::into_inner) = work;
    }
}
