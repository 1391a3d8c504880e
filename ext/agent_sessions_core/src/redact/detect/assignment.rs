//! A value given to a secret-looking name, in env, shell, JSON, YAML, XML, code or a header.

use std::ops::Range;

use regex::bytes::Regex;

use super::extent::{self, Surroundings};
use super::link::{self, Link};
use super::name::{self, Hint};
use super::value::{self, Form};
use super::{Decoded, Finding, after, before, leading, line, listed, pattern, shape, wrapped};
use crate::runtime::Lazy;

const SCHEMES: &str = "bearer basic token bot apikey api-key key oauth jwt ssws negotiate ntlm splunk";
/// How far from a password the other settings of its connection are looked for.
const NEIGHBOURHOOD: usize = 200;

static NEXT_ITEM: Lazy<Regex> = Lazy::new(|| pattern::compile(r#"^["']?(?:,(?: *|⏎)["']|⏎- +["']?)"#));
static CONNECTION_SETTING: Lazy<Regex> = Lazy::new(|| {
    pattern::compile(concat!(
        r#"(?:^|[\n"])⇥(?:(?:production|staging):\r?\n|\[client\]|"#,
        r#""?(?:adapter|database|host|port|user_name|username|user)"?(?:: +| ?= ?)"#,
        r#"(?:[a-z0-9][\w.@-]*\r?\n|["'][a-z0-9][\w.@-]*["']))"#,
    ))
});

/// `name` ends where the name does, and starts at its anchor.
pub fn find(decoded: &Decoded, name: Range<usize>, horizon: usize, found: &mut Vec<Finding>) -> Option<()> {
    let text = decoded.bytes();
    let name = name::start(text, name.start)..name.end;
    let hint = name::hint(text.get(name.clone())?)?;
    let (link, separator) = link::find(after(text, name.end))?;
    let site = Site { decoded, horizon, name: text.get(name.clone())?, name_start: name.start, hint, link, separator };

    let mut start = name.end + separator.len();
    loop {
        let (range, is_quoted) = site.value(start)?;
        found.extend(site.judge(range.clone(), is_quoted));
        if link != Link::List {
            return Some(());
        }
        let gap = NEXT_ITEM.find(before(text.get(range.end..horizon)?, 2 * line::LONGEST_MARGIN))?;
        start = range.end + gap.len() - usize::from(matches!(gap.as_bytes(), [.., b'"' | b'\'']));
    }
}

/// A name and what links it to the text after it.
struct Site<'a> {
    decoded: &'a Decoded,
    horizon: usize,
    name: &'a [u8],
    name_start: usize,
    hint: Hint,
    link: Link,
    separator: &'a [u8],
}

impl Site<'_> {
    /// The range of the value at `start`, and whether it is delimited.
    fn value(&self, start: usize) -> Option<(Range<usize>, bool)> {
        let text = before(self.decoded.bytes(), self.horizon);
        let quoted = |open| Some((extent::quoted(self.decoded, open, self.horizon)?, true));
        match after(text, start) {
            _ if self.link == Link::Element => Some((extent::element(text, start)?, true)),
            [b'"' | b'\'' | b'`', ..] => quoted(start),
            [b'b' | b'r' | b'u', b'"' | b'\'', ..] => quoted(start + 1),
            // What follows a JSON key without quotes is a number, a literal or a container.
            _ if self.link == Link::Argument || matches!(self.separator, b"\":" | b"\": ") => None,
            rest => {
                let start = start + scheme_length(rest).unwrap_or(0);
                Some((extent::bare(text, start, self.surroundings()), false))
            }
        }
    }

    fn judge(&self, range: Range<usize>, is_quoted: bool) -> Option<Finding> {
        let text = self.decoded.bytes();
        // Most values are too short, which costs the least to find out.
        if range.len() < value::SHORTEST && wrapped::next_line(text, range.end).is_none() {
            return None;
        }
        if self.has_other_meaning() || !self.is_own_value(&range, is_quoted) {
            return None;
        }
        let form = self.form(&range, is_quoted);
        let (hint, range) = match scheme_length(text.get(range.clone())?) {
            Some(scheme) => (Hint::Authorization, range.start + scheme..range.end),
            None => (self.hint, range),
        };
        let found = text.get(range.clone()).filter(|found| !found.is_empty())?;
        let is_wrapped_secret = || {
            let whole = wrapped::joined(text, range.clone(), self.horizon);
            whole.is_some_and(|whole| shape::is_generated(&whole) && value::is_secret(&whole, hint, form))
                && found.iter().all(|&byte| shape::is_base64(byte))
                && (found.len() < value::SHORTEST || shape::wordiness(found) < 80)
        };
        let is_secret =
            value::is_secret(found, hint, form) || self.is_plain_password(&range, form) || is_wrapped_secret();
        let is_encoded =
            || self.name.len() >= 24 && shape::is_mixed_case(self.name) && shape::wordiness(self.name) < 50;
        (is_secret && !is_encoded()).then(|| Finding::new(name::kind(self.name, hint, found), range))
    }

    /// A word or a number could be anything, except beside the host or the user that it is the password for.
    fn is_plain_password(&self, value: &Range<usize>, form: Form) -> bool {
        let text = self.decoded.bytes();
        let around = self.name_start.saturating_sub(NEIGHBOURHOOD)..text.len().min(value.end + NEIGHBOURHOOD);
        self.hint == Hint::Password
            && self.link == Link::Assign
            && (form == Form::Quoted || (form == Form::Setting && self.separator != b" = "))
            && value::is_plain_password(self.decoded.slice(value.clone()))
            && CONNECTION_SETTING.is_match(self.decoded.slice(around))
    }

    fn left(&self) -> &[u8] {
        before(self.decoded.bytes(), self.name_start)
    }

    fn surroundings(&self) -> Surroundings {
        match self.left() {
            [.., b'?' | b'&'] => Surroundings::Query,
            [.., b'{' | b',' | b'(' | b'.' | b';'] if !self.separator.contains(&b' ') => Surroundings::Minified,
            _ if self.separator == b"=" && name::is_environment(self.name) => Surroundings::Environment,
            _ => Surroundings::Other,
        }
    }

    /// Whether what follows the name is its value, rather than a type, a message or the next setting.
    fn is_own_value(&self, range: &Range<usize>, is_quoted: bool) -> bool {
        let text = self.decoded.bytes();
        let (value, rest) = (self.decoded.slice(range.clone()), after(text, range.end + usize::from(is_quoted)));
        let ends_line = || line::ends_at(text, range.end);
        match self.link {
            Link::NextLine | Link::List if matches!(rest, [b':' | b'=', ..] | [b' ', b'=', ..]) => false,
            Link::NextLine | Link::List if !is_quoted => {
                let unpadded = before(value, value.len().saturating_sub("==".len()));
                ends_line() && !unpadded.contains(&b'=') && !value.contains(&b',') && !value.ends_with(b":")
            }
            Link::NextLine if self.is_argument() => name::is_environment(self.name),
            Link::Cell => matches!(rest.trim_ascii_start(), [] | [b'|' | b'"' | 0xe2, ..]) || ends_line(),
            // A shell's `${NAME:?message}` and `${NAME:+message}`.
            Link::Assign if self.is_expansion() => !matches!((self.separator, value), (b":", [b'?' | b'+', ..])),
            // As in `const NAME: Type = 7`.
            Link::Assign => is_quoted || self.separator != b": " || !rest.starts_with(b" = "),
            _ => true,
        }
    }

    fn form(&self, range: &Range<usize>, is_quoted: bool) -> Form {
        let text = self.decoded.bytes();
        let (is_flag, is_password) = (self.name.starts_with(b"--"), self.hint == Hint::Password);
        let is_environment = name::is_environment(self.name);
        let is_keyword_argument = !is_quoted
            && matches!(text.get(range.end), Some(b',' | b')' | b';'))
            && !shape::is_scrambled(before(self.decoded.slice(range.clone()), value::LONGEST_SAMPLE));
        let is_variable = self.separator == b"=" && (is_environment || (is_flag && is_password));
        let is_lookup =
            is_environment && matches!(self.left(), [.., b'(', b'"' | b'\'' | b':'] | [.., b'(', b' ', b'"' | b'\'']);
        match self.link {
            Link::Assign if self.is_expansion() || (is_variable && !is_keyword_argument) => Form::Environment,
            Link::Fallback if is_password => Form::Environment,
            Link::Argument if is_lookup && is_password => Form::Environment,
            Link::Argument if is_lookup => Form::Quoted,
            Link::NextLine if !is_quoted || self.is_argument() => Form::Loose,
            Link::List | Link::Cell => Form::Loose,
            // SQL, as in `WITH PASSWORD 'value'`.
            Link::Space if self.name == b"PASSWORD" && self.separator == b" " && is_quoted => Form::Environment,
            Link::Argument | Link::Space if !is_flag && self.hint != Hint::Authorization => Form::Loose,
            _ if is_quoted => Form::Quoted,
            Link::Field => Form::Setting,
            Link::Assign if line::ends_at(text, range.end) && line::starts_at(text, self.name_start) => Form::Setting,
            _ => Form::Bare,
        }
    }

    /// As in a shell's `${NAME:-fallback}` and Spring's `${NAME:fallback}`.
    fn is_expansion(&self) -> bool {
        self.left().ends_with(b"${")
    }

    /// Whether the name is a string in a list of arguments.
    fn is_argument(&self) -> bool {
        matches!(self.separator, [b'"' | b'\'', b',', ..])
    }

    fn has_other_meaning(&self) -> bool {
        let is_environment = name::is_environment(self.name);
        let is_named = |word: &[u8]| self.name.eq_ignore_ascii_case(word);
        // A field that is only called `key` is an index into something.
        let is_index = is_named(b"key")
            && !is_environment
            && self.surroundings() != Surroundings::Query
            && self.link != Link::Space;
        // The word is also a verb, the end of `two-pass`, and what test runners print before the name of each test.
        let is_hyphenated = !self.name.starts_with(b"-") && self.name.ends_with(b"-pass");
        let is_prose = self.link == Link::Space && (is_named(b"pass") || is_hyphenated);
        // With no sign of its own, only a symbol is followed by its fallback, and only a heading by its value.
        let is_unlinked = match self.link {
            Link::Argument => self.separator.starts_with(b",") && !(is_environment && self.left().ends_with(b"(:")),
            Link::NextLine => matches!(self.separator, [b'\r' | b'\n', ..]) && !self.name.contains(&b' '),
            _ => false,
        };
        is_index || is_prose || is_unlinked || (self.name == b"PASS" && self.separator != b"=")
    }
}

/// The length of the `Bearer ` in `Bearer …`.
fn scheme_length(value: &[u8]) -> Option<usize> {
    let scheme = leading(value, 10, |byte| byte.is_ascii_alphabetic() || byte == b'-');
    (value.get(scheme.len()) == Some(&b' ') && listed(SCHEMES, scheme)).then_some(scheme.len() + 1)
}
