//! Lines for a terminal, in which text from a log cannot move the cursor.

use std::fmt::Write;

use strum::EnumIter;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Each has the number of its ANSI code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter)]
pub enum Style {
    Bold = 1,
    Dim = 2,
    Italic = 3,
    Underlined = 4,
    Struck = 9,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

pub struct Screen {
    has_colour: bool,
    text: String,
}

impl Screen {
    pub fn new(has_colour: bool) -> Self {
        Self { has_colour, text: String::new() }
    }

    /// What has been printed since the last time.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// One line of the pieces that are not empty.
    pub fn line(&mut self, opening: &str, separator: &str, pieces: &[(&str, &[Style])]) {
        for (place, (text, styles)) in pieces.iter().filter(|(text, _)| !text.is_empty()).enumerate() {
            self.text.push_str(if place == 0 { opening } else { separator });
            if self.has_colour && !styles.is_empty() {
                let codes = Vec::from_iter(styles.iter().map(|style| (*style as u8).to_string())).join(";");
                self.text.extend(["\x1b[", &codes, "m", text, "\x1b[0m"]);
            } else {
                self.text.push_str(text);
            }
        }
        self.text.push('\n');
    }

    pub fn indented(&mut self, indent: &str, text: &str, styles: &[Style]) {
        text.lines().for_each(|line| self.line(indent, "", &[(line, styles)]));
    }
}

/// Text on one line, with control codes and the marks that reorder a line written as Ruby's escapes.
pub fn escaped_line(text: &str) -> String {
    escaped(text, &[])
}

/// The same for text whose line breaks and tabs are wanted.
pub fn escaped_block(text: &str) -> String {
    escaped(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

/// The start of some prose, on one line of at most `width` columns.
pub fn snippet(text: &str, width: usize) -> String {
    let start: String = text.chars().take(width.saturating_mul(8)).collect();
    let words = start.split([' ', '\t', '\n', '\x0b', '\x0c', '\r', '\0']).filter(|word| !word.is_empty());
    let line = escaped_line(&Vec::from_iter(words).join(" "));
    if columns(&line) <= width {
        return line;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

/// The width of `text` on a terminal, where wide characters count double.
pub fn columns(text: &str) -> usize {
    text.width()
}

fn escaped(text: &str, kept: &[char]) -> String {
    // The direction marks (U+061C, U+200E, U+200F) stay: Arabic and Hebrew prose needs them, and they override nothing.
    let is_unsafe = |character: char| {
        !kept.contains(&character)
            && (character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
    };
    let (mut shown, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, found) in text.match_indices(is_unsafe) {
        shown.push_str(&text[copied..at]);
        copied = at + found.len();
        let code = found.chars().next().map_or(0, u32::from);
        // Writing to a string cannot fail.
        let _ = match code {
            7..=13 => write!(shown, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            0x1b => write!(shown, "\\e"),
            ..0x80 => write!(shown, "\\x{code:02X}"),
            _ => write!(shown, "\\u{code:04X}"),
        };
    }
    shown + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_written_out() {
        assert_eq!(escaped_line("a\x1b[0m\x07\n\0\x7f\u{9b}\u{202e}é"), r"a\e[0m\a\n\x00\x7F\u009B\u202Eé");
        assert_eq!(escaped_block("a\r\n\tb\rc"), "a\n\tb\\rc");
    }
}
