//! Whether a newer version holds all of an older one.
//!
//! A log grows at its end. A document or a row grows in its middle: lists and texts get longer, counts rise, and times
//! and flags change. Anything else may be a loss.

use foldhash::{HashMap, HashSet};

use crate::json::{Document, Json, Kind};
use crate::model::Timestamp;
use crate::source::cell;

pub fn bytes_hold(new: &[u8], old: &[u8]) -> bool {
    holds_but_for(&[], new, old)
}

/// For a cell, which may be compressed. The `overwritten` members of its document may change in any way.
pub fn cell_holds(new: &[u8], old: &[u8], overwritten: &[&str]) -> bool {
    match (cell::unpacked(new), cell::unpacked(old)) {
        ((new, None), (old, None)) => holds_but_for(overwritten, &new, &old),
        _ => new.starts_with(old),
    }
}

fn parsed(bytes: &[u8]) -> Option<Document> {
    Document::parse(String::from_utf8(bytes.to_vec()).ok()?).ok()
}

fn holds_but_for(overwritten: &[&str], new: &[u8], old: &[u8]) -> bool {
    let texts = str::from_utf8(new).ok().zip(str::from_utf8(old).ok());
    let root_holds = |new: Json, old: Json| {
        if old.is_object() { members_hold(new, old, overwritten) } else { value_holds(new, old) }
    };
    new.starts_with(old)
        || texts.is_some_and(|(new, old)| text_holds(new, old))
        || parsed(new).zip(parsed(old)).is_some_and(|(new, old)| root_holds(new.root(), old.root()))
}

/// For a file of `key: value` lines.
pub fn settings_hold(new: &[u8], old: &[u8]) -> bool {
    let [new, old] = [new, old].map(String::from_utf8_lossy);
    let values: HashMap<_, _> = new.lines().filter_map(|line| line.split_once(": ")).collect();
    let lines = HashSet::from_iter(new.lines());
    let has_grown =
        |(key, old): (&str, &str)| values.get(key).is_some_and(|new| bytes_hold(new.as_bytes(), old.as_bytes()));
    old.lines().all(|line| lines.contains(line) || line.split_once(": ").is_some_and(has_grown))
}

fn text_holds(new: &str, old: &str) -> bool {
    new.starts_with(old) || [new, old].iter().all(|text| Timestamp::parse(text).is_some())
}

fn value_holds(new: Json, old: Json) -> bool {
    match old.kind() {
        _ if new.source() == old.source() => true,
        Kind::Absent | Kind::Null | Kind::True | Kind::False => true,
        Kind::Integer | Kind::Float => new.number() >= old.number(),
        Kind::String => text_holds(&new.str_or_empty(), &old.str_or_empty()),
        Kind::Array => {
            let mut items = new.items();
            old.items().all(|old| value_holds(items.next().unwrap_or_default(), old))
        }
        Kind::Object => members_hold(new, old, &[]),
    }
}

fn members_hold(new: Json, old: Json, overwritten: &[&str]) -> bool {
    let members = by_key(new);
    let mut lasting = old.members().filter(|(key, _)| !overwritten.iter().any(|name| key.equals(name)));
    lasting.all(|(key, old)| value_holds(members.get(key.source()).copied().unwrap_or_default(), old))
}

fn by_key(object: Json<'_>) -> HashMap<&str, Json<'_>> {
    object.members().map(|(key, value)| (key.source(), value)).collect()
}

/// The new version of an index, with the entries of the old one that it no longer has. What is not JSON is replaced.
pub fn merged(new: Vec<u8>, old: &[u8]) -> Vec<u8> {
    match (parsed(&new), parsed(old)) {
        (Some(new), Some(old)) => merged_value(new.root(), old.root()).into_bytes(),
        // A damaged index must not replace a whole one.
        (None, Some(whole)) if whole.root().is_object() || whole.root().is_array() => old.to_vec(),
        _ => new,
    }
}

fn merged_value(new: Json, old: Json) -> String {
    match (new.kind(), old.kind()) {
        _ if value_holds(new, old) => new.source().into(),
        (Kind::Object, Kind::Object) => {
            let (news, olds) = (by_key(new), by_key(old));
            let own = new
                .members()
                .map(|(key, value)| (key, merged_value(value, olds.get(key.source()).copied().unwrap_or_default())));
            let gone = old.members().filter(|(key, _)| !news.contains_key(key.source()));
            let members = own.chain(gone.map(|(key, value)| (key, value.source().into())));
            format!("{{{}}}", Vec::from_iter(members.map(|(key, value)| format!("{}:{value}", key.source()))).join(","))
        }
        (Kind::Array, Kind::Array) => {
            let same = HashSet::from_iter(new.items().map(Json::source));
            let is_gone = |old: &Json| !same.contains(old.source()) && !new.items().any(|new| value_holds(new, *old));
            format!("[{}]", Vec::from_iter(new.items().chain(old.items().filter(is_gone)).map(Json::source)).join(","))
        }
        (Kind::Null, _) => old.source().into(),
        _ => new.source().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_may_grow_but_not_change_or_lose_text() {
        let old = r#"{"at":"2026-01-01T00:00:00Z","n":5,"done":false,"list":[{"text":"Hel"}]}"#;
        let holds = |from: &str, to: &str| bytes_hold(old.replace(from, to).as_bytes(), old.as_bytes());
        let grown = [("01-01", "01-02"), ("5", "6"), ("false", "true"), ("Hel", "Hello"), ("}]", "},{}]")];
        let lost = [("5", "4"), ("Hel", "Bye"), (r#"{"text":"Hel"}"#, ""), ("list", "other"), ("]}", "")];
        assert_eq!(grown.map(|(from, to)| holds(from, to)), [true; 5]);
        assert_eq!(lost.map(|(from, to)| holds(from, to)), [false; 5]);
    }

    #[test]
    fn settings_may_change_their_times_only() {
        let old = b"name: Prices\nupdated_at: 2026-01-01T00:00:00Z\n";
        assert!(settings_hold(b"more: 1\nname: Prices\nupdated_at: 2026-01-02T00:00:00Z\n", old));
        assert!(!settings_hold(b"name: Taxes\nupdated_at: 2026-01-01T00:00:00Z\n", old));
    }

    #[test]
    fn an_index_keeps_what_its_new_version_has_dropped() {
        let (old, new) =
            (r#"{"p":{"a":"x","b":"y"},"l":[{"id":"a"},{"id":"b"}]}"#, r#"{"p":{"b":"z"},"l":[{"id":"b"}]}"#);
        let both = merged(new.into(), old.as_bytes());
        assert_eq!(both, br#"{"p":{"b":"z","a":"x"},"l":[{"id":"b"},{"id":"a"}]}"#);
        assert_eq!(merged(new.into(), &both), both);
        assert_eq!(merged(b"{\"p".into(), old.as_bytes()), old.as_bytes());
    }
}
