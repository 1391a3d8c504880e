//! The tools of Cursor's CLI, which the editor's transcripts name too.

use crate::agents::{Manner, Tool, Toolbox};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "Shell run_terminal_cmd", "command"),
        Tool::new(Read, "Read ReadFile read_file", "path target_file"),
        Tool::new(
            Edit,
            "StrReplace MultiStrReplace Edit Write ApplyPatch EditNotebook",
            "path file_path target_notebook",
        ),
        Tool::new(Edit, "Delete", "path").that(Manner::Deletes),
        Tool::new(Search, "Grep Glob LS rg SemanticSearch", "pattern glob_pattern query target_directory"),
        Tool::new(Web, "WebSearch WebFetch", "url search_term"),
        Tool::new(Subagent, "Task Subagent", "description prompt"),
    ],
    directory: "working_directory",
    old_text: "old_string",
    new_text: "new_string",
    whole_text: "contents",
    refusals: &[],
};
