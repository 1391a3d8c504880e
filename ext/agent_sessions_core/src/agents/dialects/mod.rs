//! Formats that several agents share.

pub mod anthropic;
pub mod gemini;
pub mod markup;
