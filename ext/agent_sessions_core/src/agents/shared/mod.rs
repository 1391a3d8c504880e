//! What several agents have in common.

pub mod anthropic;
pub mod document;
pub mod draft;
pub mod genai;
pub mod markup;
pub mod names;
pub mod pages;
pub mod stat;
pub mod title;
