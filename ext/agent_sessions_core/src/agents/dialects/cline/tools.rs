//! The tools of task folders, and those of Cline's later sessions, which may hold a task's calls too.

use crate::agents::{AuthorClues, Manner, Script, Tool, Toolbox};
use crate::json::{Document, Json};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::model::{FileEdit, TextChange};

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "execute_command", "command"),
        Tool::new(Shell, "run_commands", "commands").that(Manner::RunsScript(commands)),
        Tool::new(Read, "read_file read_files", "files file_paths paths path absolutePath"),
        Tool::new(Edit, "replace_in_file apply_diff", "path absolutePath").that(Manner::SpellsEdits(replaced)),
        Tool::new(Edit, "editor insert_content", "path").that(Manner::SpellsEdits(inserted)),
        Tool::new(Edit, "write_to_file new_rule apply_patch", "path absolutePath"),
        Tool::new(Edit, "search_and_replace search_replace edit_file edit", "path file_path"),
        Tool::new(Search, "search_files search_codebase codebase_search", "regex query queries"),
        Tool::new(Search, "list_files list_code_definition_names", "path"),
        Tool::new(Web, "web_fetch web_search fetch_web_content browser_action", "url query"),
        Tool::new(Subagent, "spawn_agent team_run_task use_subagents new_task", "task prompt_1 message context"),
    ],
    directory: "cwd",
    old_text: "old_text old_string search",
    new_text: "new_text new_string replace",
    whole_text: "content new_text",
    refusals: &[],
};

pub const AUTHOR_CLUES: AuthorClues = AuthorClues {
    typed_places: &["taskHistory.json", "history_item.json", "_index.json"],
    tool_marks: &["tool_result", "tool_use"],
    ..AuthorClues::NONE
};

/// One call runs several commands, each a line or a program with its arguments.
fn commands(input: &str) -> Script {
    let input = Document::parse(input.into()).unwrap_or_default();
    let line = |command: Json| {
        let words = command.get("command").listed().chain(command.get("args").items());
        command.as_string().or_else(|| words.map(Json::text_or_empty).reduce(|all, word| all + " " + &word))
    };
    let listed = input.root().get("commands").or(input.root().get("command")).listed();
    Script { commands: listed.filter_map(line).collect(), patches: Vec::new() }
}

fn edit_of(file: Json, pairs: Vec<(String, String)>) -> Option<FileEdit> {
    let change = if pairs.is_empty() { TextChange::Unknown } else { TextChange::Replaced(pairs) };
    Some(FileEdit::new(file.get("path").or(file.get("absolutePath")).non_blank_string()?, change))
}

/// Roo may edit several files in one call.
fn replaced(input: Json) -> Vec<FileEdit> {
    let edit = |file: Json| edit_of(file, replacements(&file.get("diff").str_or_empty()));
    input.get("files").or(input).objects().filter_map(edit).collect()
}

/// With a line to put it at, the new text is not the whole file.
fn inserted(input: Json) -> Vec<FileEdit> {
    let [line, roo_line, text, roo_text] = input.pick(["insert_line", "line", "new_text", "content"]);
    let text = text.or(roo_text).as_string().filter(|_| !line.or(roo_line).is_nil());
    Vec::from_iter(text.and_then(|text| edit_of(input, vec![(String::new(), text)])))
}

/// The pairs in `------- SEARCH`, `=======`, `+++++++ REPLACE` blocks, whose marks may also be `<` and `>`.
fn replacements(diff: &str) -> Vec<(String, String)> {
    let is_mark = |line: &str, marks: [char; 2], word: &str| {
        let rest = line.trim_start_matches(marks);
        line.len() - rest.len() >= 3 && rest.trim().trim_end_matches('>') == word
    };
    let (mut pairs, mut side, mut has_line_numbers) = (Vec::<[String; 2]>::new(), None, false);
    for line in diff.lines() {
        let is_at_start = side == Some(0) && pairs.last().is_some_and(|[old, _]| old.is_empty());
        if side.is_none() && is_mark(line, ['-', '<'], "SEARCH") {
            pairs.push(Default::default());
            (side, has_line_numbers) = (Some(0), false);
        } else if side == Some(0) && is_mark(line, ['='; 2], "") {
            side = Some(1);
        } else if is_mark(line, ['+', '>'], "REPLACE") {
            side = None;
        } else if is_at_start && (line.starts_with(":start_line:") || line.starts_with(":end_line:")) {
            has_line_numbers = true;
        } else if is_at_start && has_line_numbers && line == "-------" {
            has_line_numbers = false;
        } else if let Some((pair, side)) = pairs.last_mut().zip(side) {
            pair[side].extend([line, "\n"]);
        }
    }
    pairs.into_iter().map(Into::into).collect()
}
