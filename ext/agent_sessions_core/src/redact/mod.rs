//! Replaces secrets and personal details with placeholders.
//!
//! A [`Survey`] reads everything that will be written and becomes the [`Redactor`] that writes it,
//! so a secret recognised late is also removed from the text before it.

mod anonymize;
pub mod detect;
mod known;
mod patterns;
mod placeholders;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use self::anonymize::{Anonymizer, People};
use self::detect::Decoded;
use self::known::{Known, Spellings};
pub use self::patterns::Patterns;
use self::placeholders::{Label, Placeholders};

/// What to hide.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub secrets: bool,
    pub anonymize: bool,
    pub patterns: Patterns,
}

impl Rules {
    pub fn need_survey(&self) -> bool {
        self.secrets || self.anonymize
    }
}

/// A stretch of the original text and what replaces it.
struct Span {
    range: Range<usize>,
    label: Label,
}

#[derive(Default)]
pub struct Survey {
    rules: Rules,
    decoded: Decoded,
    placeholders: Placeholders,
    spellings: Spellings,
    people: People,
}

impl Survey {
    pub fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Takes the owner's name from a path of the session, such as its project.
    pub fn read_own_path(&mut self, path: &str) {
        self.people.read_own_path(path);
    }

    /// Names a home folder that is not where home folders usually are.
    pub fn read_home(&mut self, path: &str) {
        self.people.read_home(path);
    }

    pub fn read(&mut self, text: &str) {
        if self.rules.secrets {
            self.decoded.read(text.as_bytes());
            for finding in detect::scan(&self.decoded) {
                let label = self.placeholders.label(finding.kind, finding.secret(&self.decoded));
                self.spellings.add(finding.spellings(&self.decoded), label);
            }
        }
        if self.rules.anonymize {
            self.people.read(text);
        }
    }

    pub fn finish(self) -> Redactor {
        Redactor {
            secrets: self.rules.secrets.then(|| self.spellings.compile()),
            anonymizer: self.rules.anonymize.then(|| self.people.compile()),
            patterns: self.rules.patterns,
            decoded: self.decoded,
            placeholders: self.placeholders,
        }
    }
}

pub struct Redactor {
    secrets: Option<Known>,
    anonymizer: Option<Anonymizer>,
    patterns: Patterns,
    decoded: Decoded,
    placeholders: Placeholders,
}

impl Redactor {
    pub fn text<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        self.redact(text, false)
    }

    /// Like [`Self::text`], but if `text` is JSON then so is the result.
    pub fn json<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let is_json = !self.patterns.is_empty()
            && text.starts_with(['{', '['])
            && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        self.redact(text, is_json)
    }

    /// How many distinct values of each kind have been replaced.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        self.placeholders.counts()
    }

    fn redact<'a>(&mut self, text: &'a str, is_json: bool) -> Cow<'a, str> {
        if self.secrets.is_none() && self.anonymizer.is_none() && self.patterns.is_empty() {
            return Cow::Borrowed(text);
        }
        self.decoded.read(text.as_bytes());
        let mut spans = Vec::new();
        if let Some(known) = &self.secrets {
            for finding in detect::scan(&self.decoded) {
                let label = self.placeholders.label(finding.kind, finding.secret(&self.decoded));
                spans.push(Span { range: self.decoded.source_range(finding.range), label });
            }
            known.find(&self.decoded, &mut spans);
        }
        self.patterns.find(text, is_json, &mut self.placeholders, &mut spans);
        if let Some(anonymizer) = &self.anonymizer {
            anonymizer.find(text, &self.decoded, &mut self.placeholders, &mut spans);
        }
        if spans.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(self.splice(text, spans)) }
    }

    fn splice(&mut self, text: &str, mut spans: Vec<Span>) -> String {
        spans.sort_by_key(|span| (span.range.start, Reverse(span.range.end)));
        let mut redacted = String::with_capacity(text.len());
        let mut position = 0;
        for Span { range, label } in spans {
            let start = (0..=range.start).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
            let end = (range.end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
            if end > position {
                redacted.push_str(text.get(position..start).unwrap_or_default());
                self.placeholders.write(label, &mut redacted);
                position = end;
            }
        }
        redacted + text.get(position..).unwrap_or_default()
    }
}
