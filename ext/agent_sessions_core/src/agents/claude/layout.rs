//! What the place of a transcript says about it.

use std::path::{Path, PathBuf};

use crate::source::paths;

/// The folder beside a transcript that has its subagents and its large tool output.
pub fn sidecar(transcript: &Path) -> PathBuf {
    transcript.with_extension("")
}

/// For a subagent's transcript, the sidecar of each session that it is under, nearest first.
pub fn enclosing_sidecars(transcript: &Path) -> impl Iterator<Item = &Path> {
    let within_store = transcript.ancestors().skip(1).take_while(|folder| paths::name(folder) != b"projects");
    within_store.filter(|folder| paths::name(folder) == b"subagents").filter_map(Path::parent)
}

pub fn is_subagent(transcript: &Path) -> bool {
    paths::name(transcript).starts_with(b"agent-") || enclosing_sidecars(transcript).next().is_some()
}

/// The folder that holds `projects` and `settings.json`.
pub fn base(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| paths::name(folder) == b"projects")?.parent()
}
