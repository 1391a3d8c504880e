//! JSON as Ruby's `JSON.parse` reads it, without building a tree.
//!
//! One pass checks a record and notes where each value lies. Strings and numbers are decoded only
//! when asked for, and a field of the wrong type reads as absent.

pub(crate) mod block;
mod escape;
mod generate;
mod parse;
mod string;
mod unescape;
mod value;

pub use generate::{quote, with_member};
pub use parse::{Fault, MAX_NESTING, MAX_VALUES, Parser};
pub use unescape::unescape;
pub use value::{Document, Json, Kind};
