//! Subagents. Those of `<name>.jsonl` are in `<name>/`, at any depth, and a fork copies that folder whole.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{ARCHIVED, SESSIONS};
use crate::agents::dialects::pi;
use crate::agents::names;
use crate::json::Json;
use crate::model::Timestamp;
use crate::source::line_filter::LineFilter;
use crate::source::{folder, glob, paths, scan};
use crate::{Cancelled, Context, os};

/// The title's line comes before the header.
const RECORDS_TO_HEADER: usize = 2;

/// A subagent's log that came with a fork.
pub struct CopiedLog {
    /// When the fork began.
    pub at: Timestamp,
    original: Option<PathBuf>,
}

/// The folder of a log's subagents.
pub fn folder(log: &Path) -> PathBuf {
    let name = paths::name(log);
    let plain = name.strip_suffix(b".jsonl.gz").filter(|plain| !plain.is_empty());
    log.with_file_name(os::path(plain.unwrap_or(paths::stem(log))))
}

/// The log that a folder of subagents belongs to, whether or not it is there.
pub fn log_of(folder: &Path) -> PathBuf {
    let [plain, packed] =
        [".jsonl", ".jsonl.gz"].map(|suffix| os::path(&[os::bytes(folder), suffix.as_bytes()].concat()));
    if !plain.exists() && packed.exists() { packed } else { plain }
}

/// What stays the same when a log is compressed and moved to another layer.
pub fn place_in_store(log: &Path, layer: &Path) -> PathBuf {
    folder(log.strip_prefix(layer).unwrap_or(log))
}

pub fn is_named_as_session(folder: &Path) -> bool {
    pi::parse_name(paths::name(folder)).is_some()
}

pub fn children(cx: &Context, log: &Path) -> Vec<PathBuf> {
    glob::find(cx, &folder(log), "*.jsonl{,.gz}")
}

/// The folder of the session that a subagent descends from.
fn top_folder(log: &Path) -> Option<&Path> {
    log.ancestors().skip(1).find(|folder| is_named_as_session(folder))
}

/// A fork has a `parentSession` too, so only its place tells a subagent.
pub fn parent_of(log: &Path) -> Option<PathBuf> {
    let parent = log_of(log.parent()?);
    (top_folder(log).is_some() || parent.is_file()).then_some(parent)
}

fn in_header<T>(cx: &Context, log: &Path, pick: impl Fn(Json) -> Option<T>) -> Result<Option<T>, Cancelled> {
    scan::first(cx, log, RECORDS_TO_HEADER, |record| record.get("type").equals("session").then(|| pick(record))?)
}

/// Many sessions have a subagent of one name, so its id is the header's.
pub fn subagent_id(cx: &Context, log: &Path) -> Result<String, Cancelled> {
    let by_place = || [log.parent().unwrap_or(log), &folder(log)].map(paths::name_text).join("/");
    Ok(in_header(cx, log, |header| header.get("id").non_blank_string())?.unwrap_or_else(by_place))
}

/// A copy is older than the session that it lies under, and still names a path under the original one.
pub fn as_copy(cx: &Context, log: &Path) -> Result<Option<CopiedLog>, Cancelled> {
    let Some(top) = top_folder(log) else { return Ok(None) };
    let Some((Some(at), _)) = pi::parse_name(paths::name(top)) else { return Ok(None) };
    in_header(cx, log, |header| {
        let parent = header.get("parentSession").as_string()?;
        let is_older = header.get("timestamp").time()?.millis() < at.millis();
        (is_older && !parent.contains(&paths::name_text(top)))
            .then(|| CopiedLog { at, original: original(log, top, &parent) })
    })
}

/// The store may have moved since `parent` was written, so only its end is used, from the project's folder on.
fn original(log: &Path, top: &Path, parent: &str) -> Option<PathBuf> {
    let route = Vec::from_iter(parent.strip_suffix(".jsonl")?.split(['/', '\\']));
    let session = route.iter().rposition(|name| pi::parse_name(name.as_bytes()).is_some())?;
    let route = route.get(session.checked_sub(1)?..).filter(|route| route.iter().all(|it| names::is_plain_name(it)))?;
    let (layer, place) = (top.ancestors().nth(2)?, PathBuf::from_iter(route).join(log.file_name()?));
    // `omp gc` may have moved either one alone.
    let other_layer = if layer.ends_with(ARCHIVED.relative) {
        layer.ancestors().nth(2)?.join(SESSIONS.relative)
    } else {
        layer.parent()?.join(ARCHIVED.relative)
    };
    [layer, &other_layer].map(|layer| layer.join(&place)).into_iter().find(|path| path.exists())
}

/// Whether the original has all that this log and those under it have.
pub fn is_redundant_copy(cx: &Context, log: &Path) -> Result<bool, Cancelled> {
    let Some(CopiedLog { at, original: Some(original) }) = as_copy(cx, log)? else { return Ok(false) };
    let size = |path: &Path| path.metadata().ok().filter(|stat| stat.is_file()).map(|stat| stat.len());
    if size(&original) < size(log) {
        return Ok(false);
    }
    let nested = folder::files(cx, &folder(log)).into_iter().filter(|path| paths::has_suffix(path, ".jsonl"));
    for path in std::iter::once(log.to_owned()).chain(nested) {
        let later = scan::until(cx, &path, &LineFilter::ALL, |_, record| match record.get("timestamp").time() {
            Some(time) if time.millis() >= at.millis() => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        })?;
        if later.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}
