//! Every rule, and the anchors that call for it.

use std::ops::Range;

use super::anchors::Anchors;
use super::phrases::PHRASES;
use super::providers::PROVIDERS;
use super::{
    Decoded, Finding, after, assignment, cookie, encoded, key_pair, link, name, phrase, private_key, provider, request,
    table, url,
};
use crate::runtime::Lazy;

/// In order of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    PrivateKey,
    UnmarkedKey,
    Provider(usize),
    Encoded,
    Url,
    Phrase(usize),
    Cookie,
    Assignment,
    Column,
    Request,
}

pub static ANCHORS: Lazy<Anchors<Rule>> = Lazy::new(|| {
    let mut anchors: Vec<(String, Rule)> = Vec::new();
    let mut add = |rule, literals: &[&str]| anchors.extend(literals.iter().map(|&literal| (literal.to_owned(), rule)));
    add(Rule::PrivateKey, &[private_key::ANCHOR]);
    add(Rule::UnmarkedKey, &private_key::UNMARKED_ANCHORS);
    add(Rule::Url, &[url::ANCHOR]);
    add(Rule::Cookie, &cookie::ANCHORS);
    add(Rule::Request, &request::ANCHORS);
    for (row, phrase) in PHRASES.iter().enumerate() {
        add(Rule::Phrase(row), phrase.anchors);
    }
    for (row, provider) in PROVIDERS.iter().enumerate() {
        anchors.extend(provider.literals().into_iter().map(|anchor| (anchor, Rule::Provider(row))));
    }
    anchors.extend(encoded::anchors().map(|anchor| (anchor, Rule::Encoded)));
    anchors.extend(name::anchors(&name::ANCHORS).map(|anchor| (anchor, Rule::Assignment)));
    anchors.extend(name::anchors(&table::ANCHORS).map(|anchor| (anchor, Rule::Column)));
    Anchors::new(anchors)
});

impl Rule {
    /// Where the rule is to look, if a glance at the surroundings of `anchor` leaves it a chance.
    pub fn site(self, text: &[u8], anchor: Range<usize>) -> Option<Range<usize>> {
        let has_chance = match self {
            Self::Assignment => {
                let end = name::end(text, anchor.end)?;
                return link::could_start(after(text, end)).then_some(anchor.start..end);
            }
            Self::Column => return table::heading(text, anchor),
            Self::Provider(row) => provider::could_match(text, row, &anchor),
            Self::Phrase(row) => phrase::could_match(text, row, &anchor),
            Self::UnmarkedKey | Self::Encoded => encoded::starts_run(text, anchor.start),
            Self::Request => request::hint(text, &anchor).is_some(),
            Self::PrivateKey | Self::Url | Self::Cookie => true,
        };
        has_chance.then_some(anchor)
    }

    /// Adds what is at `site` to `found`, reading no further than `horizon`.
    pub fn find(self, decoded: &Decoded, site: Range<usize>, horizon: usize, found: &mut Vec<Finding>) {
        let text = decoded.bytes();
        match self {
            Self::PrivateKey => found.extend(private_key::find(text, site)),
            Self::UnmarkedKey => found.extend(private_key::find_unmarked(text, site, horizon)),
            Self::Provider(row) => {
                if let Some(finding) = provider::find(text, row, site, horizon) {
                    found.extend(key_pair::secret_beside(text, &finding));
                    found.push(finding);
                }
            }
            Self::Encoded => found.extend(encoded::find(text, site, horizon)),
            Self::Url => found.extend(url::find(text, site, horizon)),
            Self::Phrase(row) => found.extend(phrase::find(text, row, site, horizon)),
            Self::Cookie => found.extend(cookie::find(text, site, horizon)),
            Self::Assignment => drop(assignment::find(decoded, site, horizon, found)),
            Self::Column => found.extend(table::find(decoded, site, horizon).unwrap_or_default()),
            Self::Request => found.extend(request::find_key_near(text, site, horizon)),
        }
    }
}
