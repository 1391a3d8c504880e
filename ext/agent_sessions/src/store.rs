//! Environments, stores and listings.

use std::collections::BTreeSet;

use agent_sessions_core::agents::{Agent, homes};
use agent_sessions_core::model::Session;
use agent_sessions_core::store::{self, Home, LayerSpec, Os};
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Module, Object, RModule, Ruby, Symbol, Value, function, method};
use rb_sys::VALUE;

use crate::convert::{Builder, from_ruby};
use crate::{errors, gvl};

#[magnus::wrap(class = "Agent::Sessions::Native::Env", free_immediately)]
pub struct Env(pub store::Env);

impl Env {
    /// `variables` is a flat Array of names and values.
    fn new(variables: Value, os: Symbol) -> Result<Self, Error> {
        let os = match &*os.name()? {
            "macos" => Os::Macos,
            "windows" => Os::Windows,
            _ => Os::Linux,
        };
        let words = from_ruby::list(variables, from_ruby::bytes)?;
        Ok(Self(store::Env::new(
            os,
            words.chunks_exact(2).map(|pair| (String::from_utf8_lossy(&pair[0]).into_owned(), pair[1].clone())),
        )))
    }

    /// A built-in entry, or with `paths` (as JSON) the caller's own.
    fn entry(ruby: &Ruby, name: String, variable: Option<String>, paths: Option<String>) -> Result<Home, Error> {
        let Some(paths) = paths else { return homes::named(&name).map_err(|error| errors::to_ruby(ruby, error)) };
        Ok(Home {
            name,
            variable,
            paths: serde_json::from_str(&paths).map_err(|error| errors::argument(ruby, error.to_string()))?,
        })
    }

    fn variable_of(ruby: &Ruby, name: String) -> Result<Option<String>, Error> {
        Ok(Self::entry(ruby, name, None, None)?.variable)
    }

    fn home(
        ruby: &Ruby,
        env: &Self,
        name: String,
        variable: Option<String>,
        paths: Option<String>,
    ) -> Result<Value, Error> {
        let path =
            Self::entry(ruby, name, variable, paths)?.resolve(&env.0).map_err(|error| errors::to_ruby(ruby, error))?;
        Builder::run(ruby, |make| make.path(&path))
    }

    fn candidates(ruby: &Ruby, env: &Self, name: String, paths: Option<String>) -> Result<Value, Error> {
        let paths =
            Self::entry(ruby, name, None, paths)?.candidates(&env.0).map_err(|error| errors::to_ruby(ruby, error))?;
        Builder::run(ruby, |make| make.array(&paths, |path| make.path(path)))
    }

    fn layer_path(
        ruby: &Ruby,
        env: &Self,
        base: Value,
        relative: Value,
        variable: Option<String>,
    ) -> Result<Value, Error> {
        let path = env.0.layer_path(&from_ruby::path(base)?, &from_ruby::bytes(relative)?, variable.as_deref());
        let path = path.map_err(|error| errors::to_ruby(ruby, error))?;
        Builder::run(ruby, |make| make.path(&path))
    }

    fn expand(ruby: &Ruby, env: &Self, path: Value) -> Result<Value, Error> {
        let path = env.0.expand_fully(&from_ruby::bytes(path)?).map_err(|error| errors::to_ruby(ruby, error))?;
        Builder::run(ruby, |make| make.path(&path))
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::Store", free_immediately)]
pub struct Store {
    pub agent: &'static dyn Agent,
    pub store: store::Store,
}

/// A layer as the Hash that `Adapters::Base.store` keeps.
pub fn layer_config(make: &Builder, spec: &LayerSpec) -> VALUE {
    make.record([
        ("kind", make.named(spec.kind)),
        ("format", make.named(spec.format.name())),
        ("dir", make.optional(Some(spec.relative).filter(|_| !spec.single_file))),
        ("path", make.optional(Some(spec.relative).filter(|_| spec.single_file))),
        ("glob", make.optional(spec.glob)),
        ("env", make.optional(spec.variable)),
        ("optional", make.boolean(spec.optional)),
    ])
}

impl Store {
    fn base(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.path(&this.store.base))
    }

    /// Each layer's declaration and its path.
    fn layers(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| {
            make.array(&this.store.layers, |layer| {
                make.tuple([layer_config(make, &layer.spec), make.path(&layer.path)])
            })
        })
    }

