use std::borrow::Cow;
use std::path::{Path, PathBuf};

use strum::{EnumString, IntoStaticStr};

use super::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    Jsonl,
    Json,
    Sqlite,
}

/// How much of a conversation the storage holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fidelity {
    Full,
    Messages,
}

/// A detail that costs a read to find, unless the listing came across it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    NotLookedUp,
    Known(Option<String>),
}

impl Detail {
    /// For a source that answers only when it has a value.
    pub fn if_some(value: Option<String>) -> Self {
        if value.is_some() { Self::Known(value) } else { Self::NotLookedUp }
    }

    pub fn known(self) -> Option<String> {
        if let Self::Known(value) = self { value } else { None }
    }

    pub fn or_find<E>(&self, find: impl FnOnce() -> Result<Option<String>, E>) -> Result<Option<String>, E> {
        match self {
            Self::Known(value) => Ok(value.clone()),
            Self::NotLookedUp => find(),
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
    pub project: Detail,
    pub title: Detail,
    pub parent_id: Detail,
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
            project: Detail::NotLookedUp,
            title: Detail::NotLookedUp,
            parent_id: Detail::NotLookedUp,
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
        Self { parent_id: Detail::Known(Some(parent.id_text().into_owned())), ..self }
    }
}
