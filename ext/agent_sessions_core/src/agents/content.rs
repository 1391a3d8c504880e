//! The files and rows that hold what was said or done. Only these are ever scanned for secrets, or archived.

use std::path::{Path, PathBuf};

use crate::Context;
use crate::model::Session;
use crate::source::{file, folder, sqlite};

/// A place where an agent keeps what was said or done.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Content {
    /// JSON lines, a JSON document or plain text, possibly compressed.
    File(PathBuf),
    Rows(Rows),
}

/// Rows of a table, which not every version has.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Rows {
    pub database: PathBuf,
    pub table: &'static str,
    /// The one that names a row, then those that are scanned. An archive takes every column that is not withheld.
    pub columns: &'static str,
    /// In SQL, with a `?` for each of `params`. It may refer to a table whose rows come earlier in the list.
    pub condition: &'static str,
    pub params: Vec<String>,
    /// Columns that may hold credentials, separated by spaces. They are not scanned, and are null in an archive.
    pub withheld: &'static str,
}

impl Rows {
    pub fn withholds(&self, column: &str) -> bool {
        self.withheld.split_ascii_whitespace().any(|name| name == column)
    }

    /// [`Self::columns`], with a `*` spelled out if it would take in a withheld column.
    pub fn scanned_columns(&self, db: &rusqlite::Connection) -> rusqlite::Result<String> {
        if self.withheld.is_empty() {
            return Ok(self.columns.into());
        }
        let open = sqlite::columns(db, self.table)?.into_iter().filter(|name| !self.withholds(name));
        let quoted = Vec::from_iter(open.map(|name| format!("\"{}\"", name.replace('"', "\"\""))));
        Ok(self.columns.replace('*', &quoted.join(", ")))
    }
}

/// What an archive takes for a session.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Belonging {
    Own(Content),
    /// An index that has something of the session's, such as its title. An archive only ever adds to it.
    Shared(Content),
}

impl Belonging {
    pub fn all(own: Vec<Content>, shared: Vec<Content>) -> Vec<Self> {
        own.into_iter().map(Self::Own).chain(shared.into_iter().map(Self::Shared)).collect()
    }
}

impl Content {
    /// A session's live file and its companions.
    pub fn files_of(cx: &Context, session: &Session) -> Vec<Self> {
        Self::files(cx, std::iter::once(&session.path).chain(&session.companions).cloned())
    }

    /// Those of `paths` that exist, with a folder standing for every file in it.
    pub fn files(cx: &Context, paths: impl IntoIterator<Item = PathBuf>) -> Vec<Self> {
        let expand = |path: PathBuf| match file::stat(cx, &path) {
            Some(stat) if stat.is_dir() => own_files(cx, &path),
            stat => Vec::from_iter(stat.map(|_| path)),
        };
        let mut seen = foldhash::HashSet::default();
        paths.into_iter().flat_map(expand).filter(|path| seen.insert(path.clone())).map(Self::File).collect()
    }

    pub fn rows(
        database: &Path,
        table: &'static str,
        columns: &'static str,
        condition: &'static str,
        params: &[&str],
    ) -> Self {
        let params = params.iter().map(|param| (*param).to_owned()).collect();
        Self::Rows(Rows { database: database.to_owned(), table, columns, condition, params, withheld: "" })
    }

    /// The same rows without these columns.
    pub fn withholding(self, withheld: &'static str) -> Self {
        match self {
            Self::Rows(rows) => Self::Rows(Rows { withheld, ..rows }),
            file => file,
        }
    }

    /// The file, or the database.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Rows(rows) => &rows.database,
        }
    }
}

/// A link in a session's folder could lead to an agent's credentials.
fn own_files(cx: &Context, root: &Path) -> Vec<PathBuf> {
    folder::files(cx, root).into_iter().filter(|path| !path.is_symlink()).collect()
}
