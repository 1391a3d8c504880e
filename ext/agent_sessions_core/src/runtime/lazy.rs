//! Statics that are made on first use.
//!
//! Here a second thread waits on a mutex. With `OnceLock` or `LazyLock` it would park, which on macOS can crash a
//! forked child.

use std::ops::Deref;
use std::sync::Mutex;

use super::lock;

/// Stands in for `OnceLock`.
#[derive(Debug)]
#[expect(clippy::disallowed_types, reason = "only the thread that holds `turn` ever initialises it")]
pub struct MadeOnce<T> {
    value: std::sync::OnceLock<T>,
    turn: Mutex<()>,
}

impl<T> MadeOnce<T> {
    #[expect(clippy::disallowed_types, reason = "as for the type")]
    pub const fn empty() -> Self {
        Self { value: std::sync::OnceLock::new(), turn: Mutex::new(()) }
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.value.get().unwrap_or_else(|| {
            let _turn = lock(&self.turn);
            self.value.get_or_init(make)
        })
    }
}

/// Stands in for `LazyLock`.
pub struct Lazy<T> {
    value: MadeOnce<T>,
    make: fn() -> T,
}

impl<T> Lazy<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { value: MadeOnce::empty(), make }
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.get_or_init(self.make)
    }
}
