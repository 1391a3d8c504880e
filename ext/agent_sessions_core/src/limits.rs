//! The bounds that keep memory in check, whatever a log holds.

pub use crate::json::{MAX_NESTING, MAX_VALUES};

/// The largest line, database value or JSON document that is read, after decompression.
pub const MAX_RECORD_BYTES: usize = 64_000_000;

/// The most records on one line, or messages in one document. Each takes far more memory than its two brackets.
pub const MAX_RECORDS: usize = 100_000;

/// The most parts that one record gives a message.
pub const MAX_PARTS: usize = 10_000;

/// The largest file that replaces a pointer to a tool's output.
pub const MAX_SPILL_BYTES: usize = 4_000_000;

/// Warnings kept word for word by one reader or query; the rest are counted.
pub const MAX_WARNINGS: usize = 1000;
