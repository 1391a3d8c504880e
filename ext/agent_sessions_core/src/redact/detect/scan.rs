//! Runs each rule at its anchors and settles overlaps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::name::Hint;
use super::rule::{ANCHORS, Rule};
use super::{Decoded, Finding, PRIVATE_KEY, rank, request, shape, wrapped};

/// A rule reads no further than this many of its own anchors, whose turns come next. So it reads
/// each byte only a few times, however often an anchor repeats.
const ANCHORS_AHEAD: usize = 5;

#[derive(Default)]
pub struct Scan {
    /// In the order of the source, and without overlaps.
    pub findings: Vec<Finding>,
    /// What the answer would be, if the text is a command that prints a secret and nothing else.
    pub(super) request: Option<Hint>,
}

impl Scan {
    /// Whether a secret may be in another record, where only a [`Dialogue`](super::Dialogue) can tell it.
    pub fn asks_for_secret(&self) -> bool {
        self.request.is_some()
    }
}

pub fn scan(decoded: &Decoded) -> Scan {
    scan_with(decoded, |_| true, Vec::new())
}

/// Runs only the chosen rules, and adds what the caller has found by other means.
pub(super) fn scan_with(decoded: &Decoded, is_chosen: impl Fn(Rule) -> bool, more: Vec<Finding>) -> Scan {
    let text = decoded.bytes();
    let mut found: Vec<(Rule, Finding)> = more.into_iter().map(|finding| (Rule::Request, finding)).collect();
    let (mut fresh, mut request) = (Vec::new(), None);
    let mut run = |rule: Rule, site: Range<usize>, horizon: usize| {
        if rule == Rule::Request {
            request = request.or(request::hint(text, &site));
        }
        rule.find(decoded, site, horizon, &mut fresh);
        found.extend(fresh.drain(..).map(|finding| (rule, finding)));
    };

    let mut waiting: BTreeMap<Rule, VecDeque<Range<usize>>> = BTreeMap::new();
    ANCHORS.each(text, |rule, anchor| {
        let Some(site) = rule.site(text, anchor).filter(|_| is_chosen(rule)) else { return };
        let sites = waiting.entry(rule).or_default();
        // A name such as `secret_key` has two anchors.
        if sites.back().is_some_and(|last| last.end == site.end) {
            return;
        }
        let horizon = site.start;
        sites.push_back(site);
        if let Some(oldest) = (sites.len() > ANCHORS_AHEAD).then(|| sites.pop_front()).flatten() {
            run(rule, oldest, horizon);
        }
    });
    for (rule, sites) in waiting {
        sites.into_iter().for_each(|site| run(rule, site, text.len()));
    }
    Scan { findings: settle(decoded, found), request }
}

fn settle(decoded: &Decoded, mut found: Vec<(Rule, Finding)>) -> Vec<Finding> {
    for (_, finding) in &mut found {
        finding.range.end = finding.range.end.min(decoded.section_end(finding.range.start));
    }
    found.retain(|(_, finding)| !finding.range.is_empty());
    found.sort_by_key(|(rule, finding)| (finding.range.start, *rule, Reverse(finding.range.end)));

    let mut findings: Vec<Finding> = Vec::with_capacity(found.len());
    for (_, finding) in found {
        match findings.last_mut() {
            Some(last) if finding.range.start < last.range.end => merge(decoded, last, finding),
            _ => findings.push(finding),
        }
    }
    let mut next_start = usize::MAX;
    for finding in findings.iter_mut().rev() {
        follow_wrapping(decoded, finding, next_start.min(decoded.section_end(finding.range.start)));
        next_start = finding.range.start;
    }
    // The payloads of terminal codes are decoded after the text that they interrupt.
    findings.sort_by_cached_key(|finding| decoded.source_range(finding.range.clone()).start);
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

/// Takes in the lines that a secret was wrapped onto, as far as `limit`.
fn follow_wrapping(decoded: &Decoded, finding: &mut Finding, limit: usize) {
    let head = finding.range.clone();
    if finding.kind == PRIVATE_KEY && decoded.slice(head.clone()).ends_with(b"--") {
        return;
    }
    for tail in wrapped::tails(decoded.bytes(), head.clone()).take_while(|tail| tail.start < limit) {
        if finding.pieces.is_empty() {
            finding.pieces.push(head.clone());
        }
        finding.range.end = tail.end.min(limit);
        finding.pieces.push(tail.start..finding.range.end);
    }
}
