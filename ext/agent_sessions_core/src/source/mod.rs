//! From bytes to records. Nothing here knows an agent.
//!
//! A function that takes a context takes something that is not there for empty, and reports any other failure.

pub mod buffers;
pub mod cell;
pub mod document;
pub mod excerpts;
pub mod file;
pub mod folder;
pub mod glob;
mod keywords;
pub mod line_filter;
mod line_scan;
pub mod lines;
pub mod list;
pub mod paths;
pub mod protobuf;
pub mod records;
mod salvage;
pub mod scan;
mod search_words;
pub mod sqlite;
pub mod yaml;
