//! A built-in agent, as the adapters and readers of the shim call it.

use agent_sessions_core::agents::{self, Agent};
use agent_sessions_core::model::{Session, Want};
use agent_sessions_core::query::spent;
use agent_sessions_core::store::{self, Documented, Layer};
use agent_sessions_core::{Cancelled, Context};
use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RModule, Ruby, Symbol, Value, function, method};

use crate::convert::{Builder, from_ruby};
use crate::cursor::Cursor;
use crate::store::{Env, Store, layer_config};
use crate::{errors, gvl};

#[magnus::wrap(class = "Agent::Sessions::Native::BuiltIn", free_immediately, frozen_shareable)]
pub struct BuiltIn(pub &'static dyn Agent);

impl BuiltIn {
    fn named(ruby: &Ruby, name: Symbol) -> Result<Self, Error> {
        agents::named(&name.name()?)
            .map(Self)
            .ok_or_else(|| errors::argument(ruby, format!("no built-in agent {name}")))
    }

    fn declaration(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        let declared = this.0.declaration();
        Builder::run(ruby, |make| {
            let documented = match declared.documented {
                Documented::Partly => make.named("partly"),
                other => make.boolean(other == Documented::Yes),
            };
            make.record([
                ("name", make.named(declared.name)),
                ("label", make.string(declared.label)),
                ("documented", documented),
                ("verified_on", make.string(declared.verified_on)),
                ("fidelity", make.named(declared.fidelity.name())),
                ("home", make.named(declared.home.0)),
                ("join", make.optional(declared.home.1)),
                ("variables", make.array(declared.variables, |name| make.string(name))),
                ("layers", make.array(declared.layers, |spec| layer_config(make, spec))),
                ("warnings", make.array(declared.warnings, |text| make.string(text))),
            ])
        })
    }

    fn locate(ruby: &Ruby, this: &Self, env: &Env) -> Result<Store, Error> {
        Ok(Store { agent: this.0, store: gvl::release(ruby, |_| this.0.locate(&env.0))? })
    }

    /// The store of a subclass that declares its own layers. They stand for the built-in ones, in order.
    fn store_at(this: &Self, env: &Env, base: Value, paths: Value) -> Result<Store, Error> {
        let layers = this
            .0
            .declaration()
            .layers
            .iter()
            .zip(from_ruby::list(paths, from_ruby::path)?)
            .map(|(spec, path)| Layer { spec: *spec, path });
        Ok(Store {
            agent: this.0,
            store: store::Store { env: env.0.clone(), base: from_ruby::path(base)?, layers: layers.collect() },
        })
    }

    fn store_warnings(&self, env: &Env) -> Vec<String> {
        self.0.store_warnings(&env.0)
    }

    fn retention(ruby: &Ruby, this: &Self, base: Value) -> Result<Option<(u64, bool)>, Error> {
        let base = from_ruby::path(base)?;
        gvl::release(ruby, |cx| cx.check().map(|()| this.0.retention(&base)))
    }

    fn encode_project(&self, dir: Value) -> Result<Option<String>, Error> {
        Ok(self.0.encode_project(&from_ruby::text(dir)?))
    }

    fn project_folder_level(&self) -> usize {
        self.0.project_folder_level()
    }

    /// The Session that a file stands for. Its times and size are `nil` if the file is not there.
    fn session_at(ruby: &Ruby, this: &Self, path: Value) -> Result<Value, Error> {
        let path = from_ruby::path(path)?;
        let session = gvl::release(ruby, |cx| {
            let mut session = this.0.session_at(path.clone());
            this.0.describe(&mut session);
            cx.check().map(|()| session)
        })?;
        Builder::run(ruby, |make| make.session(&session, [make.named(this.0.name()); 2]))
    }

    fn ask<T: Send>(
        &self,
        ruby: &Ruby,
        session: Value,
        question: impl Fn(&'static dyn Agent, &Context, &Session) -> Result<T, Cancelled> + Sync,
    ) -> Result<T, Error> {
        let session = from_ruby::session(ruby, session)?;
        gvl::release(ruby, |cx| question(self.0, cx, &session))
    }

    /// `flags` are the names of the fields of [`Want`] to set.
    fn open(ruby: &Ruby, this: &Self, session: Value, flags: Value) -> Result<Cursor, Error> {
        let flags = from_ruby::list(flags, from_ruby::text)?;
        let [messages, events, spills, links, compactions] =
            ["messages", "events", "spills", "links", "compactions"].map(|name| flags.iter().any(|flag| flag == name));
        let want = Want {
            messages,
            tool_text: messages,
            raw: messages,
            events,
            spills,
            links,
            compactions,
            ..Want::default()
        };
        this.ask(ruby, session, |agent, cx, session| agent.read(cx, session, &want)).map(Cursor::new)
    }

    /// The Usage, the models, the warnings, and the number of warnings left out.
    fn spent(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let spent = this.ask(ruby, session, |agent, cx, session| {
            spent::by_session(cx, agent.read(cx, session, &Want::requests())?, session.bytes.unwrap_or(0))
        })?;
        Builder::run(ruby, |make| {
            let (models, warnings) = (
                make.array(&spent.models, |model| make.string(&**model)),
                make.array(&spent.warnings, |warning| make.warning(warning)),
            );
            make.tuple([make.usage(spent.usage.as_ref()), models, warnings, make.size(spent.more_warnings)])
        })
    }

    /// The Hash and its warnings.
    fn metadata(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let (json, warnings) = this.ask(ruby, session, |agent, cx, session| agent.metadata(cx, session))?;
        Builder::run(ruby, |make| {
            make.tuple([make.parsed(&json, &[]), make.array(&warnings, |warning| make.warning(warning))])
        })
    }

    /// With `listed`, also those that are sessions of the listing.
    fn subagents(ruby: &Ruby, this: &Self, session: Value, listed: bool) -> Result<Value, Error> {
        let children = this.ask(ruby, session, |agent, cx, session| {
            if listed { agent.subagents(cx, session) } else { agent.unlisted_subagents(cx, session) }
        })?;
        let name: Value = session.funcall("agent", ())?;
        Builder::run(ruby, |make| {
            make.array(&children, |child| make.session(child, [name.as_raw(), make.named(this.0.name())]))
        })
    }

    fn project(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.ask(ruby, session, |agent, cx, session| agent.project_of(cx, session))
    }

    fn title(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.ask(ruby, session, |agent, cx, session| agent.title_of(cx, session))
    }

    fn parent_id(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.ask(ruby, session, |agent, cx, session| agent.parent_of(cx, session))
    }

    fn is_branching(ruby: &Ruby, this: &Self, session: Value) -> Result<bool, Error> {
        this.ask(ruby, session, |agent, cx, session| agent.is_branching(cx, session))
    }

    /// In seconds.
    fn lifetime(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<u64>, Error> {
        this.ask(ruby, session, |agent, _, session| Ok(agent.lifetime(session).map(|lifetime| lifetime.as_secs())))
    }

    fn resume_command(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<Vec<String>>, Error> {
        this.ask(ruby, session, |agent, cx, session| agent.resume_command(cx, session))
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("BuiltIn", ruby.class_object())?;
    class.define_singleton_method("named", function!(BuiltIn::named, 1))?;
    class.define_method("declaration", method!(BuiltIn::declaration, 0))?;
    class.define_method("locate", method!(BuiltIn::locate, 1))?;
    class.define_method("store_at", method!(BuiltIn::store_at, 3))?;
    class.define_method("store_warnings", method!(BuiltIn::store_warnings, 1))?;
    class.define_method("retention", method!(BuiltIn::retention, 1))?;
    class.define_method("encode_project", method!(BuiltIn::encode_project, 1))?;
    class.define_method("project_folder_level", method!(BuiltIn::project_folder_level, 0))?;
    class.define_method("session_at", method!(BuiltIn::session_at, 1))?;
    class.define_method("open", method!(BuiltIn::open, 2))?;
    class.define_method("spent", method!(BuiltIn::spent, 1))?;
    class.define_method("metadata", method!(BuiltIn::metadata, 1))?;
    class.define_method("subagents", method!(BuiltIn::subagents, 2))?;
    class.define_method("project", method!(BuiltIn::project, 1))?;
    class.define_method("title", method!(BuiltIn::title, 1))?;
    class.define_method("parent_id", method!(BuiltIn::parent_id, 1))?;
    class.define_method("branching?", method!(BuiltIn::is_branching, 1))?;
    class.define_method("lifetime", method!(BuiltIn::lifetime, 1))?;
    class.define_method("resume_command", method!(BuiltIn::resume_command, 1))
}
