//! Finding a program's own directory, by the rules of each operating system.

use std::path::PathBuf;

use super::env::{Env, Os, invalid, join};
use crate::{Error, os};

/// What a place's path is relative to.
#[derive(Debug, Clone, Copy)]
pub enum Root<'a> {
    /// Nothing: the path is `~`, `~/…` or absolute.
    None,
    XdgData,
    XdgConfig,
    /// Where desktop applications keep their data.
    Applications,
    /// The folder that a variable names. `APPDATA` and `LOCALAPPDATA` have defaults, and any other must be set.
    Variable(&'a str),
    /// The same, but without the variable there is no such place.
    OptionalVariable(&'a str),
}

/// Where a directory may be.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    root: Root<'a>,
    path: &'a str,
    only_on: Option<Os>,
}

impl<'a> Place<'a> {
    pub const fn under(root: Root<'a>, path: &'a str) -> Self {
        Self { root, path, only_on: None }
    }

    pub const fn at(path: &'a str) -> Self {
        Self::under(Root::None, path)
    }

    pub const fn xdg_data(path: &'a str) -> Self {
        Self::under(Root::XdgData, path)
    }

    pub const fn xdg_config(path: &'a str) -> Self {
        Self::under(Root::XdgConfig, path)
    }

    pub const fn application(path: &'a str) -> Self {
        Self::under(Root::Applications, path)
    }

    pub const fn only_on(self, os: Os) -> Self {
        Self { only_on: Some(os), ..self }
    }

    /// `None` if this machine has no such place.
    pub fn resolve(self, env: &Env) -> Result<Option<PathBuf>, Error> {
        let variable_or =
            |name, default: &str| env.absolute(name).map_or_else(|| absolute(env, default.as_bytes()), Ok);
        let root = match (self.root, env.layout) {
            _ if self.only_on.is_some_and(|os| os != env.layout) => return Ok(None),
            (Root::None, _) => return Ok(Some(os::path(&absolute(env, self.path.as_bytes())?))),
            (Root::XdgData, _) => Some(variable_or("XDG_DATA_HOME", "~/.local/share")?),
            (Root::XdgConfig, _) | (Root::Applications, Os::Linux) => {
                Some(variable_or("XDG_CONFIG_HOME", "~/.config")?)
            }
            (Root::Applications, Os::Macos) => Some(absolute(env, b"~/Library/Application Support")?),
            (Root::Applications, Os::Windows) => Some(required_variable(env, "APPDATA")?),
            (Root::Variable(name), _) => Some(required_variable(env, name)?),
            (Root::OptionalVariable(name), _) => env.absolute(name),
        };
        Ok(root.map(|root| os::path(&join(&root, self.path.as_bytes()))))
    }
}

fn required_variable(env: &Env, name: &str) -> Result<Vec<u8>, Error> {
    match (env.get(name), name) {
        (Some(root), _) => absolute(env, root),
        (None, "APPDATA") => absolute(env, b"~/AppData/Roaming"),
        (None, "LOCALAPPDATA") => absolute(env, b"~/AppData/Local"),
        (None, _) => Err(Error::InvalidArgument(format!("{name} is not set"))),
    }
}

fn absolute(env: &Env, path: &[u8]) -> Result<Vec<u8>, Error> {
    let path = env.with_slashes(path);
    let as_given = || {
        if env.is_absolute(&path) { Ok(path.clone()) } else { Err(invalid("Resolved path must be absolute", &path)) }
    };
    env.without_tilde(&path).unwrap_or_else(as_given)
}

/// A program's directory: a variable that overrides it, and where it may be otherwise, in order.
#[derive(Debug, Clone, Copy)]
pub struct Home<'a> {
    /// What an adapter written in Ruby asks for it by.
    pub name: &'a str,
    pub variable: Option<&'a str>,
    pub places: &'a [Place<'a>],
}

impl Home<'_> {
    pub fn candidates(&self, env: &Env) -> Result<Vec<PathBuf>, Error> {
        let candidates: Vec<_> =
            self.places.iter().filter_map(|place| place.resolve(env).transpose()).collect::<Result<_, _>>()?;
        if candidates.is_empty() {
            let (name, os): (_, &str) = (self.name, env.layout.into());
            return Err(Error::InvalidArgument(format!(
                "No paths configured for :{name} on :{os}: current os paths are empty"
            )));
        }
        Ok(candidates)
    }

    pub fn overridden(&self, env: &Env) -> Result<Option<PathBuf>, Error> {
        self.variable.map_or(Ok(None), |variable| env.directory(variable))
    }

    /// For a variable that may list several folders. There is at least one if it is set.
    pub fn listed(&self, env: &Env) -> Result<Option<Vec<PathBuf>>, Error> {
        self.variable.and_then(|name| env.get(name)).map(|value| env.directories(value)).transpose()
    }

    /// The override if there is one, else the first candidate that exists, else the first.
    pub fn resolve(&self, env: &Env) -> Result<PathBuf, Error> {
        self.resolve_among(env, &[], |path| path.is_dir())
    }

    /// [`Self::resolve`], with `more` places after its own, and another test of which is the one in use.
    pub fn resolve_among(
        &self,
        env: &Env,
        more: &[Place],
        in_use: impl Fn(&PathBuf) -> bool,
    ) -> Result<PathBuf, Error> {
        if let Some(path) = self.overridden(env)? {
            return Ok(path);
        }
        let mut candidates = Home { places: &[self.places, more].concat(), ..*self }.candidates(env)?;
        let chosen = if candidates.len() == 1 { None } else { candidates.iter().position(in_use) };
        Ok(candidates.swap_remove(chosen.unwrap_or(0)))
    }
}
