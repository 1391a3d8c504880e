//! The allow-list of what may be scanned for secrets.

use std::path::PathBuf;

use crate::model::Session;
use crate::source::walk;

/// A place where an agent keeps what was said or done.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Holding {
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

impl Holding {
    /// Members of a record that are an agent's own keys, not part of a conversation.
    pub const PRIVATE_MEMBERS: [&str; 2] = ["blobEncryptionKey", "speculativeSummarizationEncryptionKey"];

    /// A session's live file and its companions.
    pub fn files_of(session: &Session) -> Vec<Self> {
        Self::files(std::iter::once(&session.path).chain(&session.companions).cloned())
    }

    /// Those of `paths` that exist, with a folder standing for every file in it.
    pub fn files(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Self> {
        let expand = |path: PathBuf| {
            if path.is_dir() { own_files(&path) } else { Vec::from_iter(path.exists().then_some(path)) }
        };
        let mut seen = foldhash::HashSet::default();
        paths.into_iter().flat_map(expand).filter(|path| seen.insert(path.clone())).map(Self::File).collect()
    }

    pub fn rows(database: &std::path::Path, table: &'static str, sql: &'static str, params: &[&str]) -> Self {
        Self::Rows {
            database: database.to_owned(),
            table,
            sql,
            params: params.iter().map(|param| (*param).to_owned()).collect(),
        }
    }
}

/// A link in a session's folder could lead to an agent's credentials.
fn own_files(folder: &std::path::Path) -> Vec<PathBuf> {
    walk::files(folder).into_iter().filter(|path| !path.is_symlink()).collect()
}
