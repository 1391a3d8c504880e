//! The characters that make Markdown live, and their escapes.
//!
//! A backslash before a mark counts for nothing here: on GitHub, a bare address takes it in and
//! leaves the mark live.

use std::ops::Range;

use super::is_web;

/// A stretch of the text and what replaces it.
pub type Edit = (Range<usize>, String);

/// What can stand on a line before its content: indentation, and the marks of lists and quotations.
pub fn is_container_mark(character: char) -> bool {
    matches!(character, ' ' | '\t' | '>' | '-' | '+' | '*' | '0'..='9' | '.' | ')')
}

/// An escape for each tag, image and link to anything but the web or a path.
pub fn live(text: &str, range: Range<usize>) -> impl Iterator<Item = Edit> {
    let marks = text.get(range.clone()).unwrap_or_default().match_indices(['<', '!', ']']);
    marks.filter_map(move |(offset, mark)| {
        let at = range.start + offset;
        let right = text.get(at + 1..)?;
        match (mark, right.as_bytes()) {
            ("<", [b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'!' | b'?', ..]) if !is_web_address(right) => {
                Some(as_entity(text, at, "&lt;"))
            }
            ("!", [b'[', ..]) => Some(backslash_at(at + 1)),
            ("]", [b'(', ..]) if !is_harmless(right.get(1..)?) => Some(backslash_at(at + 1)),
            _ => None,
        }
    })
}

/// Escapes each `[label]:` that may be the first thing in its block. A definition is read before
/// code spans are, so it is escaped in those too.
pub fn escape_definitions(text: &str, range: Range<usize>, edits: &mut Vec<Edit>) {
    let (mut at_line_start, mut in_label, mut previous, mut is_escaped) = (true, false, '\n', false);
    for (offset, character) in text.get(range.clone()).unwrap_or_default().char_indices() {
        let next = range.start + offset + 1;
        match character {
            '[' if !is_escaped => in_label = at_line_start,
            ']' if in_label && text.as_bytes().get(next) == Some(&b':') => {
                edits.push(backslash_at(next));
                in_label = is_escaped;
            }
            ']' if !is_escaped => in_label = false,
            _ => {}
        }
        let is_checkbox = matches!((previous, character), (_, '[' | ']') | ('[', 'x' | 'X'));
        at_line_start = character == '\n' || (at_line_start && (is_container_mark(character) || is_checkbox));
        (previous, is_escaped) = (character, character == '\\' && !is_escaped);
    }
}

pub fn backslash_at(at: usize) -> Edit {
    (at..at, r"\".to_owned())
}

/// Replaces the mark at `at`, and a backslash that escapes it, with `entity`.
pub fn as_entity(text: &str, at: usize, entity: &str) -> Edit {
    let backslashes = text.get(..at).unwrap_or_default().bytes().rev().take_while(|&byte| byte == b'\\').count();
    (at - backslashes % 2..at + 1, entity.to_owned())
}

/// What `parts`, which are in order, leave of `whole`.
pub fn gaps<'a>(whole: Range<usize>, parts: impl IntoIterator<Item = &'a Range<usize>>) -> Vec<Range<usize>> {
    let (mut gaps, mut position) = (Vec::new(), whole.start);
    for part in parts {
        gaps.push(position..part.start);
        position = part.end;
    }
    gaps.push(position..whole.end);
    gaps
}

/// Whether `text`, which follows a `<`, is the rest of `<https://…>`. No tag has a colon in its name.
fn is_web_address(text: &str) -> bool {
    let end = text.find(['<', '>', ' ', '\t', '\n']);
    end.and_then(|end| text.split_at_checked(end))
        .is_some_and(|(address, rest)| is_web(address) && rest.starts_with('>'))
}

/// Whether a link leads to the web or to a path. An entity could spell any scheme, but none has a bracket.
fn is_harmless(address: &str) -> bool {
    let start = address.split(['/', '?', ')', '\n', ']']).next().unwrap_or_default();
    is_web(start) || !(start.contains([':', '&', '\\']) || start.trim().is_empty() && !address.starts_with('/'))
}
