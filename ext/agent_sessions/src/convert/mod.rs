//! Values in both directions.

mod diagnostics;
mod facts;
pub mod from_ruby;
mod json;
mod objects;
mod session;

pub use objects::{Builder, NIL};
pub use session::SessionOrigin;
