//! Large tool output, which every session keeps in one folder. Only a result's text says whose a file is.

use std::path::PathBuf;

use foldhash::HashSet;
use memchr::memmem;
use rusqlite::Connection;

use crate::agents::files::BySession;
use crate::model::Session;
use crate::source::{folder, sqlite};
use crate::{Cancelled, Context, os};

pub const FOLDER: &str = "tool-output";

struct Spills(BySession<PathBuf>);

/// The files of a session that is in a database.
pub fn of(cx: &Context, session: &Session) -> Result<Vec<PathBuf>, Cancelled> {
    let spills = cx.once_per_query(&session.path, || {
        let root = session.path.with_file_name(FOLDER);
        let present = HashSet::from_iter(folder::entries(cx, &root).iter().map(|entry| entry.bytes().to_vec()));
        let mut named =
            if present.is_empty() { Vec::new() } else { sqlite::query_or_default(cx, &session.path, mentions)? };
        named.retain(|(_, name)| present.contains(name) && !root.join(os::path(name)).is_symlink());
        Ok(Spills(named.into_iter().map(|(id, name)| (id, root.join(os::path(&name)))).collect()))
    })?;
    Ok(spills.0.of(&session.id_text()).to_vec())
}

/// Pairs of a session's id and a name that follows the folder's in one of its rows.
fn mentions(db: &Connection) -> rusqlite::Result<Vec<(String, Vec<u8>)>> {
    let mut found = Vec::new();
    for table in ["part", "session_message"] {
        if !sqlite::columns(db, table)?.iter().any(|column| column == "session_id") {
            continue;
        }
        sqlite::rows(db, &format!("SELECT session_id, data FROM {table} WHERE instr(data, ?)"), [FOLDER], |cells| {
            let (id, data) = (cells.id(0).unwrap_or_default(), cells.bytes(1).unwrap_or_default());
            found.extend(memmem::find_iter(data, FOLDER).map(|at| (id.clone(), name_in(&data[at + FOLDER.len()..]))));
        })?;
    }
    Ok(found)
}

fn name_in(rest: &[u8]) -> Vec<u8> {
    let name = rest.iter().copied().skip_while(|byte| matches!(byte, b'/' | b'\\'));
    name.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').collect()
}
