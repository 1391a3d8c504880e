//! Whether every parser will find a message's code blocks where ours does.
//!
//! A block that GitHub takes for prose is live, and a fence that it leaves open turns the tool
//! output after it inside out.

use std::ops::Range;

use super::code_spans::is_table_rule;
use super::marks::{self, is_container_mark};
use super::verbatim::LONGEST_FENCE;

pub struct Block {
    pub range: Range<usize>,
    pub is_fenced: bool,
}

/// The run of backticks or tildes that `text` begins with.
pub fn fence(text: &str) -> &str {
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'));
    text.get(..text.len() - text.trim_start_matches(|next| Some(next) == mark).len()).unwrap_or_default()
}

pub fn are_certain(text: &str, blocks: &[Block]) -> bool {
    let slice = |range: &Range<usize>| text.get(range.clone()).unwrap_or_default();
    if blocks.iter().any(|block| block.is_fenced && has_doubtful_fence(slice(&block.range))) {
        return false;
    }
    // The other blocks are code only if the lists and tables around them are read alike.
    let (unconditional, others): (Vec<_>, Vec<_>) = blocks.iter().partition(|block| is_unconditional(text, block));
    let rest = marks::gaps(0..text.len(), unconditional.iter().map(|block| &block.range));
    let lines = || rest.iter().map(slice).flat_map(str::lines);
    let would_be_live =
        |block: &&Block| marks::live(text, block.range.clone()).next().is_some() || slice(&block.range).contains("]:");
    let is_at_stake = others.iter().any(would_be_live) || lines().any(|line| fence(content(line)).len() >= 3);
    !is_at_stake || !std::iter::once("").chain(lines()).zip(lines()).any(|(above, line)| is_doubtful(above, line))
}

/// Our parser lets no tab follow a closing fence, and GitHub's does.
fn has_doubtful_fence(block: &str) -> bool {
    let opening = fence(block);
    let closes_with_tab = |line: &str| {
        let marks = fence(content(line));
        let rest = content(line).get(marks.len()..).unwrap_or_default();
        marks.starts_with(opening) && rest.contains('\t') && rest.trim().is_empty()
    };
    opening.len() > LONGEST_FENCE || block.lines().skip(1).any(closes_with_tab)
}

/// Whether `block` is a closed fence so near the left edge that it is one inside a list or out of it.
fn is_unconditional(text: &str, block: &Block) -> bool {
    let left = text.get(..block.range.start).unwrap_or_default();
    let line_start = left.trim_end_matches(' ');
    let indentation = left.get(line_start.len()..).unwrap_or_default();
    let code = text.get(block.range.clone()).unwrap_or_default();
    let mut lines = code.lines().skip(1).filter(|line| !line.is_empty()).map(|line| line.strip_prefix(indentation));
    let is_closer = |line: &str| line.trim().starts_with(fence(code)) && fence(line.trim()) == line.trim();
    block.is_fenced
        && indentation.len() <= 3
        && (line_start.is_empty() || line_start.ends_with('\n'))
        && lines.clone().last().flatten().is_some_and(|last| is_closer(last) && !last.starts_with([' ', '\t']))
        && lines.clone().flatten().filter(|line| is_closer(line)).count() == 1
        && lines.all(|line| line.is_some())
}

/// Parsers differ over an empty list item, a tab beside the mark of a quotation, and a
/// table whose first two lines do not begin with a pipe in the same column.
fn is_doubtful(above: &str, line: &str) -> bool {
    let margin = line.strip_suffix(content(line)).unwrap_or_default();
    let is_item = |mark: &str| {
        matches!(mark, "-" | "+" | "*")
            || mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let last_mark = margin.split([' ', '\t', '>']).rfind(|mark| !mark.is_empty());
    let is_empty_item =
        matches!(content(line).trim_end(), "" | "[ ]" | "[x]" | "[X]") && last_mark.is_some_and(is_item);
    let has_tab = margin.contains('\t') && margin.contains('>');
    let pipe = |line: &str| content(line).starts_with('|').then(|| line.len() - content(line).len());
    let is_loose_table =
        is_table_rule(line) && (pipe(line).is_none() || pipe(line) != pipe(above) || margin.contains('-'));
    is_empty_item || has_tab || is_loose_table
}

fn content(line: &str) -> &str {
    line.trim_start_matches(is_container_mark)
}
