//! A built-in agent's store, and its listing. What cannot be read goes to the [`ListingState`] that each call is given.

use std::collections::BTreeSet;

use agent_sessions_core::agents::{self, Agent};
use agent_sessions_core::runtime::Diagnostics;
use agent_sessions_core::store::{self, Layer};
use magnus::typed_data::Obj;
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RClass, RModule, Ruby, Value, function, method};

use super::{BuiltIn, layer_config};
use crate::convert::{Builder, SessionOrigin, from_ruby};
use crate::env::Env;
use crate::gvl;
use crate::listing_state::ListingState;

type State = Obj<ListingState>;

const SESSIONS_PER_THREAD: usize = 16;

impl BuiltIn {
    fn locate(ruby: &Ruby, this: &Self, env: &Env, state: State) -> Result<Store, Error> {
        let (store, met) = gvl::release(ruby, &state.shared_files_for_a_query(), |cx| this.0.locate(cx, &env.0))?;
        ListingState::keep(state, met.clone())?;
        Ok(Store { agent: this.0, store, met })
    }

    /// The store of a subclass that declares its own layers. They stand for the built-in ones, in order.
    fn store_at(this: &Self, env: &Env, base: Value, paths: Value) -> Result<Store, Error> {
        let specs = this.0.declaration().layers.iter().copied();
        let layers = specs.zip(from_ruby::list(paths, from_ruby::path)?).map(|(spec, path)| Layer { spec, path });
        let store = store::Store { env: env.0.clone(), base: from_ruby::path(base)?, layers: layers.collect() };
        Ok(Store { agent: this.0, store, met: Diagnostics::default() })
    }

    fn other_bases(ruby: &Ruby, this: &Self, env: &Env, state: State) -> Result<Value, Error> {
        let bases = ListingState::run(ruby, state, |cx| this.0.other_bases(cx, &env.0))?;
        Builder::run(ruby, |make| make.array(&bases, |base| make.path(base)))
    }

    /// The names of the agents whose log a file looks like.
    fn recognize(ruby: &Ruby, path: Value, state: State) -> Result<Value, Error> {
        let path = from_ruby::path(path)?;
        let found = ListingState::run(ruby, state, |cx| agents::recognize(cx, &path))?;
        Builder::run(ruby, |make| make.array(found, |agent| make.named(agent.name())))
    }

    fn loose_session(ruby: &Ruby, this: &Self, path: Value, agent: Value, state: State) -> Result<Value, Error> {
        let path = from_ruby::path(path)?;
        let session = ListingState::run(ruby, state, |cx| cx.check().map(|()| this.0.loose_session(cx, path.clone())))?;
        Builder::run(ruby, |make| make.session(&session, SessionOrigin { agent, built_in: this.0, listing: state }))
    }

    fn store_warnings(&self, env: &Env) -> Vec<String> {
        self.0.store_warnings(&env.0)
    }

    /// The days, and whether a setting says so.
    fn retention(ruby: &Ruby, this: &Self, base: Value, state: State) -> Result<Option<(u64, bool)>, Error> {
        let base = from_ruby::path(base)?;
        let retention = ListingState::run(ruby, state, |cx| cx.check().map(|()| this.0.retention(cx, &base)))?;
        Ok(retention.map(|retention| (retention.days, retention.is_setting)))
    }

    fn encode_project(&self, dir: Value) -> Result<Option<String>, Error> {
        Ok(self.0.encode_project(&from_ruby::text(dir)?))
    }

