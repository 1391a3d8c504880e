use std::sync::Arc;

use regex::bytes::Regex;

use super::{Live, Message, Request, Signal, Timestamp, Warning};

/// The point at which earlier messages gave way to a summary.
#[derive(Debug, Clone, PartialEq)]
pub struct Compaction {
    pub at: Option<Timestamp>,
    pub replaced_count: Option<usize>,
    /// The record as a JSON object.
    pub raw: Box<str>,
}

/// A record's place in a branching log. It comes just before the record's message, if there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub id: Option<String>,
    pub parent: Option<String>,
    pub has_message: bool,
}

/// One thing that a session's storage says.
#[derive(Debug, Clone, PartialEq)]
pub enum Fact {
    Message(Message),
    Request(Request),
    Compaction(Compaction),
    Link(Link),
    /// A name for the session. The highest rank wins, and among equals the last.
    Title {
        rank: u8,
        text: String,
    },
    /// A record that no agent has read, as a JSON object.
    Record {
        line: u64,
        json: Box<str>,
    },
    Warning(Warning),
    /// Only for [`Want::live`].
    Signal(Signal),
}

/// Which facts a pass is for, so that readers can skip the work for the others. Warnings always come.
#[derive(Debug, Clone, Default)]
pub struct Want {
    pub messages: bool,
    /// The input and output of tools. Without it, the text of those parts may be left empty.
    pub tool_text: bool,
    /// The times, folders and edits of tool calls, and which messages are copies.
    pub tool_details: bool,
    /// Only calls and how they ended are needed. Other messages, and what a tool printed, may be left out.
    pub only_outcomes: bool,
    pub raw: bool,
    pub events: bool,
    /// Replace pointers to large tool output with that output.
    pub spills: bool,
    pub images: bool,
    pub links: bool,
    pub requests: bool,
    /// The git branch of each request.
    pub branches: bool,
    pub compactions: bool,
    pub titles: bool,
    /// Only messages with a text that holds one of these words are needed; others may or may not come.
    pub containing: Option<Arc<Clues>>,
    /// The others must come too, but only to be counted.
    pub counts_others: bool,
    /// This record is one of those, so its message may have no parts.
    pub only_counts: bool,
    /// Tool calls and results are left out, and with them a message that has nothing else.
    pub without_tools: bool,
    /// The caller will most likely stop at one of the first messages, so nothing is read ahead.
    pub is_glance: bool,
    pub live: Option<Live>,
}

/// Words that JSON writes either as they are or as `\u` escapes.
#[derive(Debug)]
pub struct Clues {
    pub words: Vec<String>,
    /// Matches every line of JSON that could hold one of them.
    pub regex: Arc<Regex>,
}

impl Want {
    /// The whole conversation.
    pub fn messages() -> Self {
        Self { tool_text: true, spills: true, ..Self::dialogue() }
    }

    /// The conversation, and all that the log says of each tool call.
    pub fn tool_calls() -> Self {
        Self { tool_details: true, ..Self::messages() }
    }

    /// The conversation without what went to and came from tools.
    pub fn dialogue() -> Self {
        Self { messages: true, ..Self::default() }
    }

    /// The start of the dialogue.
    pub fn glance() -> Self {
        Self { is_glance: true, ..Self::dialogue() }
    }

    pub fn requests() -> Self {
        Self { requests: true, ..Self::default() }
    }

    pub fn compactions() -> Self {
        Self { compactions: true, ..Self::default() }
    }

    pub fn titles() -> Self {
        Self { titles: true, ..Self::default() }
    }
}
