//! The subagents of the pi-subagents extension: ordinary sessions in `<parent's file without .jsonl>/<run id>/run-N/`.

use std::path::{Path, PathBuf};

use crate::Context;
use crate::agents::jobs::Lookup;
use crate::source::{glob, paths, scan};

pub fn folder(parent: &Path) -> PathBuf {
    parent.with_extension("")
}

pub fn of(cx: &Context, parent: &Path) -> Vec<PathBuf> {
    glob::find(cx, &folder(parent), "*/run-*/*.jsonl")
}

/// The files that have runs and are gone themselves.
pub fn deleted_parents(cx: &Context, sessions: &Path) -> Vec<PathBuf> {
    let runs = glob::find(cx, sessions, "{--*--/,}2*/*/run-*/*.jsonl");
    let mut parents = Vec::from_iter(runs.iter().filter_map(|run| parent_of(run)).filter(|parent| !parent.exists()));
    parents.dedup();
    parents
}

/// The file of the session that started `run`, if it is one.
pub fn parent_of(run: &Path) -> Option<PathBuf> {
    let number = paths::name(run.parent()?).strip_prefix(b"run-")?;
    Some(run.ancestors().nth(3)?.with_extension("jsonl")).filter(|_| number.iter().all(u8::is_ascii_digit))
}

/// Every run's file has the same name, so its id is in its header.
pub fn id(cx: &Context, run: &Path) -> Lookup {
    scan::first(cx, run, 1, |header| {
        header.get("id").non_blank_string().filter(|_| header.get("type").equals("session"))
    })
}
