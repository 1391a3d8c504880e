//! Formats that several agents share.

pub mod anthropic;
pub mod cline;
pub mod exit_code;
pub mod gemini;
pub mod markup;
pub mod opencode;
pub mod pi;
pub mod settings;
pub mod tables;
