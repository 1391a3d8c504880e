//! The Markdown that people and models wrote, made inert for a Markdown file or an HTML page.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

const GITHUB: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// Escaping a tag changes how the lines after it parse, so one round may not be enough.
const ROUNDS: usize = 4;
/// Stands for whatever follows a message, to see whether the message swallows it.
const NEXT: &str = "\n\n# next\n";
/// A message's headings rank below the export's own.
const HEADING_SHIFT: usize = 2;

/// `text` with no HTML, image, script link or link definition, and no block left open.
pub fn to_markdown(text: &str) -> Cow<'_, str> {
    if !text.contains(['<', '[', '`', '~', '#']) {
        return Cow::Borrowed(text);
    }
    let mut current = edited(text, heading_edits(text));
    for _ in 0..ROUNDS {
        // Renderers with and without tables disagree about what is code.
        let found = [GITHUB, Options::empty()]
            .into_iter()
            .map(|dialect| edits(&current, dialect))
            .find(|edits| !edits.is_empty());
        match found {
            Some(edits) => current = edited(&current, edits),
            None => return Cow::Owned(current),
        }
    }
    Cow::Owned(fenced("text", text))
}

/// `text` as a code block, whatever fences it holds.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}

/// `text` as a code span on one line.
pub fn code_span(text: &str) -> String {
    let ticks = "`".repeat(longest_backticks(text) + 1);
    let padding = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", text.replace('\n', " "))
}

/// `text` on one line, with nothing in it taken for markup.
pub fn plain_line(text: &str) -> String {
    let line = text.replace('\n', " ").replace('\\', r"\\").replace('`', r"\`");
    line.replace('<', "&lt;").replace("](", r"]\(").replace("![", r"!\[")
}

/// Appends `text` as HTML. Its own HTML shows as text, and its images become links.
pub fn push_html(out: &mut String, text: &str) {
    let mut open_links = Vec::new();
    let events = Parser::new_ext(text, GITHUB).map(|event| match event {
        Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"verbatim\">".into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</p>".into()),
        Event::SoftBreak => Event::HardBreak,
        Event::Start(Tag::Heading { level, .. }) => Event::Html(format!("<{}>", lowered(level)).into()),
        Event::End(TagEnd::Heading(level)) => Event::Html(format!("</{}>", lowered(level)).into()),
        Event::Start(Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id }) => {
            if link_type == LinkType::Email || is_web(&dest_url) {
                open_links.push(Event::End(TagEnd::Link));
                Event::Start(Tag::Link { link_type, dest_url, title, id })
            } else {
                let shown = if link_type == LinkType::Autolink { String::new() } else { format!(" ({dest_url})") };
                open_links.push(Event::Text(shown.into()));
                Event::Text("".into())
            }
        }
        Event::End(TagEnd::Link | TagEnd::Image) => open_links.pop().unwrap_or(Event::Text("".into())),
        other => other,
    });
    pulldown_cmark::html::push_html(out, events);
}

fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + HEADING_SHIFT).unwrap_or(HeadingLevel::H6)
}

fn is_web(address: &str) -> bool {
    let scheme = address.split_once(':').map_or("", |(scheme, _)| scheme);
    ["http", "https", "mailto"].iter().any(|web| scheme.eq_ignore_ascii_case(web))
}

/// Whether a link leads to the web or to a path. An entity could spell any scheme.
fn is_harmless(address: &str) -> bool {
    let start = address.split(['/', '?', ')', '\n']).next().unwrap_or_default();
    is_web(address) || !(start.contains([':', '&', '\\']) || start.trim().is_empty() && !address.starts_with('/'))
}

fn longest_backticks(text: &str) -> usize {
    let (mut longest, mut run, mut next) = (0, 0, 0);
    for at in memchr::memchr_iter(b'`', text.as_bytes()) {
        run = if at == next { run + 1 } else { 1 };
        (longest, next) = (longest.max(run), at + 1);
    }
    longest
}

type Edit = (Range<usize>, String);

fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut result = String::with_capacity(text.len());
    let mut position = 0;
    for (range, replacement) in edits {
        result.push_str(text.get(position..range.start).unwrap_or_default());
        result.push_str(&replacement);
        position = range.end;
    }
    result + text.get(position..).unwrap_or_default()
}

fn heading_edits(text: &str) -> Vec<Edit> {
    let headings = Parser::new_ext(text, GITHUB).into_offset_iter().filter_map(|(event, range)| match event {
        Event::Start(Tag::Heading { level, .. }) => Some((level, range)),
        _ => None,
    });
    headings
        .filter(|(_, range)| {
            text.get(range.clone()).is_some_and(|line| line.starts_with('#') && !line.trim_end().contains('\n'))
        })
        .map(|(level, range)| (range.start..range.start, "#".repeat(lowered(level) as usize - level as usize)))
        .collect()
}

