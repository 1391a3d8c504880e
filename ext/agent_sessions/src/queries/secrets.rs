use agent_sessions_core::query::secrets::{Location, Query, Scope, Secret, SharedStore};
use agent_sessions_core::redact::detect;
use agent_sessions_core::runtime::SharedFiles;
use magnus::{Error, Object, RArray, RModule, Ruby, TryConvert, Value, function};
use rb_sys::VALUE;

use super::{Progress, period, readable};
use crate::agent::store::Store;
use crate::convert::{Builder, NIL, from_ruby};
use crate::gvl;

/// `stores` has pairs of a registered name and a store. Gives the rows and the troubles met.
fn secrets(
    ruby: &Ruby,
    sessions: RArray,
    stores: Value,
    by_place: bool,
    bounds: Value,
    progress: &Progress,
) -> Result<Value, Error> {
    let (sessions, stores) = (readable::all(ruby, sessions)?, from_ruby::list(stores, shared)?);
    let period = period(ruby, bounds)?;
    let scope = match (by_place, period.is_bounded()) {
        (true, _) => Scope::Sessions,
        (false, true) => Scope::Period,
        (false, false) => Scope::Everything,
    };
    let query = Query { sessions: &sessions, stores: &stores, scope, period: &period };
    let (found, met) = gvl::release(ruby, &SharedFiles::default(), |cx| query.run(cx, &progress.0))?;
    Builder::run(ruby, |make| make.tuple([make.array(&found, |secret| row(make, secret)), make.troubles(&met)]))
}

fn shared(pair: Value) -> Result<SharedStore, Error> {
    let (name, store) = <(Value, &Store)>::try_convert(pair)?;
    Ok(SharedStore { name: from_ruby::text(name)?.into(), agent: store.agent, store: store.store.clone() })
}

fn row(make: &Builder, secret: &Secret) -> VALUE {
    make.record([
        ("kind", make.string(secret.kind)),
        ("preview", make.string(&secret.preview)),
        ("origin", make.named(secret.author.into())),
        ("locations", make.array(&secret.locations, |place| location(make, place))),
    ])
}

fn location(make: &Builder, location: &Location) -> VALUE {
    let uid = location.session_id.as_ref().map(|id| format!("{}:{id}", location.agent));
    make.record([
        ("agent", make.named(&location.agent)),
        ("uid", make.optional(uid)),
        ("path", make.path(&location.path)),
        ("line", location.line.map_or(NIL, |line| make.size(line))),
        ("row", make.optional(location.row.as_ref())),
        ("count", make.size(location.count)),
    ])
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("secrets", function!(secrets, 5))?;
    native.define_singleton_method("secret_kinds", function!(detect::kinds, 0))
}
