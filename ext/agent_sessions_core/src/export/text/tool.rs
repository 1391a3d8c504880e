//! A tool call on a terminal: one line, then the diff of an edit, and on request the output.

use super::screen::{Screen, Style, escaped_block, escaped_line, snippet};
use crate::conversation::tools::diff::FileDiff;
use crate::conversation::tools::{ToolCall, text};
use crate::model::ToolStatus;

/// What a call's line needs besides the tool's name, the gist and the exit code.
const CALL_MARGIN: usize = 16;
const SHORTEST_GIST: usize = 20;
/// Of a call's diff, unless everything is asked for.
const DIFF_LINES: usize = 12;
const INDENT: &str = "      ";

/// `unnamed` is what to call a tool whose name is not known.
pub fn print(screen: &mut Screen, call: &ToolCall, unnamed: &str, full: bool, width: usize) {
    let name = escaped_line(call.name.as_deref().unwrap_or(unnamed));
    let exit = call.exit_code.filter(|code| *code != 0).map(|code| format!("exit {code}")).unwrap_or_default();
    let room = width.saturating_sub(name.chars().count() + exit.len() + CALL_MARGIN).max(SHORTEST_GIST);
    let (mark, verdict, colour): (_, _, &[Style]) = match call.status {
        ToolStatus::Failed => ("✗", "(failed)", &[Style::Red]),
        ToolStatus::Denied => ("⊘", "(denied)", &[Style::Yellow]),
        ToolStatus::Ok | ToolStatus::Unanswered => ("→", "", &[]),
    };
    let gist = snippet(&call.gist(), room);
    screen.line(
        "  ",
        " ",
        &[(mark, colour), (&name, &[Style::Bold]), (&gist, &[Style::Dim]), (verdict, colour), (&exit, colour)],
    );
    if full || call.is_applied || call.status == ToolStatus::Unanswered {
        print_edits(screen, call, if full { usize::MAX } else { DIFF_LINES });
    }
    if let Some(output) = call.output().filter(|_| full) {
        screen.indented(INDENT, escaped_block(&text::output(output)).trim_ascii_end(), &[Style::Dim]);
    }
}

fn print_edits(screen: &mut Screen, call: &ToolCall, most: usize) {
    let mut lines = 0;
    for edit in &call.edits {
        let diff = FileDiff::of(edit);
        let [old, new] = diff.names();
        // The call's own line has named the one file that it only changes.
        let is_named = call.edits.len() == 1 && call.command.is_none() && new == edit.path;
        let names = [format!("--- {old}"), format!("+++ {new}")].into_iter().filter(|_| !is_named);
        for (line, style) in names.map(|line| (escaped_line(&line), Style::Bold)).chain(diff.shown_lines().map(styled))
        {
            if lines < most {
                screen.line(INDENT, "", &[(&line, &[style])]);
            }
            lines += 1;
        }
    }
    if lines > most {
        screen.line(INDENT, "", &[(&format!("… {} more; --full shows all lines", lines - most), &[Style::Dim])]);
    }
}

fn styled(line: &str) -> (String, Style) {
    let style = match line.bytes().next() {
        Some(b'+') => Style::Green,
        Some(b'-') => Style::Red,
        Some(b'@') => Style::Cyan,
        _ => Style::Dim,
    };
    (escaped_block(line), style)
}
