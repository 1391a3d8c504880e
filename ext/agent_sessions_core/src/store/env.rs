//! The environment that paths are resolved in. Paths are bytes here, so that any system's rules run on any other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use strum::{EnumString, IntoStaticStr};

use crate::{Error, os};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Os {
    Linux,
    Macos,
    Windows,
}

#[derive(Debug, Clone)]
pub struct Env {
    /// Whose syntax paths have.
    pub os: Os,
    /// Whose folders the home has, which differs for one that was copied from another machine.
    pub layout: Os,
    variables: HashMap<String, Vec<u8>>,
}

impl Env {
    /// `variables` is the whole environment: nothing is taken from the process.
    pub fn new(os: Os, variables: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        Self { os, layout: os, variables: variables.into_iter().collect() }
    }

    pub fn with_layout(self, layout: Os) -> Self {
        Self { layout, ..self }
    }

    /// A variable's value, unless it is blank.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.variables.get(name).map(Vec::as_slice).filter(|value| !value.trim_ascii().is_empty())
    }

    pub(super) fn with_slashes(&self, path: &[u8]) -> Vec<u8> {
        path.iter().map(|byte| if *byte == b'\\' && self.os == Os::Windows { b'/' } else { *byte }).collect()
    }

    pub(super) fn is_absolute(&self, path: &[u8]) -> bool {
        match (self.os, path) {
            (Os::Windows, [drive, b':', b'/', ..]) => drive.is_ascii_alphabetic(),
            (Os::Windows, [b'/', b'/', share @ ..]) => {
                share.split(|byte| *byte == b'/').filter(|name| !name.is_empty()).count() >= 2
            }
            (Os::Windows, _) => false,
            _ => path.starts_with(b"/"),
        }
    }

    /// A variable that holds an absolute path.
    pub(super) fn absolute(&self, name: &str) -> Option<Vec<u8>> {
        self.get(name).map(|value| self.with_slashes(value)).filter(|path| self.is_absolute(path))
    }

    pub(super) fn home(&self) -> Result<Vec<u8>, Error> {
        self.absolute("HOME").ok_or(Error::HomeNotResolvable)
    }

    /// Whether the home is an archive, or an earlier state in one. Paths that its logs record lead outside it.
    pub fn is_archive(&self) -> bool {
        let is_marked = |home: &Path| home.join(".agent-sessions/version").is_file();
        let is_within = |home: &Path| home.ancestors().nth(2).is_some_and(|folder| folder.ends_with(".agent-sessions"));
        self.home().map(|home| os::path(&home)).is_ok_and(|home| is_within(&home) || is_marked(&home))
    }

    /// `path` with a leading `~` replaced, if it has one.
    pub(super) fn without_tilde(&self, path: &[u8]) -> Option<Result<Vec<u8>, Error>> {
        match path {
            b"~" | b"~/" => Some(self.home()),
            [b'~', b'/' | b'\\', rest @ ..] => Some(self.home().map(|home| join(&home, rest))),
            _ => None,
        }
    }

    /// A directory as a user gives it: absolute, or relative to the home directory.
    pub fn expand(&self, path: &[u8]) -> Result<PathBuf, Error> {
        let path = self.with_slashes(path);
        let expanded = match self.without_tilde(&path) {
            Some(expanded) => expanded?,
            None if self.is_absolute(&path) => path,
            None if self.os == Os::Windows && matches!(*path, [b'/', ..] | [_, b':', ..]) => {
                return Err(invalid("Resolved path must be an ordinary relative path", &path));
            }
            None => join(&self.home()?, &path),
        };
        Ok(os::path(&expanded))
    }

    /// The directory that a variable names, if it is set.
    pub fn directory(&self, name: &str) -> Result<Option<PathBuf>, Error> {
        self.get(name).map(|value| self.expand(value)).transpose()
    }

    /// The directories that a value lists with commas, those that exist first. A comma may also be part of a name.
    pub fn directories(&self, value: &[u8]) -> Result<Vec<PathBuf>, Error> {
        let pieces = Vec::from_iter(value.split(|byte| *byte == b','));
        let (mut rest, mut present, mut absent) = (&pieces[..], Vec::new(), Vec::new());
        while pieces.len() > 1
            && let Some(first) = rest.first()
        {
            let existing = |count: usize| {
                let name = rest[..count].join(&b',');
                let paths = [&name[..], name.trim_ascii()].into_iter().filter(|name| !name.is_empty());
                Some((count, paths.filter_map(|name| self.expand(name).ok()).find(|path| path.is_dir())?))
            };
            let longest = (1..=rest.len()).rev().find_map(existing);
            rest = &rest[longest.as_ref().map_or(1, |(count, _)| *count)..];
            match longest {
                Some((_, path)) => present.push(path),
                None if first.trim_ascii().is_empty() => {}
                None => absent.push(self.expand(first.trim_ascii())?),
            }
        }
        Ok(if present.is_empty() { vec![self.expand(value)?] } else { [present, absent].concat() })
    }

    /// [`Self::expand`], without `.`, `..` and spare slashes.
    pub fn expand_fully(&self, path: &[u8]) -> Result<PathBuf, Error> {
        let expanded = self.expand(path)?;
        let bytes = os::bytes(&expanded);
        let root_length = match (self.os, bytes) {
            (Os::Windows, [b'/', b'/', ..]) => 2,
            (Os::Windows, _) => 3,
            _ => 1,
        };
        let (root, rest) = bytes.split_at(root_length.min(bytes.len()));
        let mut names = Vec::new();
        for name in rest.split(|byte| *byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => drop(names.pop()),
                _ => names.push(name),
            }
        }
        Ok(os::path(&[root, &names.join(&b'/')].concat()))
    }

    /// Where a layer is: under the base directory, unless its own variable says otherwise.
    pub fn layer_path(&self, base: &Path, relative: &[u8], variable: Option<&str>) -> Result<PathBuf, Error> {
        match variable.and_then(|name| self.get(name)) {
            Some(path) => self.expand_fully(path),
            None => Ok(os::path(&join(os::bytes(base), relative))),
        }
    }
}

/// Joins with exactly one slash, and normalises nothing else.
pub(super) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    let end = folder.iter().rposition(|byte| *byte != b'/').map_or(0, |last| last + 1);
    let start = name.iter().take_while(|byte| **byte == b'/').count();
    [&folder[..end], b"/", &name[start..]].concat()
}

pub(super) fn invalid(problem: &str, path: &[u8]) -> Error {
    Error::InvalidArgument(format!("{problem}: {:?}", String::from_utf8_lossy(path)))
}
