//! A static that is made on first use.

use std::ops::Deref;
use std::sync::{Mutex, OnceLock};

use super::lock;

/// `LazyLock`, except that a second thread waits on a mutex. With `LazyLock` it would park, which on macOS can
/// crash a forked child.
pub struct Lazy<T> {
    value: OnceLock<T>,
    turn: Mutex<()>,
    make: fn() -> T,
}

impl<T> Lazy<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { value: OnceLock::new(), turn: Mutex::new(()), make }
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.get().unwrap_or_else(|| {
            let _turn = lock(&self.turn);
            self.value.get_or_init(self.make)
        })
    }
}
