//! Markdown as part of an HTML page.

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

use super::{GITHUB, is_web, lowered};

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
