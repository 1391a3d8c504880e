//! Writing values as Ruby does: compact JSON as json 2.18 generates it, and `inspect` for warnings.

use std::fmt::Write;

use indexmap::IndexMap;

use super::value::{Json, Kind};

/// Longer values are cut in warnings, which are kept in memory and printed.
const MAX_INSPECTED_CHARS: usize = 200;

impl Json<'_> {
    pub fn generate(self) -> String {
        let mut out = String::with_capacity(self.source().len());
        self.write(&mut out);
        out
    }

    fn write(self, out: &mut String) {
        match self.kind() {
            Kind::Absent => out.push_str("null"),
            Kind::Integer if self.source() == "-0" => out.push('0'),
            Kind::Float => write_float(self.source(), out),
            Kind::String if !self.is_plain() && !has_only_short_escapes(self.source()) => {
                out.push_str(&quote(&self.str_or_empty()))
            }
            Kind::Array => write_list(out, ['[', ']'], self.items(), |item, out| item.write(out)),
            Kind::Object if self.repeats_a_key() => {
                let unique: IndexMap<_, _> = self.members().map(|member| (member.0.str_or_empty(), member)).collect();
                write_list(out, ['{', '}'], unique.into_values(), write_member);
            }
            Kind::Object => write_list(out, ['{', '}'], self.members(), write_member),
            _ => out.push_str(self.source()),
        }
    }

    /// May say yes in error, which costs only the slower way of writing.
    fn repeats_a_key(self) -> bool {
        let mut keys = self.members().enumerate();
        keys.any(|(index, (key, _))| {
            index > 16
                || !key.is_plain()
                || self.members().take(index).any(|(earlier, _)| earlier.source() == key.source())
        })
    }

    /// The value as Ruby's `inspect` shows it.
    pub fn inspect(self) -> String {
        let shown = match self.as_str() {
            _ if self.is_nil() => "nil".to_owned(),
            Some(text) => inspect_string(&text),
            None => self.generate(),
        };
        match shown.char_indices().nth(MAX_INSPECTED_CHARS) {
            Some((cut, _)) => format!("{}…", &shown[..cut]),
            None => shown,
        }
    }
}

fn write_member((key, value): (Json, Json), out: &mut String) {
    key.write(out);
    out.push(':');
    value.write(out);
}

fn write_list<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(close);
}

fn has_only_short_escapes(source: &str) -> bool {
    let bytes = source.as_bytes();
    memchr::memchr_iter(b'\\', bytes).all(|at| !matches!(bytes.get(at + 1), Some(b'u' | b'/')))
}

/// A JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The JSON object `object` with one more member.
pub fn with_member(object: &str, key: &str, value: &str) -> String {
    let members = object.trim().strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
    let comma = if members.trim().is_empty() { "" } else { "," };
    format!("{{{members}{comma}{}:{value}}}", quote(key))
}

fn write_float(source: &str, out: &mut String) {
    // A number too large for a float has no other spelling.
    let Some(value) = source.parse::<f64>().ok().filter(|value| value.is_finite()) else { return out.push_str(source) };
    if value == 0.0 || (1e-9..1e15).contains(&value.abs()) {
        let _ = write!(out, "{value}{}", if value.fract() == 0.0 { ".0" } else { "" });
    } else {
        let scientific = format!("{value:e}");
        out.push_str(&if value.abs() > 1.0 { scientific.replace('e', "e+") } else { scientific });
    }
}

fn inspect_string(text: &str) -> String {
    let mut out = String::from('"');
    let mut characters = text.chars().take(MAX_INSPECTED_CHARS).peekable();
    while let Some(character) = characters.next() {
        let named =
            "\"\\\n\r\t\u{7}\u{8}\u{b}\u{c}\u{1b}".find(character).map(|index| char::from(b"\"\\nrtabvfe"[index]));
        let _ = match named {
            Some(name) => write!(out, "\\{name}"),
            None if character == '#' && matches!(characters.peek(), Some('{' | '$' | '@')) => write!(out, "\\#"),
            None if character == '\u{7f}' => write!(out, "\\x7F"),
            None if character.is_control() => write!(out, "\\u{:04X}", u32::from(character)),
            None => write!(out, "{character}"),
        };
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use crate::json::Parser;

    fn generated(text: &str) -> String {
        Parser::default().parse(text).unwrap().generate()
    }

    #[test]
    fn floats_are_written_as_ruby_writes_them() {
        assert_eq!(
            generated("[1.50,1e2,1e-4,-0.0,1e15,1e20,1e-5,1.5e-7,1e-10,-0,1e999]"),
            "[1.5,100.0,0.0001,-0.0,1e+15,1e+20,0.00001,0.00000015,1e-10,0,1e999]"
        );
    }

    #[test]
    fn a_repeated_key_keeps_its_first_place_and_its_last_value() {
        assert_eq!(generated(r#"{ "a": 1, "b": "\u00e9\/\u0001", "\u0061": 2 }"#), r#"{"a":2,"b":"é/\u0001"}"#);
    }
}
