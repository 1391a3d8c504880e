//! The entries of a session in a database: first those that were moved out as whole logs, and then its rows.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, params};

use super::tables::{self, COLD, EVENTS, RETIRED, WINDOWS};
use super::{Openclaw, logs};
use crate::agents::dialects::pi::Entries;
use crate::json::{Json, Parser};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{Session, Want, Warning, WarningKind};
use crate::read::rows::RowFormat;
use crate::read::{FactSink, LineFormat};
use crate::source::document::{self, Loaded};
use crate::source::line_filter::LineFilter;
use crate::source::lines::{Lines, Piece};
use crate::source::records::{self, Found, RecordPosition};
use crate::source::sqlite::{self, Cells};
use crate::source::{file, paths};

const PIECE_BYTES: usize = 128 * 1024;
const RECORDS_BEFORE_CWD: usize = 25;

pub struct Rows {
    session: Session,
    is_subagent: bool,
    entries: Entries<Openclaw>,
    /// Selects an entry, which may be text or zstd.
    query: String,
}

pub enum Source {
    /// Its `seq`, and a mark that changes when the agent rewrites the session's rows.
    Entry(Option<i64>, Arc<str>),
    /// A table, and the `archive_name` of the row that holds a log.
    Stored(&'static str, String),
    File(PathBuf),
}

pub enum Row {
    Entry(Loaded),
    Log(String, Box<Lines>),
    Lost(Warning),
}

impl Rows {
    pub fn new(session: &Session, is_subagent: bool) -> Self {
        Self { session: session.clone(), is_subagent, entries: Entries::new(is_subagent), query: String::new() }
    }

    fn entry_sources(&mut self, db: &Connection) -> rusqlite::Result<Vec<Source>> {
        let (id, columns) = (self.session.id_text(), sqlite::columns(db, EVENTS)?);
        let packed = sqlite::column_or_null(&columns, "event_zstd");
        self.query = format!("SELECT coalesce(event_json, {packed}) FROM {EVENTS} WHERE session_id = ? AND seq = ?");
        let mark = tables::select(db, "transcript_rewrite_watermarks", &["generation"], Some(&id), |it| it.id(0))?;
        let mark = Arc::<str>::from(mark.into_iter().flatten().next().unwrap_or_default());
        let sql = format!("SELECT seq FROM {EVENTS} WHERE session_id = ? ORDER BY seq");
        sqlite::rows(db, &sql, [&id], |cells| Source::Entry(cells.integer(0), mark.clone()))
    }

    /// Oldest first. A file that was imported is read only if the import left nothing.
    fn moved_sources(&self, db: &Connection, has_entries: bool) -> rusqlite::Result<Vec<Source>> {
        let id = self.session.id_text();
        let named = |cells: Cells| (cells.integer(1), cells.text(0).unwrap_or_default());
        let mut retired = tables::select(db, RETIRED, &["archive_name", "created_at"], Some(&id), named)?;
        retired.sort();
        let cold = tables::select(db, COLD, &["archive_name"], Some(&id), named)?;
        let in_tables = foldhash::HashSet::from_iter(retired.iter().chain(&cold).map(|(_, name)| name.clone()));
        let is_needed = |path: &&PathBuf| {
            let is_retired = logs::parse_name(path).is_some_and(|name| name.retired.is_some());
            !in_tables.contains(&paths::name_text(path)) && (is_retired || (!has_entries && in_tables.is_empty()))
        };
        let files = self.session.companions.iter().filter(is_needed).cloned().map(Source::File);
        let stored = |table| move |(_, name)| Source::Stored(table, name);
        Ok(files.chain(retired.into_iter().map(stored(RETIRED))).chain(cold.into_iter().map(stored(COLD))).collect())
    }

    fn sources(&mut self, db: &Connection) -> rusqlite::Result<Vec<Source>> {
        let entries = self.entry_sources(db)?;
        let mut all = self.moved_sources(db, !entries.is_empty())?;
        if !all.is_empty() {
            self.entries = Entries::new(self.is_subagent).without_repeats();
        }
        all.extend(entries);
        Ok(all)
    }

    fn stored_log(&self, db: &Connection, table: &str, name: &str) -> rusqlite::Result<(Row, usize)> {
        let columns = sqlite::columns(db, table)?;
        let blob = sqlite::column_or_null(&columns, "archive_blob");
        let sql = format!("SELECT {blob} FROM {table} WHERE session_id = ? AND archive_name = ?");
        let blob = sqlite::row(db, &sql, [&*self.session.id_text(), name], |cells| cells.bytes(0).map(<[u8]>::to_vec))?;
        let row = match (blob.flatten(), tables::cold_file(&self.session.path, name)) {
            (Some(bytes), _) => Row::Log(name.to_owned(), Box::new(Lines::new(Box::new(Cursor::new(bytes))))),
            (None, Some(path)) => log_in(&path),
            (None, None) => Row::Lost(Warning::unreadable(name.as_ref(), "entries were moved to it, and it is gone")),
        };
        Ok((row, MAX_RECORD_BYTES))
    }

