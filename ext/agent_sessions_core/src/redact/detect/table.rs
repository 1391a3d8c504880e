//! A column with a secret-looking heading, in CSV, in a database client's output or in Markdown.

use std::ops::Range;

use super::name::{self, Hint};
use super::value::{self, Form};
use super::{Decoded, Finding, after, before, leading, line, trailing};

pub const ANCHORS: [&str; 4] = ["password", "secret", "token", "key"];
const SEPARATORS: [u8; 4] = [b',', b'|', b'\t', b';'];
const LONGEST_HEADINGS: usize = 400;
const LONGEST_ROW: usize = 4096;

/// The rest of the heading that `anchor` is in, if only other headings follow it on its line.
pub fn heading(text: &[u8], anchor: Range<usize>) -> Option<Range<usize>> {
    let end = anchor.end + leading(after(text, anchor.end), 24, is_heading).len();
    let left = before(text, anchor.start);
    let has_neighbour = match text.get(end)? {
        b'\r' | b'\n' => {
            let start = left.len() - trailing(left, 24, is_heading).len();
            before(left, start).last().is_some_and(|byte| SEPARATORS.contains(byte))
        }
        // Code has a space after each comma, and a semicolon at the end of a line.
        b',' | b';' => text.get(end + 1).is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'"'),
        b'|' | b'\t' => true,
        _ => false,
    };
    has_neighbour.then_some(anchor.start..end)
}

pub fn find(decoded: &Decoded, heading: Range<usize>, horizon: usize) -> Option<Vec<Finding>> {
    let text = decoded.bytes();
    let start = heading.start - trailing(before(text, heading.start), 24, is_heading).len();
    let name = text.get(start..heading.end)?;
    let hint = name::hint(name).filter(|&hint| hint != Hint::Key)?;
    let separator = [text.get(heading.end), before(text, start).last()];
    let separator = *separator.into_iter().flatten().find(|byte| SEPARATORS.contains(byte))?;
    let is_headings = |byte| byte == separator || byte == b'\r' || is_heading(byte);
    let others = leading(text.get(heading.end..horizon)?, LONGEST_HEADINGS, is_headings);
    let line_end = heading.end + others.len();
    if text.get(line_end) != Some(&b'\n') {
        return None;
    }
    // Columns are counted from the right, because anything may stand in the margin on the left.
    let column = Column { separator, from_right: others.iter().filter(|&&byte| byte == separator).count() };

    let mut found = Vec::new();
    for row in rows(decoded, line_end, horizon) {
        let is_rule =
            decoded.slice(line::content(text, row.start)..row.end).iter().all(|byte| b"-+=|: \r".contains(byte));
        match column.cell(text, row.clone()) {
            _ if is_rule && row.len() > 2 && found.is_empty() => {}
            Some(cell) if value::is_secret(decoded.slice(cell.clone()), hint, Form::Loose) => {
                found.push(Finding::new(name::kind(name, hint, decoded.slice(cell.clone())), cell));
            }
            Some(_) => {}
            None => break,
        }
    }
    Some(found)
}

fn is_heading(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b'_' | b'-' | b'"')
}

/// The lines after the break at `line_end`, as far as the end of the JSON string that they may be in.
fn rows(decoded: &Decoded, line_end: usize, horizon: usize) -> impl Iterator<Item = Range<usize>> {
    let (text, depth) = (before(decoded.bytes(), horizon), decoded.source_width(line_end));
    let mut next = Some(line_end + 1);
    std::iter::from_fn(move || {
        let start = next?;
        let line = leading(after(text, start), LONGEST_ROW, |byte| byte != b'\n');
        let closing = memchr::memchr_iter(b'"', line).find(|at| decoded.source_width(start + at) < depth);
        let end = start + closing.unwrap_or(line.len());
        next = (text.get(end) == Some(&b'\n')).then_some(end + 1);
        Some(start..end)
    })
}

struct Column {
    separator: u8,
    from_right: usize,
}

impl Column {
    /// This column's value in `row`. `None` if that is no row of the table.
    fn cell(&self, text: &[u8], row: Range<usize>) -> Option<Range<usize>> {
        let mut is_quoted = false;
        let mut edges = row.clone().rev().filter(|&at| {
            is_quoted ^= text.get(at) == Some(&b'"');
            !is_quoted && text.get(at) == Some(&self.separator)
        });
        let (start, end) = match self.from_right.checked_sub(1) {
            Some(skipped) => {
                let end = edges.nth(skipped)?;
                (edges.next().map_or_else(|| line::content(text, row.start), |edge| edge + 1), end)
            }
            None => (edges.next()? + 1, row.end),
        };
        let is_padding = |byte| matches!(byte, b' ' | b'"' | b'`' | b'\r');
        let start = start + leading(text.get(start..end)?, usize::MAX, is_padding).len();
        Some(start..end - trailing(text.get(start..end)?, usize::MAX, is_padding).len())
    }
}
