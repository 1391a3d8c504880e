//! Finding a program's own directory, by the rules of each operating system.

use std::path::PathBuf;

use serde::Deserialize;

use super::env::{Env, Os, invalid, join};
use crate::{Error, os};

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Xdg {
    Data,
    Config,
}

/// Where a directory may be. Deserializes from the `paths:` that an adapter declares in Ruby.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "paths must be a String, an Array, or a Hash with xdg:, windows_env: or an OS")]
pub enum Paths {
    /// `~`, `~/…` or absolute.
    Literal(String),
    /// Candidates, in order.
    Many(Vec<Paths>),
    Xdg {
        xdg: Xdg,
        path: String,
    },
    WindowsEnv {
        windows_env: String,
        path: String,
        #[serde(default)]
        optional: bool,
    },
    ByOs {
        macos: Option<Box<Paths>>,
        linux: Option<Box<Paths>>,
        windows: Option<Box<Paths>>,
    },
}

impl Paths {
    pub fn literal(path: &str) -> Self {
        Self::Literal(path.into())
    }

    pub fn xdg(xdg: Xdg, path: &str) -> Self {
        Self::Xdg { xdg, path: path.into() }
    }

    pub fn windows(variable: &str, path: &str) -> Self {
        Self::WindowsEnv { windows_env: variable.into(), path: path.into(), optional: false }
    }

    pub fn by_os(macos: Self, linux: Self, windows: Self) -> Self {
        Self::ByOs { macos: Some(macos.into()), linux: Some(linux.into()), windows: Some(windows.into()) }
    }

    /// Where a desktop application keeps its data.
    pub fn application(path: &str) -> Self {
        Self::by_os(
            Self::Literal(format!("~/Library/Application Support/{path}")),
            Self::xdg(Xdg::Config, path),
            Self::windows("APPDATA", path),
        )
    }

    pub fn candidates(&self, env: &Env) -> Result<Vec<PathBuf>, Error> {
        let under = |root: Vec<u8>, path: &str| vec![os::path(&join(&root, path.as_bytes()))];
        Ok(match self {
            Self::Literal(path) => vec![os::path(&absolute(env, path.as_bytes())?)],
            Self::Many(all) => all.iter().map(|paths| paths.candidates(env)).collect::<Result<Vec<_>, _>>()?.concat(),
            Self::Xdg { xdg, path } => {
                let (variable, default) = match xdg {
                    Xdg::Data => ("XDG_DATA_HOME", "~/.local/share"),
                    Xdg::Config => ("XDG_CONFIG_HOME", "~/.config"),
                };
                under(env.absolute(variable).map_or_else(|| absolute(env, default.as_bytes()), Ok)?, path)
            }
            Self::WindowsEnv { windows_env, path, optional } => match (env.get(windows_env), windows_env.as_str()) {
                (Some(_), _) if *optional => {
                    env.absolute(windows_env).map(|root| under(root, path)).unwrap_or_default()
                }
                (Some(root), _) => under(absolute(env, root)?, path),
                (None, _) if *optional => Vec::new(),
                (None, "APPDATA") => under(absolute(env, b"~/AppData/Roaming")?, path),
                (None, "LOCALAPPDATA") => under(absolute(env, b"~/AppData/Local")?, path),
                (None, name) => return Err(Error::InvalidArgument(format!("{name} is not set"))),
            },
            Self::ByOs { macos, linux, windows } => {
                let paths = match env.os {
                    Os::Macos => macos,
                    Os::Linux => linux,
                    Os::Windows => windows,
                };
                paths.as_ref().map_or(Ok(Vec::new()), |paths| paths.candidates(env))?
            }
        })
    }
}

fn absolute(env: &Env, path: &[u8]) -> Result<Vec<u8>, Error> {
    let path = env.with_slashes(path);
    let as_given = || {
        if env.is_absolute(&path) { Ok(path.clone()) } else { Err(invalid("Resolved path must be absolute", &path)) }
    };
    env.without_tilde(&path).unwrap_or_else(as_given)
}

/// A program's directory: a variable that overrides it, and where it is otherwise.
#[derive(Debug, Clone)]
pub struct Home {
    pub name: String,
    pub variable: Option<String>,
    pub paths: Paths,
}

impl Home {
    pub fn candidates(&self, env: &Env) -> Result<Vec<PathBuf>, Error> {
        let candidates = self.paths.candidates(env)?;
        if candidates.is_empty() {
            let os = format!("{:?}", env.os).to_lowercase();
            return Err(Error::InvalidArgument(format!(
                "No paths configured for :{} on :{os}: current os paths are empty",
                self.name
            )));
        }
        Ok(candidates)
    }

    pub fn overridden(&self, env: &Env) -> Result<Option<PathBuf>, Error> {
        self.variable.as_ref().map_or(Ok(None), |variable| env.directory(variable))
    }

    /// The override if there is one, else the first candidate that exists, else the first.
    pub fn resolve(&self, env: &Env) -> Result<PathBuf, Error> {
        self.resolve_by(env, |path| path.is_dir())
    }

    /// [`Self::resolve`], with another test of which candidate is the one in use.
    pub fn resolve_by(&self, env: &Env, in_use: impl Fn(&PathBuf) -> bool) -> Result<PathBuf, Error> {
        if let Some(path) = self.overridden(env)? {
            return Ok(path);
        }
        let mut candidates = self.candidates(env)?;
        let chosen = if candidates.len() == 1 { None } else { candidates.iter().position(in_use) };
        Ok(candidates.swap_remove(chosen.unwrap_or(0)))
    }
}