    fn fold_entry(&mut self, entry: Json, out: &mut FactSink) {
        if let Some(step) = Entries::<Openclaw>::decode(entry, &out.want) {
            self.entries.fold(step, out);
        }
    }
}

impl RowFormat for Rows {
    type Key = Source;
    type Row = Row;

    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<Source>> {
        let (sources, id) = (self.sources(db)?, self.session.id_text());
        if sources.is_empty() && tables::select(db, WINDOWS, &["session_id"], Some(&id), |_| ())?.is_empty() {
            out.warning(Warning::unreadable(&self.session.path, &format!("it has no session {id:?}")));
        }
        Ok(sources)
    }

    /// Rows may repeat what a whole log has, so a session with such a log is always read from its start.
    fn key_text(source: &Source) -> Option<Cow<'_, str>> {
        if let Source::Entry(seq, mark) = source { Some(format!("{mark} {seq:?}").into()) } else { None }
    }

    /// A whole log counts as large, so that it ends its page.
    fn fetch(&self, db: &Connection, source: &Source, _want: &Want) -> rusqlite::Result<(Row, usize)> {
        let seq = match source {
            Source::Entry(seq, _) => seq,
            Source::Stored(table, name) => return self.stored_log(db, table, name),
            Source::File(path) => return Ok((log_in(path), MAX_RECORD_BYTES)),
        };
        let read = |cells: Cells| unpacked(cells.bytes(0).unwrap_or_default());
        let entry = sqlite::row(db, &self.query, params![self.session.id_text(), seq], read)?;
        let entry = entry.unwrap_or_else(|| Err(io::Error::other("it is gone, or its number is damaged")));
        Ok(match entry {
            Ok(entry) => {
                let size = entry.size as usize;
                (Row::Entry(entry), size)
            }
            Err(error) => {
                let text = format!("{} could not be read ({error}); skipped", label(source));
                (Row::Lost(Warning::new(WarningKind::Damaged, text)), 0)
            }
        })
    }

    fn fold(&mut self, source: &Source, row: Row, out: &mut FactSink) {
        match row {
            Row::Entry(loaded) => {
                if let Some(entry) = out.object(loaded, || label(source)) {
                    self.fold_entry(entry.root(), out);
                }
            }
            Row::Log(name, lines) => {
                out.file = Some(name.clone());
                let outcome = each_entry(*lines, |position, found| {
                    out.at_record(position);
                    match found {
                        Ok(entry) => self.fold_entry(entry, out),
                        Err(damage) => out.damage(damage),
                    }
                    ControlFlow::Continue(())
                });
                out.file = None;
                outcome.unwrap_or_else(|error| out.warning(Warning::of_io(name.as_ref(), &error)));
            }
            Row::Lost(warning) => out.warning(warning),
        }
    }
}

fn label(source: &Source) -> String {
    if let Source::Entry(Some(seq), _) = source { format!("entry {seq}") } else { "an entry".into() }
}

fn log_in(path: &Path) -> Row {
    match Lines::open(path) {
        Ok(lines) => Row::Log(paths::name_text(path), Box::new(lines)),
        Err(error) => Row::Lost(Warning::of_io(path, &error)),
    }
}

fn unpacked(cell: &[u8]) -> io::Result<Loaded> {
    if !file::is_compressed(cell) {
        return Ok(document::from_slice(cell));
    }
    let (text, mut bytes) = (file::decoded(cell.to_vec(), Box::new(io::empty()))?, Vec::new());
    io::copy(&mut text.take(MAX_RECORD_BYTES as u64 + 1), &mut bytes)?;
    Ok(document::from_bytes(bytes))
}

/// A line of a log that was moved out may be an entry, or the row of the table that held one.
fn each_entry(mut lines: Lines, mut visit: impl FnMut(RecordPosition, Found) -> ControlFlow<()>) -> io::Result<()> {
    let (mut piece, mut parser, mut first_line, mut goes_on) = (Piece::default(), Parser::default(), 1, true);
    while goes_on && lines.fill(&mut piece, PIECE_BYTES)? {
        first_line += records::read_piece(&piece, &LineFilter::ALL, &mut parser, |position, found| {
            let in_row = found.ok().map(|record| record.get("row").or(record).get("event_json").embedded());
            let inner = in_row.as_ref().map(|row| row.root()).filter(|entry| entry.is_object());
            let position = position.lines_on(first_line);
            goes_on = goes_on && visit(position, inner.map_or(found, Ok)).is_continue();
        });
    }
    Ok(())
}

/// The `cwd` of the first entry.
pub fn project(db: &Connection, session: &Session) -> rusqlite::Result<Option<String>> {
    let (mut rows, mut project) = (Rows::new(session, false), None);
    let Some(first) = rows.sources(db)?.into_iter().next() else { return Ok(None) };
    match rows.fetch(db, &first, &Want::default())?.0 {
        Row::Entry(entry) => project = entry.document.root().get("cwd").as_string(),
        Row::Log(_, lines) => {
            let mut left = RECORDS_BEFORE_CWD;
            // Damage is for the reading to report.
            let _ = each_entry(*lines, |_, found| {
                (project, left) = (found.ok().and_then(|entry| entry.get("cwd").as_string()), left - 1);
                if project.is_some() || left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        Row::Lost(_) => {}
    }
    Ok(project)
}
