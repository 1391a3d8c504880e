//! Gives each distinct hidden value one placeholder.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexMap;

use crate::redact::detect;

pub const HOME: &str = "home-folder";
pub const USER: &str = "user-name";

/// Stands for one hidden value.
#[derive(Clone, Copy, Debug)]
pub struct Label(usize);

#[derive(Clone)]
struct Entry {
    kind: &'static str,
    /// Given when first written, so that numbers run in reading order.
    number: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Placeholders {
    entries: IndexMap<Vec<u8>, Entry>,
    counts: BTreeMap<&'static str, usize>,
}

impl Placeholders {
    pub fn label(&mut self, kind: &'static str, value: Vec<u8>) -> Label {
        let slot = self.entries.entry(value);
        let label = Label(slot.index());
        let entry = slot.or_insert(Entry { kind, number: None });
        if entry.number.is_none() && detect::rank(kind) < detect::rank(entry.kind) {
            entry.kind = kind;
        }
        label
    }

    pub fn write(&mut self, label: Label, out: &mut String) {
        let Some((_, entry)) = self.entries.get_index_mut(label.0) else { return };
        let number = *entry.number.get_or_insert_with(|| {
            let count = self.counts.entry(entry.kind).or_default();
            *count += 1;
            *count
        });
        // Writing to a string cannot fail.
        let _ = match entry.kind {
            HOME => write!(out, "~"),
            USER => write!(out, "[USER]"),
            kind => write!(out, "[REDACTED:{kind}:{number}]"),
        };
    }

    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        self.counts.iter().map(|(&kind, &count)| (kind, count)).collect()
    }
}
