//! The codes that tools leave in their output: colours, cursor moves, titles and hyperlinks.

use std::ops::Range;

use anstyle_parse::state::{Action, State, state_change};

use super::{after, leading};

pub const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;
/// The codes of one character that are in use. After a stray escape, any other is the start of a word.
const SHORT_CODES: &[u8] = b"78=>\\DEHMNOc";

/// One code, with offsets from the end of its escape character.
pub struct Code {
    pub length: usize,
    /// The text that it carries and a terminal does not show, such as the address of a hyperlink.
    pub payload: Range<usize>,
}

/// The code at the start of `text`, which is what follows an escape character.
///
/// `backslashes` is how many of them begin a JSON escape in `text`: none in plain text, one in a
/// JSON string and two in JSON inside that. A code that is cut short or runs over a line is not a
/// code, so that it cannot swallow the text after it.
pub fn code(text: &[u8], backslashes: usize) -> Option<Code> {
    let (mut state, mut position) = (State::Escape, 0);
    loop {
        let (byte, width) = character(after(text, position), backslashes)?;
        let end = position + width;
        let in_payload = matches!(state, State::OscString | State::DcsPassthrough | State::SosPmApcString);
        match byte {
            BELL if state == State::OscString => return Some(Code { length: end, payload: 1..position }),
            ESCAPE if in_payload => {
                let (terminator, width) = character(after(text, end), backslashes)?;
                return (terminator == b'\\').then_some(Code { length: end + width, payload: 1..position });
            }
            ..b' ' => return None,
            _ if in_payload => {}
            0x7f.. => return None,
            b' ' if state == State::Escape => return None,
            _ => match state_change(state, byte) {
                (_, Action::EscDispatch) if state == State::Escape && !SHORT_CODES.contains(&byte) => return None,
                (State::Ground, _) => return Some(Code { length: end, payload: 0..0 }),
                (State::Anywhere, _) => {}
                (next, _) => state = next,
            },
        }
        position = end;
    }
}

/// The first character of `text` and how many bytes spell it. All that are beyond ASCII are alike here.
fn character(text: &[u8], backslashes: usize) -> Option<(u8, usize)> {
    let run = leading(text, 2 * backslashes, |byte| byte == b'\\').len();
    match after(text, run) {
        _ if run == 0 => Some((*text.first()?, 1)),
        _ if run == 2 * backslashes => Some((b'\\', run)),
        [b'u', digits @ ..] if run == backslashes => {
            let unit = u16::from_str_radix(str::from_utf8(digits.get(..4)?).ok()?, 16).ok()?;
            Some((u8::try_from(unit).unwrap_or(u8::MAX), run + 5))
        }
        [b'n' | b'r' | b't' | b'b' | b'f', ..] if run == backslashes => None,
        _ => Some((b'\\', run)),
    }
}
