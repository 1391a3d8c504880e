//! Our parser against serde_json. They may differ only where we follow Ruby.

#![no_main]

use agent_sessions_core::json::{Json, Kind, Parser};
use serde_json::Value;

fn value(json: Json) -> Value {
    match json.kind() {
        Kind::Absent | Kind::Null => Value::Null,
        Kind::True | Kind::False => json.is_true().into(),
        Kind::Integer | Kind::Float => json.number().into(),
        Kind::String => json.as_string().into(),
        Kind::Array => json.items().map(value).collect(),
        Kind::Object => json.members().map(|(key, member)| (key.text_or_empty(), value(member))).collect(),
    }
}

fn with_floats(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(with_floats).collect(),
        Value::Object(members) => members.into_iter().map(|(key, member)| (key, with_floats(member))).collect(),
        other => other,
    }
}

/// Comments, any escape, half a surrogate pair, huge numbers and deep nesting.
fn only_ruby_reads(text: &str, error: &serde_json::Error) -> bool {
    let error = error.to_string();
    text.contains('/') || ["escape", "surrogate", "out of range", "recursion"].iter().any(|word| error.contains(word))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    match (Parser::default().parse(text), serde_json::from_str(text).map(with_floats)) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(value(ours), theirs);
            assert_eq!(serde_json::from_str(&ours.generate()).map(with_floats).ok(), Some(theirs));
        }
        (Ok(ours), Err(error)) => {
            assert!(only_ruby_reads(text, &error), "accepted despite: {error}");
            assert!(Parser::default().parse(&ours.generate()).is_ok());
        }
        (Err(fault), theirs) => assert!(theirs.is_err(), "refused with {fault:?}"),
    }
});
