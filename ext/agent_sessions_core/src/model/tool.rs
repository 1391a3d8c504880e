//! What a log says of a tool call, beyond the text of its input and its result.

use std::borrow::Cow;
use std::time::Duration;

use strum::{EnumString, IntoStaticStr};

use super::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToolKind {
    Shell,
    Read,
    Edit,
    Search,
    Web,
    Subagent,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToolStatus {
    Ok,
    Failed,
    /// The person, or a rule of theirs, refused. That is no failure of the tool.
    Denied,
    Unanswered,
}

/// On a call or on its result. Readers fill it in only for [`Want::tool_details`](super::Want), but for the namespace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ToolDetails {
    /// The MCP server or the group of tools, where the name does not have it.
    pub namespace: Option<String>,
    /// What relative paths start from, where that need not be the project.
    pub directory: Option<String>,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// Only where the agent timed the tool itself.
    pub duration: Option<Duration>,
    /// The commands that ran, each as its words, where the input does not show them.
    pub commands: Vec<Vec<String>>,
    /// The edits that the agent says it made. One with an empty path is of the file that the input names.
    pub edits: Vec<FileEdit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: String,
    pub moved_to: Option<String>,
    pub change: TextChange,
}

/// What became of a file's text, as exactly as the log tells.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TextChange {
    Unknown,
    /// The hunks of a unified diff.
    Hunks(String),
    /// Pieces before and after, whose places in the file are not known.
    Replaced(Vec<(String, String)>),
    /// The whole file before and after.
    Rewritten(String, String),
    Created(String),
    /// The whole new text. There may have been an old one.
    Written(String),
    Deleted(Option<String>),
}

impl FileEdit {
    pub fn new(path: String, change: TextChange) -> Self {
        Self { path, moved_to: None, change }
    }

    /// A change to the file that the call's own input names.
    pub fn at_input_path(change: TextChange) -> Self {
        Self::new(String::new(), change)
    }
}

impl TextChange {
    /// The hunks in a unified diff of one file, without whatever is around them. `None` if it has none.
    pub fn of_unified_diff(diff: &str) -> Option<Self> {
        let lines = diff.split_inclusive('\n').skip_while(|line| !line.starts_with("@@ -"));
        let hunks: String = lines.take_while(|line| line.starts_with(['@', ' ', '+', '-', '\\', '\r', '\n'])).collect();
        (!hunks.is_empty()).then(|| Self::Hunks(format!("{}\n", hunks.trim_end_matches('\n'))))
    }
}

impl ToolDetails {
    /// A tool's name with its namespace.
    pub fn qualified<'a>(&self, name: &'a str) -> Cow<'a, str> {
        match self.namespace.as_deref() {
            None => name.into(),
            Some(server) if server.starts_with("mcp__") => {
                format!("{}__{}", server.trim_end_matches('_'), name.trim_start_matches('_')).into()
            }
            Some(group) => format!("{group}.{name}").into(),
        }
    }

    /// Takes the two ends of a run that the agent timed.
    pub fn ran_between(&mut self, start: Option<Timestamp>, end: Option<Timestamp>) {
        self.finished_at = end;
        let millis = start.zip(end).and_then(|(start, end)| end.millis().checked_sub(start.millis()));
        self.duration = millis.and_then(|millis| millis.try_into().ok()).map(Duration::from_millis);
    }
}
