//! The patches that OpenAI's models write: `*** Begin Patch`, then a section for each file. They have no line numbers.

use crate::model::{FileEdit, TextChange};

pub const BEGIN: &str = "*** Begin Patch";
pub const END: &str = "*** End Patch";

pub fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with(BEGIN)
}

pub fn edits(patch: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in patch.lines().take_while(|line| line.trim_end() != END) {
        let path_after = |label: &str| line.strip_prefix(label).map(|path| path.trim().to_owned());
        if let Some(path) = path_after("*** Add File: ") {
            edits.push(FileEdit::new(path, TextChange::Created(String::new())));
        } else if let Some(path) = path_after("*** Delete File: ") {
            edits.push(FileEdit::new(path, TextChange::Deleted(None)));
        } else if let Some(path) = path_after("*** Update File: ") {
            edits.push(FileEdit::new(path, TextChange::Replaced(vec![Default::default()])));
        } else if let Some(edit) = edits.last_mut() {
            match path_after("*** Move to: ") {
                None => add_line(&mut edit.change, line),
                moved_to => edit.moved_to = moved_to,
            }
        }
    }
    edits
}

fn add_line(change: &mut TextChange, line: &str) {
    match (change, line.split_at_checked(1).unwrap_or((" ", line))) {
        (TextChange::Created(text), ("+", rest)) => text.extend([rest, "\n"]),
        (TextChange::Replaced(pieces), ("@", _)) => pieces.push(Default::default()),
        (TextChange::Replaced(pieces), (mark @ (" " | "-" | "+"), rest)) => {
            let Some((old, new)) = pieces.last_mut() else { return };
            if mark != "+" {
                old.extend([rest, "\n"]);
            }
            if mark != "-" {
                new.extend([rest, "\n"]);
            }
        }
        _ => {}
    }
}
