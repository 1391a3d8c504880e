//! A value given to a secret-looking name, in env, shell, JSON, YAML, XML, code or a header.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::name::{self, Hint};
use super::value::{self, Form};
use super::{
    AUTHORIZATION, AWS_SECRET, Decoded, Finding, GENERIC, PASSWORD, after, before, leading, listed, shape, trailing,
};

const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 4096;
const SCHEMES: &str = "bearer basic token bot apikey api-key key oauth jwt ssws negotiate ntlm splunk";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Assign,
    Element,
    Argument,
    Space,
}

/// Tried in order. Those of the first kind that begin with a comma or a line break are the
/// `name`/`value` pairs of Kubernetes, Postman and HAR files.
static LINKS: LazyLock<Vec<(Link, Regex)>> = LazyLock::new(|| {
    [
        (Link::Assign, r#"["']?,?\s+["']?value["']?\s*[:=] *|["'], *["']value["'] *: *|" value="#),
        (Link::Assign, r#"["']?: *&?(?:'static )?(?:[sS]tr|[sS]tring|SecretStr|Optional\[str\]) *= *"#),
        (Link::Assign, r#"["']?: *[|>]-?\r?\n +"#),
        (Link::Assign, r#"(?:["'`]\]?|\]|\*\*)?[ \t]*(?::=|=>|\?=|\|\|=?|\?\?|:-|:\*\*|:|=)[ \t]*"#),
        (Link::Element, ">"),
        (Link::Argument, r#"["'], *|\("#),
        (Link::Space, r#"["'`]?[ \t]+(?:(?:is|to):? +)?"#),
    ]
    .into_iter()
    .filter_map(|(link, pattern)| Some((link, Regex::new(&format!("(?-u)^(?:{pattern})")).ok()?)))
    .collect()
});

pub fn find(decoded: &Decoded, anchor: Range<usize>) -> Option<Finding> {
    let text = decoded.bytes();
    let tail = leading(after(text, anchor.end), LONGEST_NAME, is_name);
    let name_end = anchor.end + tail.len();
    if is_plural(tail) || !could_have_value(after(text, name_end)) {
        return None;
    }
    let head = trailing(before(text, anchor.start), LONGEST_NAME, is_name);
    let name_start = anchor.start - head.len();
    let name = text.get(name_start..name_end)?;
    let hint = name::hint(name)?;

    let rest = after(text, name_end);
    let (link, separator) = LINKS.iter().find_map(|(link, pattern)| Some((*link, pattern.find(rest)?.as_bytes())))?;
    let site = Site { decoded, name, left: before(text, name_start), link, separator };
    let (range, quoted) = site.value(name_end + separator.len())?;
    let form = site.form(quoted, hint, &range)?;
    let (hint, range) = without_scheme(text, hint, range);
    let found = text.get(range.clone())?;
    let is_encoded = name.len() >= 24 && shape::is_mixed_case(name) && shape::wordiness(name) < 50;
    (!is_encoded && value::is_secret(found, hint, form)).then(|| Finding { kind: kind(name, hint, found), range })
}

/// A name and what links it to the text after it.
struct Site<'a> {
    decoded: &'a Decoded,
    name: &'a [u8],
    left: &'a [u8],
    link: Link,
    separator: &'a [u8],
}

impl Site<'_> {
    /// The range of the value at `start`, and whether it is delimited.
    fn value(&self, start: usize) -> Option<(Range<usize>, bool)> {
        let text = self.decoded.bytes();
        match after(text, start) {
            rest if self.link == Link::Element => {
                let length = leading(rest, LONGEST_VALUE, |byte| byte != b'<' && byte >= b' ').len();
                after(rest, length).starts_with(b"</").then_some((start..start + length, true))
            }
            [b'"' | b'\'' | b'`', ..] => Some((self.quoted(start)?, true)),
            [b'b' | b'r' | b'u', b'"' | b'\'', ..] => Some((self.quoted(start + 1)?, true)),
            // What follows a JSON key without quotes is a number, a literal or a container.
            _ if self.link == Link::Argument || matches!(self.separator, b"\":" | b"\": ") => None,
            _ => Some((self.bare(start), false)),
        }
    }

    fn quoted(&self, open: usize) -> Option<Range<usize>> {
        let text = self.decoded.bytes();
        let quote = *text.get(open)?;
        let depth = self.decoded.source_width(open);
        let inside = after(text, open + 1);
        // The quote was the end of a string such as "Password: ", not the start of a value.
        if matches!(inside, [b' ' | b',' | b')' | b']' | b'}' | b';' | b'\n', ..]) {
            return None;
        }
        let ends = |&(index, &byte): &(usize, &u8)| {
            (byte == quote || byte < b' ') && self.decoded.source_width(open + 1 + index) <= depth
        };
        let (length, _) = inside.iter().enumerate().take(LONGEST_VALUE).find(ends).unwrap_or((inside.len(), &quote));
        let spans_lines = before(inside, length).iter().filter(|&&byte| byte < b' ').count() > 1;
        (length < LONGEST_VALUE && !spans_lines).then(|| open + 1..open + 1 + length)
    }

    fn bare(&self, start: usize) -> Range<usize> {
        let text = self.decoded.bytes();
        let word = |at| leading(after(text, at), LONGEST_VALUE, |byte| byte > b' ' && !b"\"'`".contains(&byte));
        let first = word(start);
        let start = if listed(SCHEMES, first) && text.get(start + first.len()) == Some(&b' ') {
            start + first.len() + 1
        } else {
            start
        };
        let mut value = word(start);
        // In a query or a connection string, the next parameter follows without a space.
        let in_query = matches!(self.left.last(), Some(b'?' | b'&'));
        let next = (0..value.len()).find(|&index| match after(value, index) {
            [b'&' | b'#', ..] if in_query => true,
            [b'&' | b';' | b',', rest @ ..] => starts_parameter(rest) || rest.starts_with(b"&"),
            [b'}', b'}' | b')' | b',', ..] => true,
            [b'<', b'/', ..] | [0xe2, 0x80, ..] => true,
            _ => false,
        });
        value = before(value, next.unwrap_or(value.len()));
        start..start + value.len() - trailing(value, usize::MAX, |byte| b",;.)]}\\".contains(&byte)).len()
    }

    fn form(&self, quoted: bool, hint: Hint, value: &Range<usize>) -> Option<Form> {
        let is_flag = self.name.starts_with(b"--");
        let is_environment = name::is_environment(self.name);
        let in_query = matches!(self.left.last(), Some(b'?' | b'&'));
        // A field that is only called `key` is an index into something.
        if self.name.eq_ignore_ascii_case(b"key") && !is_environment && !in_query && self.link != Link::Space {
            return None;
        }
        // The word is also a verb, and what test runners print before the name of each test.
        if (self.name == b"PASS" && self.separator != b"=")
            || (self.name.eq_ignore_ascii_case(b"pass") && self.link == Link::Space)
        {
            return None;
        }
        let ends_argument = matches!(self.decoded.bytes().get(value.end), Some(b',' | b')' | b';'));
        Some(match self.link {
            Link::Assign if is_environment && self.separator == b"=" && (quoted || !ends_argument) => Form::Environment,
            Link::Argument | Link::Space if !is_flag && hint != Hint::Authorization => Form::Loose,
            _ if quoted => Form::Quoted,
            _ => Form::Bare,
        })
    }
}

/// Drops the `Bearer ` from `"Bearer …"`.
fn without_scheme(text: &[u8], hint: Hint, range: Range<usize>) -> (Hint, Range<usize>) {
    let scheme = leading(text.get(range.clone()).unwrap_or_default(), 10, |byte| byte != b' ');
    if listed(SCHEMES, scheme) && scheme.len() < range.len() {
        (Hint::Authorization, range.start + scheme.len() + 1..range.end)
    } else {
        (hint, range)
    }
}

fn kind(name: &[u8], hint: Hint, value: &[u8]) -> &'static str {
    let has = |word| super::contains(name, word);
    match hint {
        Hint::Password => PASSWORD,
        Hint::Authorization | Hint::Bearer => AUTHORIZATION,
        _ if value.len() == 40 && has("secret") && (has("aws") || has("access")) => AWS_SECRET,
        _ => GENERIC,
    }
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Token counts are in almost every record, so they are turned away first.
fn is_plural(tail: &[u8]) -> bool {
    matches!(tail, [b's', b'_' | b'A'..=b'Z', ..])
}

/// A cheap test that spares most names the rest: every value has six bytes without a space.
fn could_have_value(rest: &[u8]) -> bool {
    match rest {
        [b'"', b':', b'0'..=b'9' | b'{' | b'[' | b'n' | b't' | b'f', ..] => false,
        [b' ', b'a'..=b'z', b'a'..=b'z', b'a'..=b'z', ..] => {
            let word = leading(after(rest, 1), 16, |byte| byte.is_ascii_lowercase());
            word.len() == 16 || word == b"value" || rest.get(word.len() + 1).is_some_and(|&byte| byte > b' ')
        }
        [first, ..] => b"\"'`]* \t\r\n:=?|>(,".contains(first),
        [] => false,
    }
}

fn starts_parameter(text: &[u8]) -> bool {
    let name = leading(text, 32, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    name.len() >= 3 && text.get(name.len()) == Some(&b'=')
}
