use std::io::{self, ErrorKind};
use std::path::Path;

use strum::{EnumCount, EnumString, IntoStaticStr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum WarningKind {
    /// A file, a folder or a database could not be read.
    Unreadable,
    /// A record was skipped or repaired.
    Damaged,
    /// The last line is incomplete, and may yet be finished.
    Unfinished,
    /// A record or part is of a type that no reader knows. It is kept all the same.
    Unrecognized,
    /// A file that a record points to is gone, too large, or not the session's own.
    Unresolved,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    pub kind: WarningKind,
    pub text: String,
    /// The text without its place in the log, where many places can share one cause.
    pub cause: Option<String>,
}

impl Warning {
    pub fn new(kind: WarningKind, text: String) -> Self {
        Self { kind, text, cause: None }
    }

    pub fn unreadable(path: &Path, cause: &str) -> Self {
        Self::new(WarningKind::Unreadable, format!("{} could not be read ({cause})", path.display()))
    }

    pub fn of_io(path: &Path, error: &io::Error) -> Self {
        Self::unreadable(path, &io_cause(error))
    }
}

/// The cause of a failure, by the name that Ruby's `Errno` classes give it where it is a common one.
pub fn io_cause(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "ENOENT".into(),
        ErrorKind::PermissionDenied => "EACCES".into(),
        ErrorKind::IsADirectory => "EISDIR".into(),
        ErrorKind::NotADirectory => "ENOTDIR".into(),
        _ => error.to_string(),
    }
}
