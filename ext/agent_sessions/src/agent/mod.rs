//! A built-in agent, as the adapters and readers of the shim call it.

mod reading;
pub mod store;

use agent_sessions_core::agents::{self, Agent, Documented};
use agent_sessions_core::store::LayerSpec;
use magnus::{Error, Module, Object, RArray, RModule, Ruby, Value, function, method};
use rb_sys::VALUE;

use crate::convert::Builder;

#[magnus::wrap(class = "Agent::Sessions::Native::BuiltIn", free_immediately, frozen_shareable)]
pub struct BuiltIn(pub &'static dyn Agent);

impl BuiltIn {
    fn all(ruby: &Ruby) -> RArray {
        ruby.ary_from_iter(agents::ALL.iter().map(|agent| Self(*agent)))
    }

    fn name(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        Builder::run(ruby, |make| make.named(this.0.name()))
    }

    fn declaration(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        let declared = this.0.declaration();
        Builder::run(ruby, |make| {
            let strings = |all: &[&str]| make.array(all, |text| make.string(text));
            let documented = match declared.documented {
                Documented::Partly => make.named("partly"),
                other => make.boolean(other == Documented::Yes),
            };
            make.record([
                ("label", make.string(declared.label)),
                ("documented", documented),
                ("verified_on", make.string(declared.verified_on)),
                ("fidelity", make.named(declared.fidelity.into())),
                ("partial", make.boolean(declared.partial)),
                ("warnings", strings(declared.warnings)),
                ("home", make.named(declared.home.name)),
                ("join", make.optional(declared.under)),
                ("variables", strings(declared.variables)),
                ("layers", make.array(declared.layers, |spec| layer_config(make, spec))),
                ("project_folder_level", make.size(declared.project_folder_level)),
                ("id_prefixes", strings(declared.id_prefixes)),
                ("response_id", strings(declared.response_rows.map_or(&[], |rows| rows.id))),
            ])
        })
    }
}

/// A layer as the Hash that `Adapters::Base.store` keeps.
fn layer_config(make: &Builder, spec: &LayerSpec) -> VALUE {
    make.record([
        ("kind", make.named(spec.kind)),
        ("format", make.named(spec.format.into())),
        ("dir", make.optional(spec.glob.map(|_| spec.relative))),
        ("path", make.optional(spec.glob.is_none().then_some(spec.relative))),
        ("glob", make.optional(spec.glob)),
        ("env", make.optional(spec.variable)),
        ("optional", make.boolean(spec.optional)),
    ])
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("BuiltIn", ruby.class_object())?;
    class.define_singleton_method("all", function!(BuiltIn::all, 0))?;
    class.define_method("name", method!(BuiltIn::name, 0))?;
    class.define_method("declaration", method!(BuiltIn::declaration, 0))?;
    reading::define(class)?;
    store::define(ruby, native, class)
}
