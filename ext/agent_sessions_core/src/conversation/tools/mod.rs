//! One shape for a tool call, whichever agent made it.

mod action;
pub mod diff;
mod patch;
pub mod paths;
pub mod shell;
pub mod text;

use std::time::Duration;

use self::action::Action;
use self::diff::FileDiff;
use crate::agents::Toolbox;
use crate::model::{FileEdit, Part, TextChange, Timestamp, ToolDetails, ToolKind, ToolStatus};

/// A call as the log has it, with its result.
#[derive(Debug, Clone, PartialEq)]
pub struct Exchange {
    /// `None` for a result whose call is not in the log.
    pub call: Option<Part>,
    pub result: Option<Part>,
    /// The time of the result's message, if that is not the call's own.
    pub answered_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: Option<String>,
    /// With its namespace.
    pub name: Option<String>,
    pub kind: ToolKind,
    pub status: ToolStatus,
    pub exit_code: Option<i32>,
    pub input: String,
    pub result: Option<Part>,
    pub command: Option<String>,
    /// What it searched for, fetched or delegated.
    pub topic: Option<String>,
    pub files_read: Vec<String>,
    /// What it changed, or asked to change.
    pub edits: Vec<FileEdit>,
    /// The log says that the edits were made, also if something after them failed.
    pub is_applied: bool,
    /// The members of the input that `edits` show in full. An empty name stands for the whole input.
    pub edit_arguments: Vec<String>,
    pub at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub duration: Option<Duration>,
}

impl ToolCall {
    /// Paths stay as the log wrote them where neither the call nor `project` says what they are relative to.
    pub fn new(exchange: Exchange, at: Option<Timestamp>, toolbox: &Toolbox, project: Option<&str>) -> Self {
        let Exchange { call, mut result, answered_at } = exchange;
        let status = status_of(call.as_ref(), result.as_ref(), toolbox);
        let mut call = call.unwrap_or_else(|| {
            Part::tool_use(result.as_ref().and_then(|result| result.name.clone()), None, String::new())
        });
        let [asked, ran]: [ToolDetails; 2] = [Some(&mut call), result.as_mut()]
            .map(|part| part.and_then(|part| part.details.take()).map(|details| *details).unwrap_or_default());
        let input = call.text.unwrap_or_default();
        // An MCP server's tool is not the agent's own, whatever it is called.
        let is_foreign = asked.namespace.as_ref().is_some_and(|namespace| namespace.starts_with("mcp__"));
        let name = call.name.as_deref().map(|name| asked.qualified(name).into_owned());
        let mut action = Action::of(
            if is_foreign { &Toolbox::EMPTY } else { toolbox },
            call.name.as_deref().unwrap_or_default(),
            &input,
        );
        let is_recorded = action.take_record(&ran.commands, if ran.edits.is_empty() { asked.edits } else { ran.edits });
        action.resolve_paths(asked.directory.as_deref().or(project));
        Self {
            id: call.call_id,
            name,
            kind: action.kind,
            status,
            exit_code: result.as_ref().and_then(|result| result.exit_code),
            input,
            result,
            command: action.commands.into_iter().reduce(|all, more| all + "\n" + &more),
            topic: action.topic,
            files_read: action.files_read,
            edits: action.edits,
            is_applied: status == ToolStatus::Ok || is_recorded,
            edit_arguments: action.edit_arguments,
            at: asked.started_at.or(at),
            finished_at: ran.finished_at.or(asked.finished_at).or(answered_at),
            duration: ran.duration.or(asked.duration),
        }
    }

    pub fn output(&self) -> Option<&str> {
        self.result.as_ref().map(|result| result.text.as_deref().unwrap_or_default())
    }

    /// The files that it read or changed, each once.
    pub fn files(&self) -> Vec<&str> {
        let changed = self.edits.iter().flat_map(|edit| std::iter::once(&edit.path).chain(&edit.moved_to));
        let all: indexmap::IndexSet<_, foldhash::fast::RandomState> =
            self.files_read.iter().chain(changed).map(String::as_str).collect();
        all.into_iter().collect()
    }

    /// What says most about the call: its command, its files or its topic.
    pub fn gist(&self) -> String {
        let files = || Some(self.files().join(", ")).filter(|files| !files.is_empty());
        self.command
            .clone()
            .or_else(files)
            .or_else(|| self.topic.clone())
            .unwrap_or_else(|| text::gist(&self.input).into_owned())
    }

    /// One for each edit whose text the log has.
    pub fn file_diffs(&self) -> impl Iterator<Item = FileDiff<'_>> {
        self.edits.iter().filter(|edit| edit.change != TextChange::Unknown).map(FileDiff::of)
    }

    /// A unified diff of all its edits, if the log has the text of any.
    pub fn diff(&self) -> Option<String> {
        self.file_diffs().map(|diff| diff.unified()).reduce(|all, more| all + &more)
    }
}

fn status_of(call: Option<&Part>, result: Option<&Part>, toolbox: &Toolbox) -> ToolStatus {
    let Some(result) = result else { return call.and_then(|call| call.status).unwrap_or(ToolStatus::Unanswered) };
    let text = || {
        result.text.as_deref().unwrap_or_default().trim_start_matches("<tool_use_error>").trim_start_matches("Error: ")
    };
    // With an exit code the command did run, even if its output reads like a refusal.
    let is_refusal = || result.exit_code.is_none() && toolbox.refusals.iter().any(|start| text().starts_with(start));
    result.status.unwrap_or_else(|| match result.failed {
        true if is_refusal() => ToolStatus::Denied,
        true => ToolStatus::Failed,
        false => ToolStatus::Ok,
    })
}
