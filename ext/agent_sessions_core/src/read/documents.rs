//! Sessions that are one JSON document with a list of messages.

use std::path::Path;

use super::FactSink;
use crate::json::{Document, Json};
use crate::limits::{MAX_RECORD_BYTES, MAX_RECORDS};
use crate::model::{Signal, Warning, WarningKind};
use crate::source::document;
use crate::source::records::Damage;

/// Loads a document, with a warning for whatever is wrong with it.
/// `word` may put a warning its own way, given the damage and the size.
pub fn load(
    path: &Path,
    list: &str,
    out: &mut FactSink,
    word: impl Fn(Damage, u64) -> Option<String>,
) -> Option<Document> {
    let loaded = document::load(path).map_err(|error| out.warning(Warning::of_io(path, &error))).ok()?;
    let has_list = loaded.document.root().get(list).is_array();
    let damage =
        loaded.damage.map(|damage| if damage == Damage::PartlyInvalid && !has_list { Damage::Invalid } else { damage });
    if let Some(damage) = damage {
        out.signal(Signal::HalfWritten);
        let name = path.display();
        let text = word(damage, loaded.size).unwrap_or_else(|| match damage {
            Damage::TooLarge => format!("{name} is larger than {MAX_RECORD_BYTES} bytes; not read"),
            Damage::NotAnObject => format!("{name} is not a JSON object"),
            Damage::Invalid => format!("{name} does not hold valid JSON"),
            Damage::TooDeep => damage.warning(&format!("part of {name}")).text,
            _ => damage.warning(&name.to_string()).text,
        });
        out.warn(WarningKind::Damaged, text);
    }
    Some(loaded.document).filter(|document| document.root().is_object() && (has_list || damage.is_none()))
}

/// [`load`] for a format that always has the list, even when it is empty.
pub fn load_with_list(path: &Path, list: &str, out: &mut FactSink) -> Option<Document> {
    let document = load(path, list, out, |_, _| None)?;
    warn_if_no_list(&document, path, list, out);
    Some(document)
}

pub fn warn_if_no_list(document: &Document, path: &Path, list: &str, out: &mut FactSink) {
    if !document.root().get(list).is_array() {
        out.warn(WarningKind::Damaged, format!("{} has no list of {list}", path.display()));
    }
}

/// Visits the objects of a list with their indexes, and warns of anything else in it.
pub fn each_message<'a>(list: Json<'a>, out: &mut FactSink, mut visit: impl FnMut(usize, Json<'a>, &mut FactSink)) {
    for (index, record) in list.listed().enumerate() {
        out.at_message(index);
        if index == MAX_RECORDS {
            return out.warning(Damage::TooManyRecords.warning("the document"));
        }
        if record.is_object() { visit(index, record, out) } else { out.damage(Damage::NotAnObject) }
    }
}
