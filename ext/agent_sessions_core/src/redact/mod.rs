//! Replaces secrets and personal details with placeholders.
//!
//! A [`Survey`] reads everything that will be written and becomes the [`Redactor`] that writes it,
//! so a secret recognised late is also removed from the text before it.

mod anonymize;
pub mod detect;
mod json_values;
mod known;
mod patterns;
mod placeholders;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use self::anonymize::{Anonymizer, People};
use self::detect::{Decoded, Dialogue, Finding};
use self::json_values::{is_json, json_values, split_by_value};
use self::known::{Known, Spellings};
use self::patterns::Layout;
pub use self::patterns::Patterns;
use self::placeholders::{Label, Placeholders};
use crate::Error;
use crate::model::{Part, PartKind};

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
#[derive(Clone)]
struct Span {
    range: Range<usize>,
    label: Label,
    /// Whether it is a number or a literal in JSON, where only a string can hold a placeholder.
    needs_quotes: bool,
}

impl Span {
    fn new(range: Range<usize>, label: Label) -> Self {
        Self { range, label, needs_quotes: false }
    }
}

/// `range`, grown so that it splits none of `wholes`, which are in order.
fn widened(range: Range<usize>, wholes: &[Range<usize>]) -> Range<usize> {
    let split_at = |at| wholes.get(wholes.partition_point(|whole| whole.end <= at)).filter(|whole| whole.start < at);
    split_at(range.start).unwrap_or(&range).start..split_at(range.end).unwrap_or(&range).end
}

#[derive(Default)]
pub struct Survey {
    rules: Rules,
    decoded: Decoded,
    placeholders: Placeholders,
    dialogue: Dialogue,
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
            self.learn(detect::scan(&self.decoded).findings);
        }
        self.read_people(text);
    }

    /// Takes the parts of a session in order, since a call can tell what its result is.
    pub fn read_part(&mut self, part: &Part) {
        if self.rules.secrets {
            let findings = self.dialogue.scan(part, &mut self.decoded);
            self.learn(findings);
        }
        self.read_people(part.text.as_deref().unwrap_or_default());
    }

    fn learn(&mut self, findings: Vec<Finding>) {
        for finding in findings {
            let label = self.placeholders.label(finding.kind, finding.secret(&self.decoded));
            self.spellings.add(finding.spellings(&self.decoded), label);
        }
    }

    fn read_people(&mut self, text: &str) {
        if self.rules.anonymize {
            self.people.read(text);
        }
    }

    /// A failure leaves the survey as it was, so that trying again cannot give a redactor that hides less.
    pub fn finish(&self) -> Result<Redactor, Error> {
        Ok(Redactor {
            secrets: self.rules.secrets.then(|| self.spellings.compile()).transpose()?,
            anonymizer: self.rules.anonymize.then(|| self.people.clone().compile()).transpose()?,
            placeholders: self.placeholders.clone(),
            ..Redactor::for_patterns(self.rules.patterns.clone())
        })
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
    /// Hides only what `patterns` match, which needs no survey.
    pub fn for_patterns(patterns: Patterns) -> Self {
        let (decoded, placeholders) = Default::default();
        Self { secrets: None, anonymizer: None, patterns, decoded, placeholders }
    }

    pub fn text<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        self.redact(text, Layout::Text)
    }

    /// For the text of a part of this `kind`. A tool's JSON stays JSON, and in its input a pattern that matches in an
    /// argument stops at the end of that argument.
    pub fn part_text<'a>(&mut self, kind: PartKind, text: &'a str) -> Cow<'a, str> {
        let layout = match kind {
            PartKind::ToolUse => Layout::Arguments,
            PartKind::ToolResult => Layout::Json,
            _ => Layout::Text,
        };
        self.redact(text, layout)
    }

    /// Applies the user's patterns to redacted text that has since been laid out in another way.
    pub fn laid_out<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let spans = self.patterns.find_among_placeholders(text, &mut self.placeholders);
        self.splice(text, spans)
    }

    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// How many distinct values of each kind have been replaced.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        self.placeholders.counts()
    }

    fn redact<'a>(&mut self, text: &'a str, layout: Layout) -> Cow<'a, str> {
        if self.secrets.is_none() && self.anonymizer.is_none() && self.patterns.is_empty() {
            return Cow::Borrowed(text);
        }
        self.decoded.read(text.as_bytes());
        let mut spans = Vec::new();
        if let Some(known) = &self.secrets {
            for finding in detect::scan(&self.decoded).findings {
                let label = self.placeholders.label(finding.kind, finding.secret(&self.decoded));
                spans.push(Span::new(self.decoded.source_range(finding.range), label));
            }
            known.find(&self.decoded, &mut spans);
        }
        self.patterns.find(text, layout, &mut self.placeholders, &mut spans);
        if let Some(anonymizer) = &self.anonymizer {
            anonymizer.find(text, &self.decoded, &mut self.placeholders, &mut spans);
        }
        let redacted = self.splice(text, spans.clone());
        // A secret with no closing quote, or one over several strings, can take punctuation with it.
        let may_be_broken = layout != Layout::Text && !spans.is_empty() && !is_json(&redacted);
        match may_be_broken.then(|| json_values(text)).flatten() {
            Some(values) => self.splice(text, split_by_value(text, &values, spans)),
            None => redacted,
        }
    }

    fn splice<'a>(&mut self, text: &'a str, mut spans: Vec<Span>) -> Cow<'a, str> {
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        spans.sort_by_key(|span| (span.range.start, Reverse(span.range.end)));
        let mut redacted = String::with_capacity(text.len());
        let mut position = 0;
        for Span { range, label, needs_quotes } in spans {
            let start = (0..=range.start).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
            let end = (range.end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
            if end > position {
                let quote = if needs_quotes { "\"" } else { "" };
                redacted.extend([text.get(position..start).unwrap_or_default(), quote]);
                self.placeholders.write(label, &mut redacted);
                redacted.push_str(quote);
                position = end;
            }
        }
        Cow::Owned(redacted + text.get(position..).unwrap_or_default())
    }
}
