//! An agent's tools as data: what kind each is, and where its input has the command, the path or the edit.
//!
//! Names and keys are lists separated by spaces. Of several keys, the first that an input has is used. `a.b` is
//! the key `b` in the object under `a`.

use super::names::is_among;
use crate::json::Json;
use crate::model::{FileEdit, ToolKind};

#[derive(Debug, Clone, Copy)]
pub struct Toolbox {
    /// The first row that fits a call decides. A tool in none is of the kind `Other`.
    pub tools: &'static [Tool],
    /// The keys of the folder that a call runs in.
    pub directory: &'static str,
    /// The keys of the text that an edit replaces, and of what replaces it. An input may have such pairs in `edits`,
    /// `edit` or `content`.
    pub old_text: &'static str,
    pub new_text: &'static str,
    /// The keys of a whole file's text.
    pub whole_text: &'static str,
    /// How a failed result begins when the person, or a rule of theirs, refused the call.
    pub refusals: &'static [&'static str],
}

#[derive(Debug, Clone, Copy)]
pub struct Tool {
    pub kind: ToolKind,
    names: &'static str,
    /// The keys of its command, path, pattern or task.
    pub subject: &'static str,
    /// For one tool that does several things: a key, and the value for which this row holds.
    condition: Option<(&'static str, &'static str)>,
    pub manner: Manner,
}

#[derive(Debug, Clone, Copy)]
pub enum Manner {
    Usual,
    /// Makes a file that was not there.
    Creates,
    Deletes,
    /// Its input may be a patch in a form of its own, and this finds the paths in it.
    NamesFiles(fn(Json) -> Vec<String>),
    /// Its input may have edits in a notation of its own, and this finds them.
    SpellsEdits(fn(Json) -> Vec<FileEdit>),
    /// Its input is a program that calls other tools, and this finds them in it.
    RunsScript(fn(&str) -> Script),
}

/// What a script is seen to do.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Script {
    pub commands: Vec<String>,
    pub patches: Vec<String>,
}

impl Toolbox {
    pub const EMPTY: Self =
        Self { tools: &[], directory: "", old_text: "", new_text: "", whole_text: "", refusals: &[] };

    pub fn find(&self, name: &str, input: Json) -> Option<&'static Tool> {
        let holds = |tool: &Tool| tool.condition.is_none_or(|(key, value)| input.get(key).equals(value));
        self.tools.iter().find(|tool| is_among(name, tool.names) && holds(tool))
    }
}

impl Tool {
    pub const fn new(kind: ToolKind, names: &'static str, subject: &'static str) -> Self {
        Self { kind, names, subject, condition: None, manner: Manner::Usual }
    }

    pub const fn when(self, key: &'static str, value: &'static str) -> Self {
        Self { condition: Some((key, value)), ..self }
    }

    pub const fn that(self, manner: Manner) -> Self {
        Self { manner, ..self }
    }
}
