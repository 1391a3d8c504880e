//! Telling what a person typed from the XML-like elements that agents put around it.

use crate::agents::names::is_among;
use crate::model::Origin;

/// What is between the first `<name>` and the last `</name>`.
pub fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.rsplit_once(&format!("</{name}>"))?.0)
}

fn name_at(text: &str) -> &str {
    &text[..text.find(|character: char| character == '>' || character.is_whitespace()).unwrap_or(0)]
}

/// `text` without the `injected` elements at its start and its end. One quoted in the middle stays.
pub fn without<'a>(text: &'a str, injected: &str) -> &'a str {
    let leading = |text: &'a str| {
        let name = Some(name_at(text.strip_prefix('<')?)).filter(|name| is_among(name, injected))?;
        Some(text.split_once(&format!("</{name}>"))?.1.trim_start())
    };
    let trailing = |text: &'a str| {
        let (before, name) = text.strip_suffix('>')?.rsplit_once("</").filter(|(_, name)| is_among(name, injected))?;
        Some(before[..before.rfind(&format!("<{name}"))?].trim_end())
    };
    let mut rest = text.trim();
    while let Some(shorter) = leading(rest).or_else(|| trailing(rest)) {
        rest = shorter;
    }
    rest
}

/// The origin of `text`, given the part of it that was typed.
pub fn origin(text: &str, typed: &str) -> Origin {
    match typed.trim() {
        typed if typed.len() == text.trim().len() => Origin::Typed,
        "" => Origin::Injected,
        typed => Origin::Wrapped(typed.to_owned()),
    }
}

/// For agents that put the prompt in a `<user_query>` element, or else among `injected` ones.
pub fn query_origin(text: &str, injected: &str) -> Origin {
    let rest = without(text, injected);
    origin(text, inside(rest, "user_query").unwrap_or(rest))
}
