//! The files in `sessions/`: a transcript `<id>.jsonl`, and a snapshot `session_<id>.json` that is rewritten whole.

use std::path::PathBuf;

use super::messages::{self, Shown};
use crate::Context;
use crate::agents::names;
use crate::json::Json;
use crate::model::{Format, Session, Timestamp, Want, Zone};
use crate::read::{self, Entry, FactSink, LineFormat, LinePass, Pass, Recall, documents};
use crate::source::{file, paths};

pub fn session_at(path: PathBuf) -> Session {
    let stem = paths::stem(&path);
    if !paths::has_suffix(&path, ".json") {
        return Session::new(stem.to_vec(), path, Format::Jsonl);
    }
    let id = stem.strip_prefix(b"session_").unwrap_or(stem).to_vec();
    // A snapshot's messages have no times.
    Session { started_at: time_in(&id), ..Session::new(id, path, Format::Json) }
}

/// An id begins with the local time, as `YYYYMMDD_HHMMSS`.
fn time_in(id: &[u8]) -> Option<Timestamp> {
    let id = str::from_utf8(id).ok().filter(|id| id.get(8..9) == Some("_"))?;
    let [year, month, day, hour, minute, second] =
        [0..4, 4..6, 6..8, 9..11, 11..13, 13..15].map(|digits| id.get(digits)?.parse().ok());
    Timestamp::from_fields([year?, month?, day?, hour?, minute?, second?], Zone::Local)
}

/// The files that have a session's id, the transcript first.
pub fn files_beside(cx: &Context, session: &Session) -> Vec<PathBuf> {
    let id = session.id_text();
    let folder =
        if session.format == Format::Sqlite { session.folder(1).join("sessions") } else { session.folder(1).into() };
    let paths = [format!("{id}.jsonl"), format!("session_{id}.json")].map(|name| folder.join(name));
    paths.into_iter().filter(|path| names::is_plain_name(&id) && file::exists(cx, path)).collect()
}

pub fn read(path: PathBuf) -> Box<dyn Pass> {
    if !paths::has_suffix(&path, ".json") {
        return LinePass::boxed(Transcript, [path]);
    }
    read::once(move |_, out| {
        let snapshot = documents::load_with_list(&path, "messages", out).unwrap_or_default();
        documents::each_message(snapshot.root().get("messages"), out, |_, record, out| {
            let entry = messages::entry(record, Shown::Whole, &out.want);
            out.entry(entry);
        });
        Ok(())
    })
}

struct Transcript;

impl LineFormat for Transcript {
    type Step = Entry;

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Entry> {
        Some(messages::entry(record, Shown::Whole, want))
    }

    fn fold(&mut self, entry: Entry, out: &mut FactSink) {
        out.entry(entry);
    }
}
