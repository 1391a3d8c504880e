use std::path::PathBuf;

use super::{Warning, WarningKind};

/// The caller asked the work to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cancelled;

/// What a call can fail with. Damage inside a log is a [`Warning`], never an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("interrupted")]
    Cancelled,
    #[error("HOME is not resolvable")]
    HomeNotResolvable,
    #[error("unknown home directory entry :{name} (known: {known})")]
    UnknownHome { name: String, known: String },
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{}: {cause}", path.display())]
    UnreadableStore { path: PathBuf, cause: String },
    #[error("cannot write {} ({cause})", path.display())]
    CannotWrite { path: PathBuf, cause: String },
    #[error("cannot redact this session, so nothing was exported: {0}")]
    CannotRedact(String),
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl Error {
    /// Separates a stop, which must be passed on, from a failure that the caller can report and outlive.
    pub fn unless_cancelled(self) -> Result<Self, Cancelled> {
        if matches!(self, Self::Cancelled) { Err(Cancelled) } else { Ok(self) }
    }

    /// A failure that the caller outlives, as a warning.
    pub fn into_warning(self) -> Result<Warning, Cancelled> {
        Ok(match self.unless_cancelled()? {
            Self::UnreadableStore { path, cause } => Warning::unreadable(&path, &cause),
            other => Warning::new(WarningKind::Unreadable, other.to_string()),
        })
    }
}
