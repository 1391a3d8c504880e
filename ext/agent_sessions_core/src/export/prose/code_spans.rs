//! Makes every parser pair the backticks of a paragraph alike, where it matters.
//!
//! On GitHub a bare address takes in the backtick after it, a table splits a span at a pipe, and a
//! lone backtick can keep later ones from pairing. Each turns code into markup.

use std::ops::Range;

use regex::Regex;

use super::marks::{self, Edit};
use super::verbatim::LONGEST_TICKS;
use crate::runtime::Lazy;

/// The end of a link that no parser could read as running on into a code span.
static PLAIN_TARGET: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"^\]\((?:[^ \t\n`()\\<]|\([^ \t\n`()\\]*\))*(?: +"[^"`\n\\]*")?\)"#;
    Regex::new(pattern).expect("a constant pattern compiles")
});

/// Those of `spans`, which are in order, that start in `range`.
pub fn within<'a>(spans: &'a [Range<usize>], range: &Range<usize>) -> &'a [Range<usize>] {
    let index = |at| spans.partition_point(|span| span.start < at);
    spans.get(index(range.start)..index(range.end)).unwrap_or_default()
}

pub fn clarify(text: &str, prose: Range<usize>, spans: &[Range<usize>], edits: &mut Vec<Edit>) {
    let mut start = prose.start;
    for lines in text.get(prose).unwrap_or_default().split("\n\n") {
        let paragraph = start..start + lines.len();
        let spans = within(spans, &paragraph);
        if spans.iter().any(|span| marks::live(text, span.clone()).next().is_some()) {
            let joins: Vec<_> = spans.iter().flat_map(|span| line_joins(text, span)).collect();
            if joins.is_empty() {
                clarify_paragraph(text, paragraph.clone(), spans, edits);
            }
            edits.extend(joins);
        }
        start = paragraph.end + 2;
    }
}

/// Puts a span on one line, which is how it is shown anyway, so that no block can begin inside it.
fn line_joins(text: &str, span: &Range<usize>) -> impl Iterator<Item = Edit> {
    let code = text.get(span.clone()).unwrap_or_default();
    code.match_indices('\n').map(move |(offset, _)| {
        let rest = code.get(offset + 1..).unwrap_or_default().trim_start_matches([' ', '\t', '>']);
        (span.start + offset..span.end - rest.len(), " ".to_owned())
    })
}

fn clarify_paragraph(text: &str, paragraph: Range<usize>, spans: &[Range<usize>], edits: &mut Vec<Edit>) {
    let may_be_table = text.get(paragraph.clone()).unwrap_or_default().lines().any(is_table_rule);
    let plain = spans.iter().filter(|&span| is_plain(text, span, may_be_table));
    for outside in marks::gaps(paragraph.clone(), plain) {
        clarify_text(text, outside.clone(), outside.end < paragraph.end, edits);
    }
}

/// Whether `line` could be the one under the headings of a table.
pub fn is_table_rule(line: &str) -> bool {
    line.contains('-') && line.contains(['|', ':']) && line.chars().all(|mark| "|-:> \t".contains(mark))
}

fn is_plain(text: &str, span: &Range<usize>, may_be_table: bool) -> bool {
    let code = text.get(span.clone()).unwrap_or_default();
    let ticks = code.len() - code.trim_start_matches('`').len();
    let splits_cell = || code.matches('|').count() > code.matches(r"\|").count();
    ticks <= LONGEST_TICKS && !(may_be_table && splits_cell())
}

fn clarify_text(text: &str, range: Range<usize>, is_before_span: bool, edits: &mut Vec<Edit>) {
    let outside = text.get(range.clone()).unwrap_or_default();
    for (offset, mark) in outside.match_indices(['`', ']']) {
        let (at, rest) = (range.start + offset, outside.get(offset..).unwrap_or_default());
        if mark == "`" {
            edits.push(marks::as_entity(text, at, "&#96;"));
        } else if rest.starts_with("](") && !PLAIN_TARGET.is_match(rest) {
            edits.push(marks::backslash_at(at + 1));
        }
    }
    let last_word = outside.rsplit([' ', '\t', '\n']).next().unwrap_or_default().to_ascii_lowercase();
    if is_before_span && ["://", "www.", "<"].iter().any(|start| last_word.contains(start)) {
        edits.push((range.end..range.end, " ".to_owned()));
    }
}