/// Escapes by the characters rather than by what this parser makes of them, so that the result
/// holds for laxer parsers too. The parser only says what is code.
fn edits(text: &str, dialect: Options) -> Vec<Edit> {
    let followed = format!("{text}{NEXT}");
    let mut edits = Vec::new();
    let mut position = 0;
    for (event, range) in Parser::new_ext(&followed, dialect).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if range.end == followed.len() => {
                let opening = text.get(range.start..).unwrap_or_default();
                let fence: String = opening.chars().take_while(|&mark| opening.starts_with(mark)).collect();
                edits.push((text.len()..text.len(), format!("\n{fence}")));
            }
            Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => {}
            Event::Start(Tag::Link { link_type: LinkType::Autolink, dest_url, .. }) if is_web(&dest_url) => {}
            _ => continue,
        }
        escape(text, position..range.start, &mut edits);
        position = range.end;
    }
    escape(text, position..text.len(), &mut edits);
    edits
}

fn escape(text: &str, range: Range<usize>, edits: &mut Vec<Edit>) {
    for (offset, mark) in text.get(range.clone()).unwrap_or_default().match_indices(['<', '!', ']']) {
        let at = range.start + offset;
        let (left, right) = (text.get(..at).unwrap_or_default(), text.get(at + 1..).unwrap_or_default());
        if left.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 {
            continue;
        }
        let is_live = match (mark, right.as_bytes()) {
            ("<", [next, ..]) => next.is_ascii_alphabetic() || b"/!?".contains(next),
            ("!", [b'[', ..]) => true,
            ("]", [b'(', ..]) => !is_harmless(right.get(1..).unwrap_or_default()),
            ("]", [b':', ..]) => starts_definition(left),
            _ => false,
        };
        if is_live {
            edits.push(if mark == "<" { (at..at + 1, "&lt;".to_owned()) } else { (at + 1..at + 1, r"\".to_owned()) });
        }
    }
}

/// Whether the label that ends after `left` may be the first thing in its block.
fn starts_definition(left: &str) -> bool {
    let is_opening = |&(at, _): &(usize, &str)| !left.get(..at).unwrap_or_default().ends_with('\\');
    let Some((open, _)) = left.rmatch_indices('[').find(is_opening) else { return false };
    let line = left.get(..open).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
    !line.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: [&str; 22] = [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "<!-- ",
        "[a](javascript:alert(1))",
        "[a](<JaVa&#115;cript:x>)",
        "[a](\njavascript:x)",
        "<javascript:x>",
        "![a](https://host.test/a.png)",
        "![a]",
        "[a]: javascript:x",
        "[a]",
        "```",
        "~~~~",
        "`",
        "\n",
        "\n\n",
        "> ",
        "- ",
        "    ",
        "| a | b |\n|-|-|\n|",
        "\\",
        "text",
    ];

    fn mixtures() -> impl Iterator<Item = String> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..5000).map(move |_| (0..random.usize(1..9)).map(|_| HOSTILE[random.usize(..HOSTILE.len())]).collect())
    }

    #[test]
    fn ordinary_markdown_is_untouched() {
        let text =
            "**Done**: see [a](src/a.rs), <https://host.test>, `Vec<u8>`, a < b, a[0]: b\n\n```html\n<p>![a](b)\n```";
        assert_eq!(to_markdown(text), text);
    }

    #[test]
    fn markup_is_escaped_and_fences_are_closed() {
        assert_eq!(
            to_markdown("# A <b>\n![a](https://h.test)\n````rb\n<i>"),
            "### A &lt;b>\n!\\[a](https://h.test)\n````rb\n<i>\n````"
        );
    }

    #[test]
    fn markdown_has_nothing_live_and_leaves_the_next_heading_alone() {
        for text in mixtures() {
            let document = format!("{}\n\n[a]\n\n## After\n", to_markdown(&text));
            for dialect in [GITHUB, Options::empty()] {
                let mut html = String::new();
                pulldown_cmark::html::push_html(&mut html, Parser::new_ext(&document, dialect));
                let live = ["<script", "<img", "<!--", "href=\"j", "href=\"J"].iter().any(|mark| html.contains(mark));
                assert!(!live && html.ends_with("<h2>After</h2>\n"), "{text:?} gave {html:?}");
            }
        }
    }

    #[test]
    fn html_has_nothing_live() {
        for text in mixtures() {
            let mut html = String::new();
            push_html(&mut html, &text);
            let links_are_web = html.split("href=\"").skip(1).all(|address| address.starts_with("https:"));
            assert!(links_are_web && !["<script", "<img", "<!--"].iter().any(|mark| html.contains(mark)), "{html}");
        }
    }

    #[test]
    fn a_fence_outruns_those_inside_it() {
        assert_eq!(fenced("", "````\n"), "`````\n````\n`````");
        assert_eq!(code_span("`a`\nb"), "`` `a` b ``");
    }
}
