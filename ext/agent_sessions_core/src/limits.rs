//! The bounds that keep memory in check, whatever a log holds.

pub use crate::json::MAX_NESTING;

/// The largest line, database value or JSON document that is read, after decompression.
pub const MAX_RECORD_BYTES: usize = 64_000_000;

/// The largest file that replaces a pointer to a tool's output.
pub const MAX_SPILL_BYTES: usize = 4_000_000;

/// Warnings kept word for word by one reader or query; the rest are counted.
pub const MAX_WARNINGS: usize = 1000;
