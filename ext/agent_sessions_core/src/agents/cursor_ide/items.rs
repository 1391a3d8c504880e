//! `ItemTable`, the editor's table of settings. It also holds the login, so it is only ever read by exact key.

use std::path::Path;

use rusqlite::Connection;

use crate::agents::Content;
use crate::json::Document;
use crate::source::sqlite;

pub fn load(db: &Connection, key: &str) -> rusqlite::Result<Document> {
    let read =
        || sqlite::row(db, "SELECT value FROM ItemTable WHERE key = ?", [key], |cells| cells.document(0).document);
    Ok(if sqlite::has_table(db, "ItemTable")? { read()?.unwrap_or_default() } else { Document::default() })
}

pub fn content(database: &Path, key: &str) -> Content {
    Content::rows(database, "ItemTable", "key, value", "key = ?", &[key])
}
