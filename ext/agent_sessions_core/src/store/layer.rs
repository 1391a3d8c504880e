//! One part of a store: a file, or a folder with a pattern for its files.

use std::path::PathBuf;

use crate::Context;
use crate::model::Format;
use crate::source::{file, glob};

#[derive(Debug, Clone, Copy)]
pub struct LayerSpec {
    pub kind: &'static str,
    /// Relative to the base directory.
    pub relative: &'static str,
    pub format: Format,
    /// `None` for a single file.
    pub glob: Option<&'static str>,
    pub has_sessions: bool,
    pub optional: bool,
    /// A variable that replaces the whole path.
    pub variable: Option<&'static str>,
}

impl LayerSpec {
    /// A folder in which each file that matches `glob` is a session, or part of one.
    pub const fn sessions(kind: &'static str, relative: &'static str, glob: &'static str, format: Format) -> Self {
        Self { kind, relative, format, glob: Some(glob), has_sessions: true, optional: false, variable: None }
    }

    /// A database of sessions.
    pub const fn database(kind: &'static str, relative: &'static str) -> Self {
        Self { glob: None, ..Self::sessions(kind, relative, "", Format::Sqlite) }
    }

    /// A file that holds no session, and need not exist.
    pub const fn side_file(kind: &'static str, relative: &'static str, format: Format) -> Self {
        Self { kind, relative, format, glob: None, has_sessions: false, optional: true, variable: None }
    }

    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub spec: LayerSpec,
    pub path: PathBuf,
}

impl Layer {
    pub fn files(&self, cx: &Context) -> Vec<PathBuf> {
        match self.spec.glob {
            Some(pattern) => glob::find(cx, &self.path, pattern),
            None => Vec::from_iter(file::exists(cx, &self.path).then(|| self.path.clone())),
        }
    }
}
