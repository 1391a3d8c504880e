//! An edit as a unified diff.

use std::time::Duration;

use similar::TextDiff;

use crate::model::{FileEdit, TextChange};

/// After this long the search for the shortest diff stops. The result is still correct, only longer.
const PATIENCE: Duration = Duration::from_millis(200);
const NO_FILE: &str = "/dev/null";

pub struct FileDiff<'a> {
    edit: &'a FileEdit,
    hunks: String,
}

impl<'a> FileDiff<'a> {
    pub fn of(edit: &'a FileEdit) -> Self {
        let hunks = match &edit.change {
            TextChange::Unknown | TextChange::Deleted(None) => String::new(),
            TextChange::Hunks(hunks) => hunks.clone(),
            TextChange::Replaced(pieces) => pieces.iter().map(|(old, new)| hunks(old, new)).collect(),
            TextChange::Rewritten(old, new) => hunks(old, new),
            TextChange::Created(new) | TextChange::Written(new) => hunks("", new),
            TextChange::Deleted(Some(old)) => hunks(old, ""),
        };
        Self { edit, hunks }
    }

    /// The lines added, if the log tells.
    pub fn added(&self) -> Option<usize> {
        (self.edit.change != TextChange::Unknown).then(|| self.count('+'))
    }

    /// The lines removed, if the log tells.
    pub fn removed(&self) -> Option<usize> {
        let is_unknown =
            matches!(self.edit.change, TextChange::Unknown | TextChange::Written(_) | TextChange::Deleted(None));
        (!is_unknown).then(|| self.count('-'))
    }

    pub fn unified(&self) -> String {
        let [old, new] = self.names();
        format!("--- {old}\n+++ {new}\n{}", self.hunks)
    }

    /// The lines of the hunks, for display. Line numbers are dropped where they count from a piece and not the file.
    pub fn shown_lines(&self) -> impl Iterator<Item = &str> {
        let is_placed = !matches!(self.edit.change, TextChange::Replaced(_));
        self.hunks.lines().map(move |line| if line.starts_with("@@") && !is_placed { "@@" } else { line })
    }

    /// Before and after.
    pub fn names(&self) -> [&str; 2] {
        let FileEdit { path, moved_to, change } = self.edit;
        match change {
            TextChange::Created(_) | TextChange::Written(_) => [NO_FILE, path],
            TextChange::Deleted(_) => [path, NO_FILE],
            _ => [path, moved_to.as_ref().unwrap_or(path)],
        }
    }

    fn count(&self, mark: char) -> usize {
        self.hunks.lines().filter(|line| line.starts_with(mark)).count()
    }
}

/// A piece often ends in the middle of a line, so a missing line end is no change.
fn hunks(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_terminator('\n')));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}
