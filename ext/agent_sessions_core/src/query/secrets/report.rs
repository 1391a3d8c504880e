//! Merges what was seen into one row per distinct secret. No whole secret leaves this module.

use std::path::PathBuf;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::IndexMap;

use super::Spoken;
use super::sightings::{Position, Sightings};
use crate::agents::Author;
use crate::query::ReadableSession;
use crate::redact::detect;
use crate::{Context, os};

#[derive(Debug)]
pub struct Secret {
    pub kind: &'static str,
    pub preview: String,
    pub author: Author,
    pub locations: Vec<Location>,
}

/// The first occurrence in a file or table, and how many it has.
#[derive(Debug, PartialEq, Eq)]
pub struct Location {
    pub agent: Arc<str>,
    pub session_id: Option<String>,
    pub path: PathBuf,
    pub line: Option<u64>,
    pub row: Option<String>,
    pub count: u64,
}

struct Found {
    kind: &'static str,
    author: Author,
    locations: Vec<Location>,
}

#[derive(Default)]
pub struct Findings {
    found: IndexMap<Vec<u8>, Found>,
}

impl Findings {
    pub fn has(&self, secret: &[u8]) -> bool {
        self.found.contains_key(secret)
    }

    pub fn add_session(&mut self, readable: &ReadableSession, sightings: Vec<Sightings>, spoken: Spoken) {
        let id = readable.session.id_text().into_owned();
        for sightings in sightings {
            self.add(&readable.agent, Some(&id), sightings, &spoken);
        }
        // Replies that are stored in chunks show a secret only once they are put together.
        let mut unseen: Vec<_> = spoken.into_iter().filter(|(secret, _)| !self.has_in(secret, readable)).collect();
        unseen.sort();
        for (secret, (kind, count, author)) in unseen {
            let path = readable.session.path.clone();
            let location = Location {
                agent: readable.agent.clone(),
                session_id: Some(id.clone()),
                path,
                line: None,
                row: None,
                count,
            };
            self.merge(secret, Found { kind, author, locations: vec![location] });
        }
    }

    pub fn add_shared(&mut self, agent: &Arc<str>, sightings: Sightings) {
        self.add(agent, None, sightings, &Spoken::default());
    }

    fn has_in(&self, secret: &[u8], readable: &ReadableSession) -> bool {
        let is_own = |location: &Location| {
            location.session_id.as_deref() == Some(&*readable.session.id_text())
                || (location.path == readable.session.path && location.line.is_some())
        };
        self.found.get(secret).is_some_and(|found| found.locations.iter().rev().any(is_own))
    }

    fn add(&mut self, agent: &Arc<str>, owner: Option<&str>, sightings: Sightings, spoken: &Spoken) {
        let Sightings { path, seen, first_lines, .. } = sightings;
        for ((secret, named), sighting) in seen {
            let (line, row) = match sighting.first {
                Position::Line(piece, line) => (first_lines.get(piece).map(|first| first + line), None),
                Position::Row(row) => (None, Some(row)),
            };
            let session_id = owner.map(str::to_owned).or(named.map(|id| String::from_utf8_lossy(&id).into_owned()));
            let location =
                Location { agent: agent.clone(), session_id, path: path.clone(), line, row, count: sighting.count };
            let said = spoken.get(&secret).map(|&(_, _, author)| author);
            let author = sighting.author.into_iter().chain(said).min().unwrap_or(sighting.guess);
            self.merge(secret, Found { kind: sighting.kind, author, locations: vec![location] });
        }
    }

    fn merge(&mut self, secret: Vec<u8>, more: Found) {
        let found = self.found.entry(secret).or_insert(Found { locations: Vec::new(), ..more });
        found.kind = std::cmp::min_by_key(found.kind, more.kind, |kind| detect::rank(kind));
        found.author = found.author.min(more.author);
        for location in more.locations {
            let place = |location: &Location| (location.path.clone(), location.session_id.clone());
            match found.locations.last_mut().filter(|last| place(last) == place(&location)) {
                Some(last) => last.count += location.count,
                None => found.locations.push(location),
            }
        }
    }

    /// Counts the start of a secret, as in a title or a preview, as that secret.
    fn absorb_truncated(&mut self) {
        let mut secrets: Vec<_> = self.found.keys().cloned().collect();
        secrets.sort_unstable();
        for (start, whole) in secrets.iter().zip(secrets.iter().skip(1)) {
            if let Some(found) = (start.len() >= detect::TELLING_START && whole.starts_with(start))
                .then(|| self.found.shift_remove(start))
                .flatten()
            {
                self.merge(whole.clone(), found);
            }
        }
    }

    /// Also masks the secrets in what has been reported to the context.
    pub fn report(mut self, cx: &Context) -> Vec<Secret> {
        // A project's folder, and so a path in the store, can have a key in its name.
        let (secrets, previews): (Vec<_>, Vec<_>) = self
            .found
            .iter()
            .filter(|(secret, _)| secret.len() >= detect::UNMISTAKABLE)
            .map(|(secret, found)| (secret.clone(), detect::preview(found.kind, secret)))
            .unzip();
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&secrets).ok();
        let mask =
            |text: &[u8]| finder.as_ref().map_or_else(Vec::new, |finder| finder.replace_all_bytes(text, &previews));
        let mask_text = |text: &mut String| *text = String::from_utf8_lossy(&mask(text.as_bytes())).into_owned();

        self.absorb_truncated();
        let mut diagnostics = cx.take_diagnostics();
        diagnostics.edit_texts(mask_text);
        cx.report_all(diagnostics);
        let secrets = self.found.into_iter().map(|(secret, Found { kind, author, mut locations })| {
            for location in &mut locations {
                location.path = os::path(&mask(location.path.as_os_str().as_encoded_bytes()));
                location.session_id.iter_mut().chain(&mut location.row).for_each(mask_text);
            }
            Secret { kind, preview: detect::preview(kind, &secret), author, locations }
        });
        secrets.collect()
    }
}
