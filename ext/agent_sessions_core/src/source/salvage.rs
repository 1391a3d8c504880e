//! What can be kept of a JSON document that does not parse.

use crate::json::{Fault, Parser};
use crate::limits::MAX_NESTING;

/// Valid JSON with the parts of `text` that are whole.
pub fn document(text: &str) -> Option<String> {
    // A number at the very end may have lost digits.
    let text = text.trim_end_matches(|character: char| character.is_ascii_digit());
    let mut parser = Parser::default();
    if parser.parse_first(text).err() == Some(Fault::TooDeep) {
        return whole_part(&without_deep_values(text)?, &mut parser);
    }
    whole_part(text, &mut parser)
}

/// A file that was overwritten in place by a shorter document has the end of the older one after it.
fn whole_part(text: &str, parser: &mut Parser) -> Option<String> {
    match parser.parse_first(text) {
        Ok((value, _)) => value.is_object().then(|| value.source().to_owned()),
        Err(_) => parser.salvage(text),
    }
}

/// Puts `null` for each value that is nested too deeply: an item of one of the root's lists, or else a member.
fn without_deep_values(text: &str) -> Option<String> {
    let (mut kept, mut copied) = (String::new(), 0);
    let (mut depth, mut value_depth, mut value_start, mut too_deep) = (0usize, 2, 0, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => {
                while let Some((_, b'\\')) = bytes.find(|(_, byte)| matches!(byte, b'"' | b'\\')) {
                    bytes.next();
                }
            }
            b'{' | b'[' => {
                depth += 1;
                if depth == 2 {
                    value_depth = if byte == b'[' { 3 } else { 2 };
                }
                if depth == value_depth {
                    value_start = at;
                }
                too_deep |= depth > MAX_NESTING;
            }
            b'}' | b']' => {
                if depth == value_depth && std::mem::take(&mut too_deep) {
                    kept.extend([text.get(copied..value_start)?, "null"]);
                    copied = at + 1;
                }
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    Some(kept + text.get(copied..)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_follows_a_value_that_is_too_deep() {
        let deep = "[".repeat(600) + &"]".repeat(600);
        let text = format!(r#"{{"a":{{"b":{deep}}},"list":["\"[",{{"c":{deep}}},{{"d":1}}]}}"#);
        assert_eq!(document(&text).as_deref(), Some(r#"{"a":null,"list":["\"[",null,{"d":1}]}"#));
    }

    #[test]
    fn keeps_a_document_with_leftovers_after_it() {
        assert_eq!(document(r#"{"list":[1]}2]}"#).as_deref(), Some(r#"{"list":[1]}"#));
    }

    #[test]
    fn drops_a_number_that_may_be_cut() {
        assert_eq!(document(r#"{"a":1,"at":17"#).as_deref(), Some(r#"{"a":1}"#));
    }
}
