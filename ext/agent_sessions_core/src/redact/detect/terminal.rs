//! The colour and cursor codes that tools leave in their output.

use super::{after, leading};

pub const ESCAPE: u8 = 0x1b;

/// The length of the code at the start of `text`, which is what follows an escape character.
pub fn code_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'[', rest @ ..] => {
            let parameters = leading(rest, 64, |byte| matches!(byte, b'0'..=b'?')).len();
            after(rest, parameters).first()?.is_ascii_alphabetic().then_some(parameters + 2)
        }
        [b'(', b'B' | b'0', ..] => Some(2),
        _ => None,
    }
}
