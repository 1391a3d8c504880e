use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use super::*;
use crate::runtime::Lazy;

const HOSTILE: [&str; 28] = [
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
    "https://host.test/",
    "www.host.test/",
    "`<img src=x>`",
    "- [x] ",
    "\t",
    "|",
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

/// GitHub's parser reads a bare address as a link before it looks for code or escapes inside it.
fn without_bare_addresses(markdown: &str) -> String {
    static ADDRESS: Lazy<Regex> = Lazy::new(|| Regex::new(r"(?:https://|www\.)host[^\s<]*").unwrap());
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let in_code = |at| {
        Parser::new_ext(markdown, GITHUB)
            .into_offset_iter()
            .any(|(event, range)| is_code(&event) && range.contains(&at))
    };
    match ADDRESS.find_iter(markdown).find(|address| !in_code(address.start())) {
        Some(address) => {
            without_bare_addresses(&format!("{}link{}", &markdown[..address.start()], &markdown[address.end()..]))
        }
        None => markdown.to_owned(),
    }
}

#[test]
fn nothing_is_live_once_bare_addresses_are_links() {
    for text in mixtures() {
        for markdown in [to_markdown(&text).into_owned(), format!("# {}", plain_line(&text))] {
            let mut html = String::new();
            pulldown_cmark::html::push_html(&mut html, Parser::new_ext(&without_bare_addresses(&markdown), GITHUB));
            let live = ["<script", "<img", "<!--", "href=\"j", "href=\"J"].iter().any(|mark| html.contains(mark));
            assert!(!live, "{text:?} gave {html:?}");
        }
    }
}

#[test]
fn code_that_github_would_take_for_markup_is_made_plain() {
    for (text, expected) in [
        ("https://h.test/`<img src=x>`", "https://h.test/ `<img src=x>`"),
        ("www.h.test/\\<img src=x>", "www.h.test/&lt;img src=x>"),
        ("`` a `b` `<img>`", "&#96;&#96; a `b` `<img>`"),
        ("> `a\n> <img>`", "> `a <img>`"),
        ("`<img>|`\n:-", "&#96;&lt;img>|&#96;\n:-"),
        ("- [x] [a]: javascript:x", "- [x] [a]\\: javascript:x"),
    ] {
        assert_eq!(to_markdown(text), expected);
    }
}

#[test]
fn a_message_whose_blocks_parsers_read_differently_is_fenced() {
    let long_fence = format!("{0}\n{1}\n<img>\n{0}", "~".repeat(300), "~".repeat(255));
    for text in ["```\n```\t\n<img>", "-\n  \n    <img>", ">~~~\n\t>\n><img>", "`\n|-\n\t=\n=\n    <img>", &long_fence]
    {
        assert_eq!(to_markdown(text), fenced("text", text));
    }
}

#[test]
fn code_in_lists_and_tables_is_untouched() {
    let text = "1. Run\n   ```sh\n   a <b\n   ```\n   - then\n     ```html\n     <p>\n     ```\n\n\
        | a | b |\n|---|---|\n| `Vec<u8>` | [c](https://h.test/c_(d) \"e\") |\n\n`|x| x <y`, at https://h.test/`a`";
    assert_eq!(to_markdown(text), text.replace("/`a`", "/ `a`"));
}

#[test]
fn ticks_beyond_what_github_counts_close_nothing() {
    let (fence, ticks) = ("`".repeat(255), "`".repeat(80));
    assert_eq!(fenced("", &format!("{fence}\n<img>")), format!("{fence}\n    {fence}\n<img>\n{fence}"));
    assert_eq!(code_span(&format!("{ticks}<img>")), format!("{}&lt;img>", r"\`".repeat(80)));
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
