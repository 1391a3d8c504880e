//! Large tool output, which is kept in a file and replaced in the transcript by a pointer.
//!
//! A pointer is text from a log, so it is followed only into the session's own folder.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use super::layout::{enclosing_sidecars, sidecar};
use crate::agents::names;
use crate::limits::MAX_SPILL_BYTES;
use crate::model::{Message, PartKind, Warning, WarningKind};
use crate::read::FactSink;
use crate::source::file;

const FOLDER: &str = "tool-results";

pub struct Spills {
    /// This transcript's sidecar, then those of the sessions above it.
    roots: Vec<PathBuf>,
}

impl Spills {
    pub fn new(transcript: &Path) -> Self {
        Self {
            roots: std::iter::once(sidecar(transcript))
                .chain(enclosing_sidecars(transcript).map(Path::to_owned))
                .collect(),
        }
    }

    pub fn resolve(&self, message: &mut Message, out: &mut FactSink) {
        for text in message
            .parts
            .iter_mut()
            .filter(|part| part.kind == PartKind::ToolResult)
            .filter_map(|part| part.text.as_mut())
        {
            let Some(pointer) = pointer(text) else { continue };
            match self.read(pointer) {
                Ok(output) => {
                    out.fetched += output.len();
                    *text = output;
                }
                Err(_) if self.is_inherited(pointer) => {}
                Err(warning) => out.warning(warning),
            }
        }
    }

    fn read(&self, pointer: &str) -> Result<String, Warning> {
        let outside = || {
            let text = format!("spill path is outside this session's sidecar tree and was not read: {pointer}");
            Warning::new(WarningKind::Unresolved, text)
        };
        let (root, path) = self.locate(pointer).ok_or_else(outside)?;
        let left = |kind, problem: &str| {
            Warning::new(kind, format!("spill file {problem}; left as a pointer: {}", path.display()))
        };
        let unreadable = |error: io::Error| {
            let is_gone = error.kind() == ErrorKind::NotFound;
            left(if is_gone { WarningKind::Unresolved } else { WarningKind::Unreadable }, "could not be read")
        };
        let real = path.canonicalize().map_err(unreadable)?;
        if !real.starts_with(root.canonicalize().map_err(unreadable)?) {
            return Err(outside());
        }
        let bytes = file::read(&real, MAX_SPILL_BYTES)
            .map_err(unreadable)?
            .map_err(|_| left(WarningKind::Unresolved, &format!("is larger than {MAX_SPILL_BYTES} bytes")))?;
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    fn locate(&self, pointer: &str) -> Option<(&PathBuf, PathBuf)> {
        let path = without_dots(Path::new(pointer));
        let as_written = self.roots.iter().find(|root| path.starts_with(without_dots(root))).map(|root| (root, path));
        // The path is absolute, so it is stale once the home folder has moved.
        let moved = || {
            let [name, FOLDER] = last_names(pointer)? else { return None };
            let places = self.roots.iter().map(|root| (root, root.join(FOLDER).join(name)));
            places.into_iter().find(|(_, path)| names::is_plain_name(name) && path.try_exists().unwrap_or(true))
        };
        as_written.or_else(moved)
    }

    /// A fork copies its parent's pointers but not the files. That is no damage.
    fn is_inherited(&self, pointer: &str) -> bool {
        let (Some([_, FOLDER, owner]), Some(own)) = (last_names(pointer), self.roots.last()) else { return false };
        names::is_uuid(owner.as_bytes())
            && !own.ends_with(owner)
            && own.with_file_name(format!("{owner}.jsonl")).exists()
    }
}

/// Only a notice that opens the result is a pointer; the same words further down are output.
fn pointer(text: &str) -> Option<&str> {
    const PHRASE: &str = "Full output saved to:";
    let wrapped = text.trim_start().strip_prefix("<persisted-output>");
    let notice = wrapped
        .or_else(|| ["Output too large", PHRASE].iter().any(|opening| text.starts_with(opening)).then_some(text))?;
    Some(notice.trim_start().lines().next()?.split_once(PHRASE)?.1.trim()).filter(|path| !path.is_empty())
}

/// The last names of a path written on any system, last first.
fn last_names<const N: usize>(path: &str) -> Option<[&str; N]> {
    path.rsplit(['/', '\\']).take(N).collect::<Vec<_>>().try_into().ok()
}

fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            clean.pop();
        } else {
            clean.push(component);
        }
    }
    clean
}
