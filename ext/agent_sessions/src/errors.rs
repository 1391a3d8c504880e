//! The core's errors as Ruby exceptions.

use agent_sessions_core::Error as CoreError;
use magnus::{Error, Ruby};

use crate::classes;

pub fn to_ruby(ruby: &Ruby, error: CoreError) -> Error {
    let class = match error {
        CoreError::HomeNotResolvable => classes::error(ruby, "HomeNotResolvable"),
        CoreError::UnreadableStore { .. } => classes::error(ruby, "UnreadableStore"),
        CoreError::CannotWrite { .. } => classes::error(ruby, "OutputError"),
        CoreError::InvalidArgument(_) => ruby.exception_arg_error(),
        CoreError::UnknownHome { .. } | CoreError::CannotRedact(_) | CoreError::Cancelled => {
            classes::error(ruby, "Error")
        }
    };
    Error::new(class, error.to_string())
}

pub fn argument(ruby: &Ruby, message: impl Into<String>) -> Error {
    Error::new(ruby.exception_arg_error(), message.into())
}

/// A cursor is advanced with the GVL released, so two threads could try at once.
pub fn busy(ruby: &Ruby) -> Error {
    Error::new(ruby.exception_thread_error(), "this read is in use by another thread")
}
