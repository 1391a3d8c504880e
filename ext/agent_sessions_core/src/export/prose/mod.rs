//! The Markdown that people and models wrote, made inert for a Markdown file or an HTML page.

mod code_blocks;
mod code_spans;
mod html;
mod inert;
mod marks;
#[cfg(test)]
mod tests;
mod verbatim;

use pulldown_cmark::{HeadingLevel, Options};

pub use self::html::push_html;
pub use self::inert::to_markdown;
pub use self::verbatim::{code_span, fenced, plain_line};

const GITHUB: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// A message's headings rank below the export's own.
const HEADING_SHIFT: usize = 2;

fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + HEADING_SHIFT).unwrap_or(HeadingLevel::H6)
}

fn is_web(address: &str) -> bool {
    let scheme = address.split_once(':').map_or("", |(scheme, _)| scheme);
    ["http", "https", "mailto"].iter().any(|web| scheme.eq_ignore_ascii_case(web))
}
