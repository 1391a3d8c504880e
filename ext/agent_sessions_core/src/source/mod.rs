//! From bytes to records. Nothing here knows an agent.

pub mod document;
pub mod file;
pub mod lines;
mod needles;
pub mod protobuf;
pub mod records;
mod salvage;
pub mod sieve;
pub mod sqlite;
pub mod walk;
pub mod yaml;
