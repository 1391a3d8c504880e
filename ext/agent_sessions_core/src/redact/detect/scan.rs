//! Runs each rule at its anchors and settles overlaps.

use std::cmp::Reverse;
use std::sync::LazyLock;

use super::anchors::Anchors;
use super::providers::PROVIDERS;
use super::{Decoded, Finding, assignment, name, private_key, provider, rank, shape, url};

/// In order of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rule {
    PrivateKey,
    Provider(usize),
    Url,
    LoginFlag,
    Assignment,
}

static ANCHORS: LazyLock<Anchors<Rule>> = LazyLock::new(|| {
    let mut anchors = vec![(private_key::ANCHOR.to_owned(), Rule::PrivateKey), (url::ANCHOR.to_owned(), Rule::Url)];
    anchors.extend(url::LOGIN_FLAGS.map(|flag| (flag.to_owned(), Rule::LoginFlag)));
    for (row, provider) in PROVIDERS.iter().enumerate() {
        anchors.extend(provider.literals().into_iter().map(|anchor| (anchor, Rule::Provider(row))));
    }
    for word in name::ANCHORS {
        let (initial, rest) = word.split_at(1);
        let cases = [word.to_owned(), word.to_uppercase(), initial.to_uppercase() + rest];
        anchors.extend(cases.map(|anchor| (anchor, Rule::Assignment)));
    }
    Anchors::new(anchors)
});

/// The secrets in `decoded`, in order and without overlaps.
pub fn scan(decoded: &Decoded) -> Vec<Finding> {
    let text = decoded.bytes();
    let mut found: Vec<(Rule, Finding)> = Vec::new();
    ANCHORS.each(text, |rule, anchor| {
        let finding = match rule {
            Rule::PrivateKey => private_key::find(text, anchor),
            Rule::Provider(row) => provider::find(text, row, anchor),
            Rule::Url => url::find(text, anchor),
            Rule::LoginFlag => url::find_login_flag(text, anchor),
            Rule::Assignment => assignment::find(decoded, anchor),
        };
        found.extend(finding.map(|finding| (rule, finding)));
    });
    found.sort_by_key(|(rule, finding)| (finding.range.start, *rule, Reverse(finding.range.end)));

    let mut findings: Vec<Finding> = Vec::with_capacity(found.len());
    for (_, finding) in found {
        match findings.last_mut() {
            Some(last) if finding.range.start < last.range.end => merge(decoded, last, finding),
            _ => findings.push(finding),
        }
    }
    findings
}

/// Keeps the more telling finding, widened only where the other one covers more random text.
fn merge(decoded: &Decoded, kept: &mut Finding, mut other: Finding) {
    if rank(other.kind) < rank(kept.kind) {
        std::mem::swap(kept, &mut other);
    }
    let is_secret = |extra: &[u8]| extra.len() >= 8 && shape::wordiness(extra) < 60;
    if is_secret(decoded.slice(other.range.start..kept.range.start)) {
        kept.range.start = other.range.start;
    }
    if is_secret(decoded.slice(kept.range.end..other.range.end)) {
        kept.range.end = other.range.end;
    }
}
