//! The files and rows that hold what was said or done. Only these are ever scanned for secrets.

use std::path::{Path, PathBuf};

use crate::Context;
use crate::model::Session;
use crate::source::{file, folder};

/// A place where an agent keeps what was said or done.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Content {
    /// JSON lines, a JSON document or plain text, possibly compressed.
    File(PathBuf),
    /// Rows of a database. The first column names the row, and the others are its contents.
    Rows {
        database: PathBuf,
        /// The query is for this table, which not every version has.
        table: &'static str,
        sql: &'static str,
        params: Vec<String>,
    },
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

    pub fn rows(database: &Path, table: &'static str, sql: &'static str, params: &[&str]) -> Self {
        Self::Rows {
            database: database.to_owned(),
            table,
            sql,
            params: params.iter().map(|param| (*param).to_owned()).collect(),
        }
    }
}

/// A link in a session's folder could lead to an agent's credentials.
fn own_files(cx: &Context, root: &Path) -> Vec<PathBuf> {
    folder::files(cx, root).into_iter().filter(|path| !path.is_symlink()).collect()
}
