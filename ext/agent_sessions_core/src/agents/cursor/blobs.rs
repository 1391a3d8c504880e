//! `store.db`. The table keeps old roots and abandoned branches, so the order comes only from the latest root.

use std::borrow::Cow;
use std::sync::Arc;

use rusqlite::Connection;

use super::messages;
use crate::agents::names;
use crate::json::{Document, quote};
use crate::model::{Compaction, Want, WarningKind};
use crate::read::FactSink;
use crate::read::builder;
use crate::read::rows::RowFormat;
use crate::source::document::{self, Loaded};
use crate::source::protobuf::fields;
use crate::source::sqlite;

/// Fields of the root. An archive has its messages under the same number.
const MESSAGES: u64 = 1;
const WORKSPACES: u64 = 9;
const ONLY_ARCHIVE: u64 = 11;
const ARCHIVES: u64 = 13;
/// Fields of an archive.
const SUMMARY_TEXT: u64 = 2;
const SUMMARY_MESSAGE: u64 = 4;

/// The context that names the workspace comes right after the system prompt.
const MESSAGES_BEFORE_CONTEXT: usize = 3;

/// The chat's settings, which are stored as hex.
pub fn meta(db: &Connection) -> rusqlite::Result<Document> {
    // A chat that has only just been made has no tables.
    if !sqlite::has_table(db, "meta")? {
        return Ok(Document::default());
    }
    let value =
        sqlite::row(db, "SELECT value FROM meta WHERE key = '0'", [], |cells| cells.bytes(0).map(<[u8]>::to_vec))?
            .flatten()
            .unwrap_or_default();
    Ok(document::from_bytes(hex::decode(&value).unwrap_or(value)).document)
}

fn blob(db: &Connection, id: &str) -> rusqlite::Result<Option<Vec<u8>>> {
    Ok(sqlite::row(db, "SELECT data FROM blobs WHERE id = ?", [id], |cells| cells.bytes(0).map(<[u8]>::to_vec))?
        .flatten())
}

fn references(message: &[u8], tag: u64) -> Vec<String> {
    fields(message, tag).map(hex::encode).collect()
}

pub fn workspace(db: &Connection) -> rusqlite::Result<Option<String>> {
    let meta = meta(db)?;
    if !meta.root().exists() {
        return Ok(None);
    }
    let root = blob(db, &meta.root().get("latestRootBlobId").text_or_empty())?.unwrap_or_default();
    if let Some(path) = fields(&root, WORKSPACES).find_map(|uri| names::path_in_uri(&String::from_utf8_lossy(uri))) {
        return Ok(Some(path));
    }
    for id in references(&root, MESSAGES).iter().take(MESSAGES_BEFORE_CONTEXT) {
        if let Some(path) = messages::workspace(document::from_bytes(blob(db, id)?.unwrap_or_default()).document.root())
        {
            return Ok(Some(path));
        }
    }
    Ok(meta.root().get("workspacePath").as_string())
}

pub enum Item {
    Message(String),
    Archived(Compaction),
}

#[derive(Default)]
pub struct Blobs {
    model: Option<Arc<str>>,
    subagent: bool,
    /// Summary messages that an archive accounts for.
    known_summaries: Vec<String>,
    /// Archives that did not name their summary message.
    unnamed_summaries: usize,
}

impl RowFormat for Blobs {
    type Key = Item;
    type Row = Option<Loaded>;

    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<Item>> {
        let meta = meta(db)?;
        let [root_id, model, subagent] = meta.root().pick(["latestRootBlobId", "lastUsedModel", "subagentInfo"]);
        *self = Self { model: model.as_shared_str(), subagent: subagent.is_object(), ..Self::default() };
        let Some(root) = blob(db, &root_id.text_or_empty())? else {
            let has_blobs = || sqlite::row(db, "SELECT 1 FROM blobs", [], |_| ()).map(|row| row.is_some());
            if root_id.non_blank_string().is_some() || (!root_id.exists() && has_blobs()?) {
                out.warn(WarningKind::Damaged, "the chat's latest root is missing; nothing to read".into());
            }
            return Ok(Vec::new());
        };
        let archives = Some(references(&root, ARCHIVES))
            .filter(|all| !all.is_empty())
            .unwrap_or_else(|| references(&root, ONLY_ARCHIVE));
        let (mut items, mut archived) = (Vec::new(), Vec::new());
        for id in archives {
            let Some(archive) = blob(db, &id)? else {
                out.warn(WarningKind::Damaged, format!("archive {id} is missing; its messages were skipped"));
                continue;
            };
            let earlier = std::mem::replace(&mut archived, references(&archive, MESSAGES));
            let fresh = without_retained_tail(archived.clone(), &earlier, &self.known_summaries);
            items.extend(fresh.into_iter().map(Item::Message));
            let summary = String::from_utf8_lossy(fields(&archive, SUMMARY_TEXT).next().unwrap_or_default());
            let raw = format!(r#"{{"archive":{},"summary":{}}}"#, quote(&id), quote(&summary)).into();
            items.push(Item::Archived(Compaction { at: None, replaced_count: Some(archived.len()), raw }));
            let named = references(&archive, SUMMARY_MESSAGE);
            self.unnamed_summaries += usize::from(named.is_empty());
            self.known_summaries.extend(named);
        }
        items.extend(
            without_retained_tail(references(&root, MESSAGES), &archived, &self.known_summaries)
                .into_iter()
                .map(Item::Message),
        );
        Ok(items)
    }

    fn key_text(item: &Item) -> Option<Cow<'_, str>> {
        Some(if let Item::Message(id) = item { id.into() } else { "".into() })
    }

    fn fetch(&self, db: &Connection, item: &Item, _want: &Want) -> rusqlite::Result<(Option<Loaded>, usize)> {
        let Item::Message(id) = item else { return Ok((None, 0)) };
        let bytes = blob(db, id)?;
        let size = bytes.as_ref().map_or(0, Vec::len);
        Ok((bytes.map(document::from_bytes), size))
    }

    fn fold(&mut self, item: &Item, row: Option<Loaded>, out: &mut FactSink) {
        let id = match item {
            Item::Archived(compaction) => return out.compaction(compaction.clone()),
            Item::Message(id) => id,
        };
        let Some(loaded) = row else { return out.warn(WarningKind::Damaged, format!("blob {id} is missing; skipped")) };
        let Some(record) = out.object(loaded, || format!("blob {id}")) else { return };
        if !messages::is_summary(record.root()) {
            let message = messages::message(record.root(), self.model.as_ref(), self.subagent, &out.want);
            return message.into_iter().for_each(|message| out.message(message));
        }
        match self.unnamed_summaries.checked_sub(1) {
            _ if self.known_summaries.contains(id) => {}
            Some(left) => self.unnamed_summaries = left,
            None => out.compaction(builder::compaction(None, None, record.root())),
        }
    }
}

/// Drops the run after the summary that repeats the end of the last archive. Elsewhere a message may really occur twice.
fn without_retained_tail(mut live: Vec<String>, archived: &[String], summaries: &[String]) -> Vec<String> {
    let start = live.iter().rposition(|id| summaries.contains(id)).map_or(0, |summary| summary + 1);
    let longest = archived.len().min(live.len() - start);
    let repeated = (1..=longest).rev().find(|length| archived.ends_with(&live[start..start + length]));
    live.drain(start..start + repeated.unwrap_or(0));
    live
}
