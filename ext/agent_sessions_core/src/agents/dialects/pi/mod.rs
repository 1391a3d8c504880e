//! pi's log, which its descendants keep: a header, and then entries that form a tree. A fork is a copy with no marks.

mod entries;
mod messages;
pub mod sharing;

use std::path::Path;

pub use entries::Entries;
pub use messages::{blocks, conversation};

use crate::agents::AuthorClues;
use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::model::{Message, Timestamp, Zone};
use crate::read::builder::MessageBuilder;
use crate::source::line_filter::Keywords;
use crate::source::scan;
use crate::{Cancelled, Context};

pub const AUTHOR_CLUES: AuthorClues = AuthorClues { tool_marks: &["toolResult", "toolCallId"], ..AuthorClues::NONE };
const RECORDS_BEFORE_CWD: usize = 25;

static TITLES: Keywords = Keywords::new("session_info");

/// What one agent does in its own way. The defaults are pi's.
pub trait Variant: Send + Sized + 'static {
    /// The key of the reasoning count, which is part of the output.
    const REASONING: &'static str;
    /// The types of entry, beyond pi's, that hold no message.
    const BOOKKEEPING: &'static [&'static str] = &[];
    /// A session may be in several sources that overlap. See [`Entries::without_repeats`].
    const MAY_REPEAT: bool = false;

    /// Adds to the result that was just built what its `toolResult` message says of the run.
    fn describe_result(builder: &mut MessageBuilder, message: Json);

    fn message(builder: MessageBuilder, message: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
        conversation::<Self>(builder, message, at, record)
    }

    fn sender(_message: Json) -> Sender {
        Sender::NotRecorded
    }

    /// Whether the `model` and `usage` of a message or an entry are those of a real request.
    fn is_request(_holder: Json) -> bool {
        true
    }

    /// The model that a `model_change` entry turns to.
    fn chosen_model(record: Json) -> Option<String> {
        record.get("modelId").as_string()
    }

    /// The id of a call and when it began to run, if a `custom` entry says that.
    fn call_started(_record: Json) -> Option<(String, Timestamp)> {
        None
    }

    /// The words that every line with a title has.
    fn title_words() -> &'static Keywords {
        &TITLES
    }

    /// The title in an entry, with its rank.
    fn title(kind: &str, record: Json) -> Option<(u8, String)> {
        (kind == "session_info").then(|| Some((0, record.get("name").non_blank_string()?)))?
    }
}

/// Who a `user` message is from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sender {
    /// The person, or in a subagent its parent.
    #[default]
    NotRecorded,
    Person,
    /// The program, or in a subagent its parent.
    Agent,
}

pub fn project(cx: &Context, log: &Path) -> Lookup {
    scan::first(cx, log, RECORDS_BEFORE_CWD, |record| record.get("cwd").as_string())
}

/// Version 1 files have no ids.
pub fn has_ids(cx: &Context, log: &Path) -> Result<bool, Cancelled> {
    let first_entry = scan::first(cx, log, 3, |record| {
        (!matches!(&*record.get("type").str_or_empty(), "session" | "title")).then(|| record.get("id").exists())
    })?;
    Ok(first_entry.unwrap_or(false))
}

/// The time and the id in `YYYY-MM-DDThh-mm-ss-mmmZ_<id>`, or in the short form with eight hex digits.
pub fn parse_name(name: &[u8]) -> Option<(Option<Timestamp>, &[u8])> {
    let (fields, rest) = Timestamp::leading_fields(name, b'-')?;
    let (millis, id) = match rest {
        [b'-', a, b, c, b'Z', b'_', id @ ..] if !id.is_empty() => {
            (std::str::from_utf8(&[*a, *b, *c]).ok()?.parse::<u32>().ok()?, id)
        }
        [b'_', id @ ..] if id.len() == 8 && id.iter().all(u8::is_ascii_hexdigit) => (0, id),
        _ => return None,
    };
    Some((Timestamp::from_fields(fields, Zone::Utc).map(|at| Timestamp { nanos: millis * 1_000_000, ..at }), id))
}
