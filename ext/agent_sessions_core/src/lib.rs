//! Finds and reads the session logs of AI coding agents. Knows nothing of Ruby.
//!
//! Data flows one way: [`source`] turns bytes into records, [`read`] and [`agents`] turn records into the facts of
//! [`model`], [`conversation`] turns facts into turns, and [`query`] and [`export`] answer from those.

pub mod agents;
pub mod archive;
pub mod conversation;
pub mod export;
pub mod follow;
pub mod json;
pub mod limits;
pub mod model;
pub mod os;
pub mod query;
pub mod read;
pub mod redact;
pub mod runtime;
pub mod source;
pub mod store;

pub use model::{Cancelled, Error};
pub use runtime::Context;
