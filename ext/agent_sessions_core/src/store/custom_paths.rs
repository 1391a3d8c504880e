//! The `paths:` that an adapter written in Ruby declares for its home.

use serde::Deserialize;

use super::{Os, Place, Root};

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Xdg {
    Data,
    Config,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "paths must be a String, an Array, or a Hash with xdg:, windows_env: or an OS")]
pub enum CustomPaths {
    Literal(String),
    Many(Vec<Self>),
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
        macos: Option<Box<Self>>,
        linux: Option<Box<Self>>,
        windows: Option<Box<Self>>,
    },
}

impl CustomPaths {
    pub fn places(&self, os: Os) -> Vec<Place<'_>> {
        match self {
            Self::Literal(path) => vec![Place::at(path)],
            Self::Many(all) => all.iter().flat_map(|paths| paths.places(os)).collect(),
            Self::Xdg { xdg: Xdg::Data, path } => vec![Place::xdg_data(path)],
            Self::Xdg { xdg: Xdg::Config, path } => vec![Place::xdg_config(path)],
            Self::WindowsEnv { windows_env, path, optional } => {
                let root = if *optional { Root::OptionalVariable(windows_env) } else { Root::Variable(windows_env) };
                vec![Place::under(root, path)]
            }
            Self::ByOs { macos, linux, windows } => {
                let paths = match os {
                    Os::Macos => macos,
                    Os::Linux => linux,
                    Os::Windows => windows,
                };
                paths.iter().flat_map(|paths| paths.places(os)).collect()
            }
        }
    }
}