    fn effective_layer(ruby: &Ruby, this: &Self) -> Result<usize, Error> {
        gvl::release(ruby, |cx| cx.check().map(|()| this.agent.effective_layer(&this.store)))
    }

    fn list(ruby: &Ruby, this: &Self) -> Result<Listing, Error> {
        Ok(Listing { agent: this.agent, listing: gvl::release(ruby, |cx| this.agent.list(cx, &this.store))? })
    }

    fn orphans(ruby: &Ruby, this: &Self, agent: Symbol) -> Result<Value, Error> {
        sessions_named(ruby, &gvl::release(ruby, |cx| this.agent.orphans(cx, &this.store))?, agent, this.agent)
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::Listing", free_immediately)]
pub struct Listing {
    agent: &'static dyn Agent,
    listing: store::Listing,
}

impl Listing {
    fn size(&self) -> usize {
        self.listing.sessions.len()
    }

    fn warnings(&self) -> Vec<String> {
        self.listing.warnings.clone()
    }

    fn failures(&self) -> Vec<String> {
        self.listing.failures.iter().map(ToString::to_string).collect()
    }

    /// The Sessions in a range of the listing, under the name `agent`.
    fn sessions(ruby: &Ruby, this: &Self, start: usize, count: usize, agent: Symbol) -> Result<Value, Error> {
        let rest = this.listing.sessions.get(start..).unwrap_or_default();
        let sessions = gvl::release(ruby, |cx| this.agent.describe_all(cx, &rest[..count.min(rest.len())]))?;
        sessions_named(ruby, &sessions, agent, this.agent)
    }

    /// The distinct projects, sorted.
    fn projects(ruby: &Ruby, this: &Self) -> Result<Vec<String>, Error> {
        const SESSIONS_PER_THREAD: usize = 16;
        let all = gvl::release(ruby, |cx| {
            cx.map(&this.listing.sessions, SESSIONS_PER_THREAD, |cx, session| this.agent.project_of(cx, session))
        })?;
        let mut distinct = BTreeSet::new();
        distinct.extend(all.into_iter().flatten());
        Ok(distinct.into_iter().collect())
    }
}

/// `name` is that of the adapter, which may be a subclass of `agent`'s.
fn sessions_named(ruby: &Ruby, sessions: &[Session], name: Symbol, agent: &'static dyn Agent) -> Result<Value, Error> {
    Builder::run(ruby, |make| {
        let names = [name.as_raw(), make.named(agent.name())];
        make.array(sessions, |session| make.session(session, names))
    })
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let env = native.define_class("Env", ruby.class_object())?;
    env.define_singleton_method("new", function!(Env::new, 2))?;
    env.define_singleton_method("variable_of", function!(Env::variable_of, 1))?;
    env.define_method("home", method!(Env::home, 3))?;
    env.define_method("candidates", method!(Env::candidates, 2))?;
    env.define_method("layer_path", method!(Env::layer_path, 3))?;
    env.define_method("expand", method!(Env::expand, 1))?;

    let store = native.define_class("Store", ruby.class_object())?;
    store.define_method("base", method!(Store::base, 0))?;
    store.define_method("layers", method!(Store::layers, 0))?;
    store.define_method("effective_layer", method!(Store::effective_layer, 0))?;
    store.define_method("list", method!(Store::list, 0))?;
    store.define_method("orphans", method!(Store::orphans, 1))?;

    let listing = native.define_class("Listing", ruby.class_object())?;
    listing.define_method("size", method!(Listing::size, 0))?;
    listing.define_method("warnings", method!(Listing::warnings, 0))?;
    listing.define_method("failures", method!(Listing::failures, 0))?;
    listing.define_method("sessions", method!(Listing::sessions, 3))?;
    listing.define_method("projects", method!(Listing::projects, 0))
}
