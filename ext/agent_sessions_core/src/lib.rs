//! Finds and reads the session logs of AI coding agents. Knows nothing of Ruby.
//!
//! Data flows one way: [`source`] turns bytes into records, [`agents`] turns records into the
//! facts of [`model`], and [`query`] answers questions from those facts.

pub mod agents;
pub mod context;
pub mod export;
pub mod gate;
pub mod json;
pub mod limits;
pub mod model;
pub mod os;
pub mod query;
pub mod read;
pub mod redact;
pub mod source;
pub mod store;

pub use context::Context;
pub use model::{Cancelled, Error};
