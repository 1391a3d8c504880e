//! An environment, and the paths that are resolved in it.

use std::path::PathBuf;

use agent_sessions_core::Error as CoreError;
use agent_sessions_core::agents::homes;
use agent_sessions_core::store::{self, CustomPaths, Home, Os};
use magnus::{Error, Module, Object, RModule, Ruby, Symbol, Value, function, method};

use crate::convert::{Builder, from_ruby};
use crate::errors;

#[magnus::wrap(class = "Agent::Sessions::Native::Env", free_immediately)]
pub struct Env(pub store::Env);

impl Env {
    /// `variables` is a flat Array of names and values.
    fn new(variables: Value, os: Symbol, layout: Symbol) -> Result<Self, Error> {
        let words = from_ruby::list(variables, from_ruby::bytes)?;
        let pairs = words.chunks_exact(2).map(|pair| (String::from_utf8_lossy(&pair[0]).into_owned(), pair[1].clone()));
        let named = |os: Symbol| os.name().map(|name| name.parse().unwrap_or(Os::Linux));
        Ok(Self(store::Env::new(named(os)?, pairs).with_layout(named(layout)?)))
    }

    /// Asks a built-in home, or with `paths` (as JSON) the caller's own.
    fn ask_home<T>(
        &self,
        name: &str,
        variable: Option<&str>,
        paths: Option<&str>,
        question: impl FnOnce(Home) -> Result<T, CoreError>,
    ) -> Result<T, CoreError> {
        let Some(paths) = paths else { return question(homes::named(name)?) };
        let paths: CustomPaths =
            serde_json::from_str(paths).map_err(|error| CoreError::InvalidArgument(error.to_string()))?;
        question(Home { name, variable, places: &paths.places(self.0.layout) })
    }

    fn variable_of(ruby: &Ruby, name: String) -> Result<Option<&'static str>, Error> {
        Ok(homes::named(&name).map_err(|error| errors::to_ruby(ruby, error))?.variable)
    }

    fn home(
        ruby: &Ruby,
        env: &Self,
        name: String,
        variable: Option<String>,
        paths: Option<String>,
    ) -> Result<Value, Error> {
        path(ruby, env.ask_home(&name, variable.as_deref(), paths.as_deref(), |home| home.resolve(&env.0)))
    }

    fn candidates(ruby: &Ruby, env: &Self, name: String, paths: Option<String>) -> Result<Value, Error> {
        let all = env.ask_home(&name, None, paths.as_deref(), |home| home.candidates(&env.0));
        let all = all.map_err(|error| errors::to_ruby(ruby, error))?;
        Builder::run(ruby, |make| make.array(&all, |path| make.path(path)))
    }

    fn layer_path(
        ruby: &Ruby,
        env: &Self,
        base: Value,
        relative: Value,
        variable: Option<String>,
    ) -> Result<Value, Error> {
        path(ruby, env.0.layer_path(&from_ruby::path(base)?, &from_ruby::bytes(relative)?, variable.as_deref()))
    }

    fn expand(ruby: &Ruby, env: &Self, given: Value) -> Result<Value, Error> {
        path(ruby, env.0.expand_fully(&from_ruby::bytes(given)?))
    }
}

fn path(ruby: &Ruby, path: Result<PathBuf, CoreError>) -> Result<Value, Error> {
    let path = path.map_err(|error| errors::to_ruby(ruby, error))?;
    Builder::run(ruby, |make| make.path(&path))
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Env", ruby.class_object())?;
    class.define_singleton_method("new", function!(Env::new, 3))?;
    class.define_singleton_method("variable_of", function!(Env::variable_of, 1))?;
    class.define_method("home", method!(Env::home, 3))?;
    class.define_method("candidates", method!(Env::candidates, 2))?;
    class.define_method("layer_path", method!(Env::layer_path, 3))?;
    class.define_method("expand", method!(Env::expand, 1))
}
