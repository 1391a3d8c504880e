use agent_sessions_core::query::secrets::{Location, Query, Scope, Secret, Shared};
use agent_sessions_core::redact::detect;
use magnus::{Error, Object, RModule, Ruby, TryConvert, Value, function};
use rb_sys::VALUE;

use super::{Progress, subject, troubles};
use crate::convert::{Builder, from_ruby};
use crate::gvl;
use crate::store::Store;

/// `stores` has pairs of a registered name and a store. Gives the rows and the troubles met.
fn secrets(
    ruby: &Ruby,
    subjects: Value,
    stores: Value,
    by_place: bool,
    by_time: bool,
    progress: &Progress,
) -> Result<Value, Error> {
    let (subjects, stores) = (subject::all(ruby, subjects)?, from_ruby::list(stores, shared)?);
    let scope = match (by_place, by_time) {
        (true, _) => Scope::Sessions,
        (false, true) => Scope::Period,
        (false, false) => Scope::Everything,
    };
    let query = Query { subjects: &subjects, stores: &stores, scope };
    let report = gvl::release(ruby, |cx| query.run(cx, &progress.0))?;
    Builder::run(ruby, |make| {
        make.tuple([make.array(&report.secrets, |secret| row(make, secret)), troubles(make, &report.troubles)])
    })
}

fn shared(pair: Value) -> Result<Shared, Error> {
    let (name, store) = <(Value, &Store)>::try_convert(pair)?;
    Ok(Shared { name: from_ruby::text(name)?.into(), agent: store.agent, store: store.store.clone() })
}

fn row(make: &Builder, secret: &Secret) -> VALUE {
    make.record([
        ("kind", make.string(secret.kind)),
        ("preview", make.string(&secret.preview)),
        ("origin", make.named(secret.provenance.name())),
        ("locations", make.array(&secret.locations, |place| location(make, place))),
    ])
}

fn location(make: &Builder, location: &Location) -> VALUE {
    let uid = location.session_id.as_ref().map(|id| format!("{}:{id}", location.agent));
    make.record([
        ("agent", make.named(&location.agent)),
        ("uid", make.optional(uid)),
        ("path", make.path(&location.path)),
        ("line", location.line.map_or(make.optional(None::<&str>), |line| make.size(line))),
        ("row", make.optional(location.row.as_ref())),
        ("count", make.size(location.count)),
    ])
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("secrets", function!(secrets, 5))?;
    native.define_singleton_method("secret_kinds", function!(detect::kinds, 0))
}
