//! What was seen in one file or table.

use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::agents::Author;
use crate::redact::detect;

/// Session ids, which a record in a shared file may name.
pub type SessionIds = HashSet<Vec<u8>>;

/// A secret, and the id of the session that its record names.
pub type Key = (Vec<u8>, Option<Vec<u8>>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// The place of a piece in its file, and of a line in that piece, both from 0.
    Line(usize, u64),
    Row(String),
}

#[derive(Debug, Clone)]
pub struct Sighting {
    pub kind: &'static str,
    pub first: Position,
    pub count: u64,
    /// From the name of the file or row.
    pub author: Option<Author>,
    /// From the record.
    pub guess: Author,
    /// Its record has a time, which is within the period.
    pub is_dated: bool,
}

#[derive(Debug, Default)]
pub struct Sightings {
    pub path: PathBuf,
    pub seen: IndexMap<Key, Sighting>,
    /// The number of each piece's first line.
    pub first_lines: Vec<u64>,
    /// Whether a command in it prints a secret that only the messages, read in order, would give away.
    pub asks_for_secret: bool,
}

impl Sightings {
    pub fn add(&mut self, key: Key, sighting: Sighting) {
        match self.seen.entry(key) {
            Entry::Vacant(slot) => drop(slot.insert(sighting)),
            Entry::Occupied(mut slot) => {
                let known = slot.get_mut();
                known.kind = std::cmp::min_by_key(known.kind, sighting.kind, |kind| detect::rank(kind));
                known.is_dated |= sighting.is_dated;
                known.count += sighting.count;
                known.guess = known.guess.min(sighting.guess);
                if matches!(sighting.first, Position::Line(..)) && sighting.first < known.first {
                    known.first = sighting.first;
                }
            }
        }
    }
}
