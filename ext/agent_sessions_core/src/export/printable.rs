//! Text that does nothing to a terminal.

use std::borrow::Cow;

use crate::redact::detect::terminal;

/// Drops terminal codes and shows any other control character as its symbol.
pub fn printable(text: &str) -> Cow<'_, str> {
    // 0xc2 begins the control characters beyond ASCII, and a few that are harmless.
    let suspect = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f || byte == 0xc2;
    if !text.bytes().fold(false, |any, byte| any | suspect(byte)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        if let Some(rest) = (character == '\x1b').then(|| after_code(rest)).flatten() {
            characters = rest.chars();
            continue;
        }
        match character {
            '\r' if rest.starts_with('\n') => {}
            '\r' => shown.push('\n'),
            '\n' | '\t' => shown.push(character),
            '\0'..='\x1f' => shown.extend(char::from_u32(u32::from('␀') + u32::from(character))),
            _ if character.is_control() => shown.push(char::REPLACEMENT_CHARACTER),
            _ => shown.push(character),
        }
    }
    Cow::Owned(shown)
}

fn after_code(text: &str) -> Option<&str> {
    text.get(terminal::code(text.as_bytes(), 0)?.length..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_codes_and_shows_other_controls() {
        assert_eq!(printable("\x1b[1;31mred\x1b[0m\x1b]0;title\x07\x1b]8;;x\x1b\\ £"), "red £");
        assert_eq!(printable("a\x1b7\x1b(B\x1b[2 q\x1b[200~\x1bP1$r0m\x1b\\\x1b_Gé\x1b\\\x1bcb"), "ab");
        assert_eq!(printable("a\r\nb\rc\0\x1bgo\u{9b}\x1b]open\nd\x07"), "a\nb\nc␀␛go\u{fffd}␛]open\nd␇");
    }
}
