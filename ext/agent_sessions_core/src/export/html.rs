//! The HTML format: one page with no script, whose policy forbids every request.

use super::blocks::{Block, Markup, Verdict};
use super::prose::push_html;
use super::tool_input::ToolInput;
use crate::model::{Image, Part};

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
"#;
const STYLE: &str = include_str!("page.css");

#[derive(Default)]
pub struct Html {
    in_turn: bool,
    turns: usize,
    /// The items of the list of prompts. It is written last, and the style puts it first.
    contents: String,
    /// The last turn that is in the list.
    listed: usize,
    in_subagent: bool,
}

impl Markup for Html {
    const LISTS_PROMPTS: bool = true;

    fn write(&mut self, block: Block, out: &mut String) {
        if matches!(block, Block::Session { .. } | Block::Turn { .. } | Block::End) && std::mem::take(&mut self.in_turn)
        {
            out.push_str("</section>\n");
        }
        match block {
            Block::Session { title, facts, is_subagent } => {
                self.in_subagent = is_subagent;
                header(out, title, facts, is_subagent);
            }
            Block::Turn { speaker, details } => {
                (self.in_turn, self.turns) = (true, self.turns + 1);
                let (name, id) = (speaker.name(), self.turns);
                let class = name.to_lowercase();
                out.push_str(&format!("<section class=\"turn {class}\" id=\"turn-{id}\">\n<h2>{name}"));
                element(out, " <small>", details, "</small>");
                out.push_str(&format!(" <a href=\"#turn-{id}\" title=\"Link to this turn\">#</a></h2>\n"));
            }
            Block::Asked(text) => self.list(text),
            Block::Prose(text) => prose(out, text),
            Block::Thinking(text) => {
                out.push_str("<details class=\"aside\"><summary><b>Thinking</b></summary>\n");
                prose(out, text);
                out.push_str("</details>\n");
            }
            Block::Context(text) => {
                out.push_str("<details class=\"aside\"><summary><b>Context</b></summary>\n");
                preformatted(out, text);
                out.push_str("</details>\n");
            }
            Block::ProviderError(text) => {
                out.push_str("<p class=\"label\"><mark>Error</mark></p>\n");
                preformatted(out, text);
            }
            Block::Image(image) => picture(out, image),
            Block::Tool { name, input, result, verdict } => tool(out, name, input, result, verdict),
            Block::End => self.end(out),
        }
    }
}

impl Html {
    fn list(&mut self, prompt: &str) {
        if std::mem::replace(&mut self.listed, self.turns) != self.turns {
            let class = if self.in_subagent { " class=\"delegated\"" } else { "" };
            element(
                &mut self.contents,
                &format!("<li{class}><a href=\"#turn-{}\">", self.turns),
                prompt,
                "</a></li>\n",
            );
        }
    }

    fn end(&self, out: &mut String) {
        out.push_str("</main>\n");
        if !self.contents.is_empty() {
            out.extend(["<nav aria-label=\"Prompts\">\n<h2>Prompts</h2>\n<ol>\n", &self.contents, "</ol>\n</nav>\n"]);
        }
        out.push_str("</body>\n</html>\n");
    }
}

fn header(out: &mut String, title: &str, facts: &[(&str, String)], is_subagent: bool) {
    if is_subagent {
        out.push_str("<header class=\"subagent\">\n<p>Subagent</p>\n");
    } else {
        out.push_str(HEAD);
        element(out, "<title>", title, "</title>\n");
        out.extend(["<style>\n", STYLE, "</style>\n</head>\n<body>\n<header>\n"]);
    }
    element(out, "<h1>", title, "</h1>\n<dl>\n");
    for (name, value) in facts {
        element(out, "<div><dt>", name, "</dt>");
        element(out, "<dd>", value, "</dd></div>\n");
    }
    out.extend(["</dl>\n</header>\n", if is_subagent { "" } else { "<main>\n" }]);
}

fn tool(out: &mut String, name: &str, input: &ToolInput, result: Option<&Part>, verdict: Option<Verdict>) {
    element(out, "<details class=\"tool\"><summary><b>", name, "</b> ");
    element(out, "<span>", &input.summary, "</span>");
    match verdict {
        Some(Verdict::Failed(Some(code))) => out.push_str(&format!(" <mark>failed</mark> <mark>exit {code}</mark>")),
        Some(Verdict::Failed(None)) => out.push_str(" <mark>failed</mark>"),
        Some(Verdict::Denied) => out.push_str(" <mark class=\"denied\">denied</mark>"),
        None => {}
    }
    out.push_str("</summary>\n");
    for section in &input.sections {
        element(out, "<p class=\"label\">", section.name.as_deref().unwrap_or("Input"), "</p>\n");
        preformatted(out, &section.text);
    }
    input.diff.iter().for_each(|text| diff(out, text));
    if let Some(result) = result {
        out.push_str("<p class=\"label\">Result</p>\n");
        preformatted(out, result.text.as_deref().unwrap_or_default());
        result.images.iter().for_each(|image| picture(out, image));
    }
    out.push_str("</details>\n");
}

fn diff(out: &mut String, text: &str) {
    out.push_str("<p class=\"label\">Change</p>\n<pre class=\"diff\">\n");
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        // A removed line may begin with dashes too, but no `+++` follows it.
        if let Some(new_name) = lines.next_if(|next| line.starts_with("--- ") && next.starts_with("+++ ")) {
            element(out, "<b>", &format!("{line}\n{new_name}"), "</b>\n");
            continue;
        }
        match line.bytes().next() {
            Some(b'+') => element(out, "<ins>", line, "</ins>\n"),
            Some(b'-') => element(out, "<del>", line, "</del>\n"),
            _ => element(out, "", line, "\n"),
        }
    }
    out.push_str("</pre>\n");
}

fn prose(out: &mut String, text: &str) {
    out.push_str("<div class=\"prose\">\n");
    push_html(out, text);
    out.push_str("</div>\n");
}

fn picture(out: &mut String, image: &Image) {
    if image.base64.is_empty() {
        out.push_str("<p class=\"omitted\">[image]</p>\n");
    } else {
        out.extend(["<img alt=\"image\" src=\"data:", &image.media_type, ";base64,", &image.base64, "\">\n"]);
    }
}

fn preformatted(out: &mut String, text: &str) {
    // Browsers drop a line break right after the tag, so the text's own first one is kept.
    element(out, "<pre>\n", text, "</pre>\n");
}

fn element(out: &mut String, open: &str, text: &str, close: &str) {
    out.push_str(open);
    // Writing to a string cannot fail.
    let _ = pulldown_cmark_escape::escape_html_body_text(&mut *out, text);
    out.push_str(close);
}
