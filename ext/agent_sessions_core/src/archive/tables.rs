//! Comparing and copying rows between two databases.
//!
//! A table in the archive has its source's columns and indexes but no constraints. Its rows outlive their source, which
//! may use their keys again, and no SQL of the source's is ever run.

use std::borrow::Cow;

use foldhash::HashMap;
use regex::bytes::Regex;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, Result, ToSql, params_from_iter};

use super::growth;
use crate::agents::Rows;
use crate::model::fingerprint;
use crate::source::sqlite;

/// Text is kept as bytes, since it need not be valid.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Cell {
    Null,
    Integer(i64),
    Real(u64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

type Row = Vec<Cell>;

/// How often each row occurs, by its fingerprint.
type RowCounts = HashMap<u128, usize>;

/// How a session's rows differ from their copies.
#[derive(Debug, Clone, Default)]
pub struct Change {
    /// The rows that are new or different, and their size.
    pub rows: usize,
    pub bytes: u64,
    pub differs: bool,
    /// The copies have something that the source no longer does.
    pub loses: bool,
}

/// One side of a comparison or a copy.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub db: &'a Connection,
    /// Finds the agent's own keys in JSON, which are blanked.
    pub private: Option<&'a Regex>,
    /// The columns and members whose change is no loss.
    pub overwritten: &'a [&'a str],
}

struct Column {
    name: String,
    kind: String,
    is_key: bool,
}

impl Change {
    pub fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        self.bytes += other.bytes;
        self.differs |= other.differs;
        self.loses |= other.loses;
    }
}

impl<'a> Tables<'a> {
    pub fn of(db: &'a Connection) -> Self {
        Self { db, private: None, overwritten: &[] }
    }

    fn columns(self, table: &str) -> Result<Vec<Column>> {
        sqlite::rows(self.db, "SELECT name, type, pk FROM pragma_table_info(?)", [table], |cells| Column {
            name: cells.text(0).unwrap_or_default(),
            kind: cells.text(1).unwrap_or_default(),
            is_key: cells.integer(2) > Some(0),
        })
    }

    /// [`Self::try_each`], for a `visit` that cannot fail.
    fn each(self, rows: &Rows, names: &[String], mut visit: impl FnMut(Row)) -> Result<()> {
        self.try_each(rows, names, |row| {
            visit(row);
            Ok(())
        })
    }

    /// Visits each row with a cell for each of `names`. A column that the table lacks is null.
    fn try_each(self, rows: &Rows, names: &[String], mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let present = sqlite::stored_columns(self.db, rows.table)?;
        if present.is_empty() {
            return Ok(());
        }
        let is_taken = |name: &String| present.contains(name) && !rows.withholds(name);
        let selected = joined(names.iter().map(|name| if is_taken(name) { quoted(name) } else { "NULL".into() }));
        let mut statement =
            self.db.prepare_cached(&format!("SELECT {selected} FROM {} WHERE {}", rows.table, rows.condition))?;
        let mut found = statement.query(params_from_iter(&rows.params))?;
        while let Some(row) = found.next()? {
            visit(
                (0..names.len())
                    .map(|index| row.get_ref(index).map(|value| self.cell(value)))
                    .collect::<Result<_>>()?,
            )?;
        }
        Ok(())
    }

    fn cell(self, value: ValueRef) -> Cell {
        let public = |bytes: &[u8]| self.private.map_or_else(|| bytes.to_vec(), |private| blanked(private, bytes));
        match value {
            ValueRef::Null => Cell::Null,
            ValueRef::Integer(number) => Cell::Integer(number),
            ValueRef::Real(number) => Cell::Real(number.to_bits()),
            ValueRef::Text(bytes) => Cell::Text(public(bytes)),
            ValueRef::Blob(bytes) => Cell::Blob(public(bytes)),
        }
    }

    fn names_with(self, other: Option<Self>, table: &str) -> Result<Vec<String>> {
        let mut names = indexmap::IndexSet::<String>::from_iter(sqlite::stored_columns(self.db, table)?);
        names.extend(other.map(|other| sqlite::stored_columns(other.db, table)).transpose()?.unwrap_or_default());
        Ok(names.into_iter().collect())
    }

