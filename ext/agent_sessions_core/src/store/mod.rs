//! Where an agent keeps its logs on this machine.

mod custom_paths;
mod env;
mod home;
mod layer;

use std::path::{Path, PathBuf};

pub use custom_paths::CustomPaths;
pub use env::{Env, Os};
pub use home::{Home, Place, Root};
pub use layer::{Layer, LayerSpec};

use crate::model::Session;
use crate::source::file;
use crate::{Cancelled, Context, Error};

/// An agent's layers, resolved for one environment.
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

    pub fn session_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers.iter().filter(|layer| layer.spec.has_sessions)
    }

    /// Each folder of sessions, with its pattern.
    pub fn session_globs(&self) -> impl Iterator<Item = (&Path, &'static str)> {
        self.session_layers().filter_map(|layer| Some((layer.path.as_path(), layer.spec.glob?)))
    }

    /// The files and databases that hold sessions, layer by layer.
    pub fn session_files<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = PathBuf> + 'a {
        self.session_layers().flat_map(|layer| layer.files(cx))
    }

    /// Adds a layer that only some machines have, if it is on disk and not yet known by another name.
    pub fn discover(&mut self, cx: &Context, spec: LayerSpec, path: PathBuf) {
        let Some(real) = file::if_present(cx, &path, path.canonicalize()) else { return };
        if !self.layers.iter().any(|layer| layer.path.canonicalize().is_ok_and(|known| known == real)) {
            self.layers.push(Layer { spec: spec.optional(), path });
        }
    }
}

/// The sessions of a store.
#[derive(Debug, Default)]
pub struct Listing {
    pub sessions: Vec<Session>,
    /// Databases that hold sessions and could not be read. Ruby raises these after the other sessions.
    pub failures: Vec<Error>,
}

impl Listing {
    pub fn of(sessions: impl IntoIterator<Item = Session>) -> Self {
        Self { sessions: sessions.into_iter().collect(), failures: Vec::new() }
    }

    /// Adds the sessions of a database, or a failure in their place.
    pub fn add_rows(&mut self, sessions: Result<Vec<Session>, Error>) -> Result<(), Cancelled> {
        match sessions {
            Ok(sessions) => self.sessions.extend(sessions),
            Err(error) => self.failures.push(error.unless_cancelled()?),
        }
        Ok(())
    }

    pub fn first_of_each_id(mut self) -> Self {
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(self.sessions.len(), <_>::default());
        let mut is_first = Vec::from_iter(self.sessions.iter().map(|session| seen.insert(&session.id))).into_iter();
        self.sessions.retain(|_| is_first.next() == Some(true));
        self
    }
}
