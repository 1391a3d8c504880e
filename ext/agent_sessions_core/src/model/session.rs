use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Jsonl,
    Json,
    Sqlite,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["jsonl", "json", "sqlite"][self as usize]
    }
}

/// How much of a conversation the storage holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    Full,
    Messages,
}

impl Fidelity {
    pub fn name(self) -> &'static str {
        ["full", "messages"][self as usize]
    }
}

/// A detail that costs a read to find, unless the listing came across it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Known {
    #[default]
    NotYet,
    Is(Option<String>),
}

impl Known {
    /// For a source that answers only when it has a value.
    pub fn if_some(value: Option<String>) -> Self {
        if value.is_some() { Self::Is(value) } else { Self::NotYet }
    }

    pub fn or_find<E>(&self, find: impl FnOnce() -> Result<Option<String>, E>) -> Result<Option<String>, E> {
        match self {
            Self::Is(value) => Ok(value.clone()),
            Self::NotYet => find(),
        }
    }
}

/// One conversation, which may be a file, several files, part of a file, or rows of a database.
#[derive(Debug, Clone, PartialEq)]
pub struct Session {
    /// Bytes, because it may come from a file name.
    pub id: Vec<u8>,
    /// The live file, or the database.
    pub path: PathBuf,
    /// The session's other files and folders: earlier parts, copies, side files.
    pub companions: Vec<PathBuf>,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub bytes: Option<u64>,
    pub format: Format,
    pub fidelity: Fidelity,
    pub project: Known,
    pub title: Known,
    pub parent_id: Known,
}

impl Session {
    pub fn new(id: impl Into<Vec<u8>>, path: impl Into<PathBuf>, format: Format) -> Self {
        Self {
            id: id.into(),
            path: path.into(),
            companions: Vec::new(),
            started_at: None,
            updated_at: None,
            bytes: None,
            format,
            fidelity: Fidelity::Full,
            project: Known::NotYet,
            title: Known::NotYet,
            parent_id: Known::NotYet,
        }
    }

    pub fn id_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.id)
    }

    /// The folder `levels` above the live file.
    pub fn folder(&self, levels: usize) -> &Path {
        self.path.ancestors().nth(levels).unwrap_or(Path::new(""))
    }

    pub fn child_of(self, parent: &Self) -> Self {
        Self { parent_id: Known::Is(Some(parent.id_text().into_owned())), ..self }
    }
}
