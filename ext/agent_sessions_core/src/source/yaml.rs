//! The top-level scalars of a small YAML file.

use std::collections::HashMap;
use std::path::Path;

use yaml_rust2::Event;
use yaml_rust2::parser::Parser;
use yaml_rust2::scanner::TScalarStyle;

use super::file;
use crate::Context;

const MAX_BYTES: usize = 1_000_000;

/// What can be read before any damage. Aliases are not expanded, so a small file stays small.
pub fn scalars(cx: &Context, path: &Path) -> HashMap<String, String> {
    let bytes =
        file::if_present(cx, path, file::read_decoded(path, MAX_BYTES)).and_then(Result::ok).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let (mut found, mut key, mut depth) = (HashMap::new(), None, 0usize);
    while let Ok((event, _)) = parser.next_token() {
        match event {
            Event::StreamEnd => break,
            Event::MappingStart(..) | Event::SequenceStart(..) => (key, depth) = (None, depth + 1),
            Event::MappingEnd | Event::SequenceEnd => depth = depth.saturating_sub(1),
            Event::Alias(_) => key = None,
            Event::Scalar(text, style, ..) if depth == 1 => match key.take() {
                Some(_) if style == TScalarStyle::Plain && matches!(&*text, "" | "~" | "null") => {}
                Some(key) => drop(found.insert(key, text)),
                None => key = Some(text),
            },
            _ => {}
        }
    }
    found
}
