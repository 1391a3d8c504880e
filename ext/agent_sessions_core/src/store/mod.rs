//! Where an agent keeps its logs on this machine.

mod env;
mod home;

use std::path::{Path, PathBuf};

pub use env::{Env, Os};
pub use home::{Home, Paths, Xdg};

use crate::Error;
use crate::model::{Fidelity, Format, Session};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Documented {
    Yes,
    Partly,
    No,
}

/// What is claimed about an agent, whatever is on disk.
#[derive(Debug)]
pub struct Declaration {
    pub name: &'static str,
    pub label: &'static str,
    pub documented: Documented,
    pub verified_on: &'static str,
    pub fidelity: Fidelity,
    /// The entry in the table of home directories, and a path under it.
    pub home: (&'static str, Option<&'static str>),
    /// Variables that move the store, beyond the entry's and the layers' own.
    pub variables: &'static [&'static str],
    pub layers: &'static [LayerSpec],
    pub warnings: &'static [&'static str],
}

/// One part of a store.
#[derive(Debug, Clone, Copy)]
pub struct LayerSpec {
    pub kind: &'static str,
    /// Relative to the base directory.
    pub relative: &'static str,
    pub format: Format,
    pub glob: Option<&'static str>,
    pub single_file: bool,
    pub optional: bool,
    /// A variable that replaces the whole path.
    pub variable: Option<&'static str>,
}

impl LayerSpec {
    pub const fn folder(kind: &'static str, relative: &'static str, glob: &'static str, format: Format) -> Self {
        Self { kind, relative, format, glob: Some(glob), single_file: false, optional: false, variable: None }
    }

    pub const fn file(kind: &'static str, relative: &'static str, format: Format) -> Self {
        Self { glob: None, single_file: true, ..Self::folder(kind, relative, "", format) }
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

/// A declaration, resolved for one environment.
#[derive(Debug, Clone)]
pub struct Store {
    pub env: Env,
    pub base: PathBuf,
    /// The declared layers, then any others that were found on disk.
    pub layers: Vec<Layer>,
}

impl Store {
    pub fn new(env: &Env, base: PathBuf, specs: &[LayerSpec]) -> Result<Self, Error> {
        let resolve = |spec: &LayerSpec| {
            Ok(Layer { spec: *spec, path: env.layer_path(&base, spec.relative.as_bytes(), spec.variable)? })
        };
        let layers = specs.iter().map(resolve).collect::<Result<_, Error>>()?;
        Ok(Self { env: env.clone(), base, layers })
    }

    /// The paths of all layers of one kind.
    pub fn paths<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Path> {
        self.layers.iter().filter(move |layer| layer.spec.kind == kind).map(|layer| layer.path.as_path())
    }

    /// Adds a layer that only some machines have, if it is on disk and not yet known by another name.
    pub fn discover(&mut self, spec: LayerSpec, path: PathBuf) {
        let Ok(real) = path.canonicalize() else { return };
        if !self.layers.iter().any(|layer| layer.path.canonicalize().is_ok_and(|known| known == real)) {
            self.layers.push(Layer { spec: spec.optional(), path });
        }
    }
}

/// The sessions of a store, and what stood in the way.
#[derive(Debug, Default)]
pub struct Listing {
    pub sessions: Vec<Session>,
    /// Folders and side databases that could not be read.
    pub warnings: Vec<String>,
    /// Databases that hold sessions and could not be read.
    pub failures: Vec<Error>,
}

impl Listing {
    /// The rows of a query, or a failure in their place.
    pub fn rows<T: Default>(&mut self, result: Result<T, Error>) -> Result<T, crate::Cancelled> {
        result.or_else(|error| {
            self.failures.push(error.unless_cancelled()?);
            Ok(T::default())
        })
    }

    /// Keeps the first session of each id.
    pub fn keep_first_of_each_id(&mut self) {
        let mut seen = foldhash::HashSet::default();
        self.sessions.retain(|session| seen.insert(session.id.clone()));
    }
}
