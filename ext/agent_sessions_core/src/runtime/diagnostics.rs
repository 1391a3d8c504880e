//! What a call could not read, or could read only in part.

use std::collections::BTreeSet;
use std::sync::Arc;

use strum::EnumCount;

use crate::limits::MAX_WARNINGS;
use crate::model::{Warning, WarningKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    /// The uid of a session or the name of an agent, if the work was for one.
    pub owner: Option<Arc<str>>,
    pub warning: Warning,
}

/// Warnings in the order in which they were met. Each kind is counted in full, and kept up to a limit.
#[derive(Debug, Clone, Default)]
pub struct Diagnostics {
    kept: Vec<Diagnostic>,
    counts: [u64; WarningKind::COUNT],
    /// A file that cannot be read is met once for each thing that is asked of it, and counts once.
    unreadable: BTreeSet<String>,
}

impl Diagnostics {
    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn count(&self, kind: WarningKind) -> u64 {
        self.counts[kind as usize]
    }

    /// How many were counted and not kept.
    pub fn left_out(&self) -> u64 {
        self.counts.iter().sum::<u64>() - self.kept.len() as u64
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Diagnostic> {
        self.kept.iter()
    }

    pub fn push(&mut self, warning: Warning) {
        self.add(Diagnostic { owner: None, warning });
    }

    pub fn append(&mut self, mut other: Self) {
        for diagnostic in other.kept {
            other.counts[diagnostic.warning.kind as usize] -= 1;
            self.add(diagnostic);
        }
        self.counts.iter_mut().zip(other.counts).for_each(|(count, left_out)| *count += left_out);
    }

    /// Hands over what has come since the last time. A file that was unreadable then is no news again.
    pub fn take_news(&mut self) -> Self {
        let (kept, counts) = (std::mem::take(&mut self.kept), std::mem::take(&mut self.counts));
        Self { kept, counts, unreadable: BTreeSet::default() }
    }

    /// Without damage and the like, for a reading whose damage hides nothing or is reported by another.
    pub fn only_unreadable(self) -> Self {
        let mut only = Self::default();
        self.kept.into_iter().filter(|met| met.warning.kind == WarningKind::Unreadable).for_each(|met| only.add(met));
        only
    }

    /// Changes every text, as for hiding a secret in it.
    pub fn edit_texts(&mut self, edit: impl Fn(&mut String)) {
        for Diagnostic { owner, warning } in &mut self.kept {
            edit(&mut warning.text);
            if let Some(mut name) = owner.as_deref().map(String::from) {
                edit(&mut name);
                *owner = Some(name.into());
            }
        }
    }

    pub(super) fn assign_to(&mut self, owner: &Arc<str>) {
        self.kept.iter_mut().filter(|met| met.owner.is_none()).for_each(|met| met.owner = Some(owner.clone()));
    }

    fn add(&mut self, diagnostic: Diagnostic) {
        let Warning { kind, text, .. } = &diagnostic.warning;
        let is_unreadable = *kind == WarningKind::Unreadable;
        if is_unreadable && !self.unreadable.insert(text.clone()) {
            return;
        }
        let count = &mut self.counts[*kind as usize];
        *count += 1;
        if is_unreadable || *count <= MAX_WARNINGS as u64 {
            self.kept.push(diagnostic);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn many(kind: WarningKind, count: usize) -> Diagnostics {
        let mut all = Diagnostics::default();
        (0..count).for_each(|number| all.push(Warning::new(kind, number.to_string())));
        all
    }

    #[test]
    fn a_flood_of_one_kind_is_counted_and_hides_no_other() {
        let mut all = many(WarningKind::Damaged, MAX_WARNINGS + 5);
        all.append(many(WarningKind::Damaged, MAX_WARNINGS + 2));
        all.append(many(WarningKind::Unresolved, 1));
        assert_eq!(all.count(WarningKind::Damaged), 2 * MAX_WARNINGS as u64 + 7);
        assert_eq!(all.left_out(), MAX_WARNINGS as u64 + 7);
        assert_eq!(all.iter().last().unwrap().warning.kind, WarningKind::Unresolved);
    }

    #[test]
    fn what_is_unreadable_counts_once() {
        let mut all = many(WarningKind::Unreadable, 2);
        all.append(many(WarningKind::Unreadable, 3));
        assert_eq!((all.count(WarningKind::Unreadable), all.iter().count(), all.left_out()), (3, 3, 0));
    }
}