    /// How `rows` here differ from their `copies`. Only the rows that differ are ever in memory.
    pub fn compare(self, copies: Option<Self>, rows: &Rows) -> Result<Change> {
        let names = self.names_with(copies, rows.table)?;
        let (mut unmatched, mut change) = (RowCounts::default(), Change::default());
        if let Some(copies) = copies {
            copies.each(rows, &names, |row| *unmatched.entry(fingerprint(&row)).or_default() += 1)?;
        }
        self.each(rows, &names, |row| {
            if !take_one(&mut unmatched, &row) {
                change.rows += 1;
                change.bytes += row.iter().map(Cell::size).sum::<u64>();
            }
        })?;
        let Some(copies) = copies.filter(|_| unmatched.values().any(|count| *count > 0)) else {
            return Ok(Change { differs: change.rows > 0, ..change });
        };
        Ok(Change { differs: true, loses: self.loses_any(copies, rows, &names, unmatched)?, ..change })
    }

    /// Whether some of the `unmatched` copies has no row here with the same key that holds all of it.
    fn loses_any(self, copies: Self, rows: &Rows, names: &[String], mut unmatched: RowCounts) -> Result<bool> {
        let keys = Vec::from_iter(self.columns(rows.table)?.iter().map(|column| column.is_key));
        // Without a primary key, the first column is the best guess at what names a row.
        let is_key = |index: usize| keys.get(index) == Some(&true) || (index == 0 && !keys.contains(&true));
        let key_of =
            |row: &Row| fingerprint(Vec::from_iter(row.iter().enumerate().filter(|(index, _)| is_key(*index))));
        let holds = |((new, old), name): ((&Cell, &Cell), &String)| {
            self.overwritten.contains(&name.as_str()) || new.holds(old, self.overwritten)
        };
        let mut outdated = HashMap::<u128, Vec<Row>>::default();
        copies.each(rows, names, |row| {
            if take_one(&mut unmatched, &row) {
                outdated.entry(key_of(&row)).or_default().push(row);
            }
        })?;
        self.each(rows, names, |new| {
            let is_lost = |old: &Row| !new.iter().zip(old).zip(names).all(holds);
            outdated.entry(key_of(&new)).and_modify(|olds| olds.retain(is_lost));
        })?;
        Ok(outdated.values().any(|olds| !olds.is_empty()))
    }

    /// Makes `all` in `target` what they are here.
    pub fn replace(self, target: &Connection, all: &[&Rows]) -> Result<()> {
        for rows in all {
            self.provide(target, rows.table)?;
        }
        for rows in all.iter().rev() {
            delete(target, rows)?;
        }
        for rows in all {
            let names = sqlite::stored_columns(self.db, rows.table)?;
            self.try_each(rows, &names, |row| insert(target, rows.table, &names, &row))?;
        }
        Ok(())
    }

    /// The one row of an index, with what `copies` has of it that it no longer does. `None` if that is nothing new.
    pub fn merged(self, copies: Option<Self>, rows: &Rows) -> Result<Option<Merged>> {
        let (names, mut new, mut old) = (self.names_with(copies, rows.table)?, None, None);
        self.each(rows, &names, |row| new = Some(row))?;
        copies.map_or(Ok(()), |copies| copies.each(rows, &names, |row| old = Some(row)))?;
        let row = match (new, &old) {
            (Some(new), Some(old)) => Some(new.into_iter().zip(old).map(|(new, old)| new.merged(old)).collect()),
            (new, _) => new,
        };
        Ok(row.filter(|row| Some(row) != old.as_ref()).map(|row| Merged { names, row }))
    }

    pub fn write_merged(self, target: &Connection, rows: &Rows, merged: &Merged) -> Result<()> {
        self.provide(target, rows.table)?;
        delete(target, rows)?;
        insert(target, rows.table, &merged.names, &merged.row)
    }

    /// Gives `target` the table, its columns and its indexes.
    fn provide(self, target: &Connection, table: &str) -> Result<()> {
        let (columns, known) = (self.columns(table)?, sqlite::stored_columns(target, table)?);
        let missing =
            Vec::from_iter(columns.iter().filter(|column| !known.contains(&column.name)).map(Column::definition));
        if missing.is_empty() {
            return Ok(());
        }
        if known.is_empty() {
            target.execute(&format!("CREATE TABLE {table} ({})", missing.join(", ")), [])?;
        } else {
            missing
                .iter()
                .try_for_each(|column| target.execute(&format!("ALTER TABLE {table} ADD {column}"), []).map(drop))?;
        }
        let mut indexes = Vec::new();
        for index in sqlite::rows(self.db, "SELECT name FROM pragma_index_list(?)", [table], |cells| cells.text(0))? {
            let names = sqlite::rows(self.db, "SELECT name FROM pragma_index_info(?)", [index], |cells| cells.text(0))?;
            indexes.extend(names.into_iter().collect::<Option<Vec<_>>>());
        }
        let key = Vec::from_iter(columns.iter().filter(|column| column.is_key).map(|column| column.name.clone()));
        indexes.extend((key.len() == 1).then_some(key));
        for names in indexes.iter().filter(|names| names.iter().all(|name| columns.iter().any(|it| it.name == *name))) {
            let (name, list) =
                (quoted(&format!("{table} by {}", names.join(" "))), joined(names.iter().map(|name| quoted(name))));
            target.execute(&format!("CREATE INDEX IF NOT EXISTS {name} ON {table} ({list})"), [])?;
        }
        Ok(())
    }
}

