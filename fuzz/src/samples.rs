//! Every file and database cell of every sample home, as a place to put other bytes in.

use std::fs;
use std::path::{Path, PathBuf};

use agent_sessions_core::runtime::Lazy;
use rusqlite::Connection;
use walkdir::WalkDir;

use crate::in_home;

/// The cells of one column are much alike, so these stand for the rest.
const ROWS_OF_A_COLUMN: usize = 12;
/// Shorter text is an id or a name, which nothing parses.
const SHORTEST_CELL: usize = 40;

pub static SLOTS: Lazy<Vec<Slot>> = Lazy::new(copy_samples);

pub struct Slot {
    pub agent: String,
    pub home: PathBuf,
    pub original: Vec<u8>,
    file: PathBuf,
    /// In a database, the statement that sets the cell.
    update: Option<String>,
}

impl Slot {
    pub fn put(&self, bytes: &[u8]) {
        match &self.update {
            None => fs::write(&self.file, bytes).expect("a writable home"),
            // A constraint may refuse the bytes, as it would have refused them from the agent.
            Some(update) => drop(open(&self.file).execute(update, [bytes])),
        }
    }
}

fn copy_samples() -> Vec<Slot> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    let entries = WalkDir::new(&fixtures).min_depth(4).sort_by_file_name().into_iter().flatten();
    let copy = |entry: walkdir::DirEntry| {
        let relative = entry.path().strip_prefix(&fixtures).expect("a path below").to_owned();
        fs::copy(entry.path(), in_home(&relative)).expect("a writable home");
        relative
    };
    let files = Vec::from_iter(entries.filter(|entry| entry.file_type().is_file()).map(copy));
    let mut slots = Vec::new();
    for relative in
        files.iter().filter(|file| !["-wal", "-shm"].iter().any(|end| file.to_string_lossy().ends_with(end)))
    {
        let (file, home) = (in_home(relative), in_home(PathBuf::from_iter(relative.iter().take(3))));
        let agent = relative.iter().next().expect("an agent's folder").to_string_lossy();
        let slot = |(update, original)| Slot {
            agent: agent.to_string(),
            home: home.clone(),
            original,
            file: file.clone(),
            update,
        };
        match fs::read(&file).expect("a copy") {
            bytes if bytes.starts_with(b"SQLite format 3") => slots.extend(cells(&open(&file)).into_iter().map(slot)),
            bytes => slots.push(slot((None, bytes))),
        }
    }
    slots
}

fn open(file: &Path) -> Connection {
    let db = Connection::open(file).expect("a database");
    db.execute_batch("PRAGMA synchronous = OFF").expect("a setting");
    db
}

fn cells(db: &Connection) -> Vec<(Option<String>, Vec<u8>)> {
    let all = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c \
               WHERE t.type = 'table' AND NOT t.wr AND t.name NOT LIKE 'sqlite%' ORDER BY 1, 2";
    let mut cells = Vec::new();
    for (table, column) in rows::<(String, String)>(db, all) {
        let query = format!(
            r#"SELECT rowid, typeof("{column}"), CAST("{column}" AS BLOB) FROM "{table}"
               WHERE length("{column}") >= {SHORTEST_CELL} LIMIT {ROWS_OF_A_COLUMN}"#
        );
        cells.extend(rows::<(i64, String, Vec<u8>)>(db, &query).into_iter().map(|(row, kind, bytes)| {
            (Some(format!(r#"UPDATE "{table}" SET "{column}" = CAST(? AS {kind}) WHERE rowid = {row}"#)), bytes)
        }));
    }
    cells
}

fn rows<T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>>(db: &Connection, sql: &str) -> Vec<T> {
    let read = || db.prepare(sql)?.query_map([], |row| T::try_from(row))?.collect::<Result<_, _>>();
    read().expect("a sample's rows")
}