    /// The Session that a file stands for. Its times and size are `nil` if the file is not there.
    fn session_at(ruby: &Ruby, this: &Self, path: Value, state: State) -> Result<Value, Error> {
        let path = from_ruby::path(path)?;
        let session = ListingState::run(ruby, state, |cx| {
            let mut session = this.0.session_at(path.clone());
            this.0.measure(cx, &mut session);
            cx.check().map(|()| session)
        })?;
        let origin = SessionOrigin { agent: ruby.sym_new(this.0.name()).as_value(), built_in: this.0, listing: state };
        Builder::run(ruby, |make| make.session(&session, origin))
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::Store", free_immediately)]
pub struct Store {
    pub agent: &'static dyn Agent,
    pub store: store::Store,
    /// What could not be read while locating it, which every listing of it may be missing.
    met: Diagnostics,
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

    fn effective_layer(ruby: &Ruby, this: &Self, state: State) -> Result<usize, Error> {
        ListingState::run(ruby, state, |cx| cx.check().map(|()| this.agent.effective_layer(cx, &this.store)))
    }

    fn list(ruby: &Ruby, this: &Self, state: State) -> Result<Listing, Error> {
        ListingState::keep(state, this.met.clone())?;
        Ok(Listing {
            agent: this.agent,
            listing: ListingState::run(ruby, state, |cx| this.agent.list(cx, &this.store))?,
        })
    }

    fn orphans(ruby: &Ruby, this: &Self, agent: Value, state: State) -> Result<Value, Error> {
        let orphans = ListingState::run(ruby, state, |cx| this.agent.orphans(cx, &this.store))?;
        Builder::run(ruby, |make| {
            make.sessions(&orphans, SessionOrigin { agent, built_in: this.agent, listing: state })
        })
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

    fn failures(&self) -> Vec<String> {
        self.listing.failures.iter().map(ToString::to_string).collect()
    }

    /// The Sessions in a range of the listing, under the name `agent`.
    fn sessions(
        ruby: &Ruby,
        this: &Self,
        start: usize,
        count: usize,
        agent: Value,
        state: State,
    ) -> Result<Value, Error> {
        let rest = this.listing.sessions.get(start..).unwrap_or_default();
        let sessions = ListingState::run(ruby, state, |cx| this.agent.measure_all(cx, &rest[..count.min(rest.len())]))?;
        Builder::run(ruby, |make| {
            make.sessions(&sessions, SessionOrigin { agent, built_in: this.agent, listing: state })
        })
    }

    /// The distinct projects, sorted.
    fn projects(ruby: &Ruby, this: &Self, state: State) -> Result<Vec<String>, Error> {
        let all = ListingState::run(ruby, state, |cx| {
            cx.map(&this.listing.sessions, SESSIONS_PER_THREAD, |cx, session| {
                session.project.or_find(|| this.agent.project_alone(cx, session))
            })
        })?;
        let mut distinct = BTreeSet::new();
        distinct.extend(all.into_iter().flatten());
        Ok(distinct.into_iter().collect())
    }
}

pub fn define(ruby: &Ruby, native: RModule, built_in: RClass) -> Result<(), Error> {
    built_in.define_method("locate", method!(BuiltIn::locate, 2))?;
    built_in.define_method("store_at", method!(BuiltIn::store_at, 3))?;
    built_in.define_singleton_method("recognize", function!(BuiltIn::recognize, 2))?;
    built_in.define_method("loose_session", method!(BuiltIn::loose_session, 3))?;
    built_in.define_method("other_bases", method!(BuiltIn::other_bases, 2))?;
    built_in.define_method("store_warnings", method!(BuiltIn::store_warnings, 1))?;
    built_in.define_method("retention", method!(BuiltIn::retention, 2))?;
    built_in.define_method("encode_project", method!(BuiltIn::encode_project, 1))?;
    built_in.define_method("session_at", method!(BuiltIn::session_at, 2))?;

    let store = native.define_class("Store", ruby.class_object())?;
    store.define_method("base", method!(Store::base, 0))?;
    store.define_method("layers", method!(Store::layers, 0))?;
    store.define_method("effective_layer", method!(Store::effective_layer, 1))?;
    store.define_method("list", method!(Store::list, 1))?;
    store.define_method("orphans", method!(Store::orphans, 2))?;

    let listing = native.define_class("Listing", ruby.class_object())?;
    listing.define_method("size", method!(Listing::size, 0))?;
    listing.define_method("failures", method!(Listing::failures, 0))?;
    listing.define_method("sessions", method!(Listing::sessions, 4))?;
    listing.define_method("projects", method!(Listing::projects, 1))
}