pub struct Merged {
    names: Vec<String>,
    row: Row,
}

fn take_one(counts: &mut RowCounts, row: &Row) -> bool {
    counts.get_mut(&fingerprint(row)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

fn delete(target: &Connection, rows: &Rows) -> Result<()> {
    if sqlite::has_table(target, rows.table)? {
        let sql = format!("DELETE FROM {} WHERE {}", rows.table, rows.condition);
        target.prepare_cached(&sql)?.execute(params_from_iter(&rows.params))?;
    }
    Ok(())
}

fn insert(target: &Connection, table: &str, names: &[String], row: &Row) -> Result<()> {
    let (list, marks) = (joined(names.iter().map(|name| quoted(name))), vec!["?"; names.len()].join(", "));
    target
        .prepare_cached(&format!("INSERT INTO {table} ({list}) VALUES ({marks})"))?
        .execute(params_from_iter(row))
        .map(drop)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(parts).join(", ")
}

/// What [`Tables::private`] takes for these members.
pub fn private_members(names: &[&str]) -> Option<Regex> {
    let any = Vec::from_iter(names.iter().map(|name| regex::escape(name))).join("|");
    (!names.is_empty()).then(|| Regex::new(&format!(r#"(?-u)("(?:{any})"\s*:\s*")[^"]*"#)).expect("escaped names"))
}

/// A JSON object may be stored as it is, or as hex.
fn blanked(private: &Regex, bytes: &[u8]) -> Vec<u8> {
    let blank = |json| private.replace_all(json, &b"$1"[..]);
    let decoded =
        bytes.get(..2).is_some_and(|head| head.eq_ignore_ascii_case(b"7b")).then(|| hex::decode(bytes).ok()).flatten();
    match decoded.as_deref().map(blank) {
        Some(Cow::Owned(json)) => hex::encode(json).into_bytes(),
        _ if bytes.starts_with(b"{") => blank(bytes).into_owned(),
        _ => bytes.to_vec(),
    }
}

impl Column {
    /// Outside a strict table, `ANY` would turn text that looks like a number into one.
    fn definition(&self) -> String {
        let is_untyped = self.kind.is_empty() || self.kind.eq_ignore_ascii_case("ANY");
        if is_untyped { quoted(&self.name) } else { format!("{} {}", quoted(&self.name), quoted(&self.kind)) }
    }
}

impl Cell {
    fn size(&self) -> u64 {
        if let Self::Text(bytes) | Self::Blob(bytes) = self { bytes.len() as u64 } else { 8 }
    }

    fn holds(&self, old: &Self, overwritten: &[&str]) -> bool {
        match (self, old) {
            (_, Self::Null) => true,
            (Self::Integer(new), Self::Integer(old)) => new >= old,
            (Self::Real(new), Self::Real(old)) => f64::from_bits(*new) >= f64::from_bits(*old),
            (Self::Text(new) | Self::Blob(new), Self::Text(old) | Self::Blob(old)) => {
                growth::cell_holds(new, old, overwritten)
            }
            _ => false,
        }
    }

    fn merged(self, old: &Self) -> Self {
        match (self, old) {
            (Self::Text(new), Self::Text(old)) => Self::Text(growth::merged(new, old)),
            (Self::Blob(new), Self::Blob(old)) => Self::Blob(growth::merged(new, old)),
            (Self::Null, old) => old.clone(),
            (new, _) => new,
        }
    }
}

impl ToSql for Cell {
    fn to_sql(&self, assign: Assign) -> Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(bits) => ValueRef::Real(f64::from_bits(*bits)),
            Self::Text(bytes) => ValueRef::Text(bytes),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(assign)
    }
}
