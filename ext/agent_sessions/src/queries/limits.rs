use agent_sessions_core::query::limits;
use agent_sessions_core::runtime::SharedFiles;
use magnus::{Error, Object, RArray, RModule, Ruby, Value, function};

use super::{all_time, readable};
use crate::convert::{Builder, NIL};
use crate::gvl;

/// The members of each Limit, and the troubles met.
fn limits(ruby: &Ruby, pairs: RArray) -> Result<Value, Error> {
    let (sessions, period) = (readable::all(ruby, pairs)?, all_time(ruby)?);
    let (found, met) = gvl::release(ruby, &SharedFiles::default(), |cx| limits::newest(cx, &sessions, &period))?;
    Builder::run(ruby, |make| {
        let limits = make.array(&found, |(agent, quota)| {
            make.record([
                ("agent", make.named(agent)),
                ("name", make.string(&quota.name)),
                ("used_percent", quota.used_percent.map_or(NIL, |percent| make.float(percent))),
                ("window_minutes", quota.window_minutes.map_or(NIL, |minutes| make.integer(minutes))),
                ("resets_at", make.time(quota.resets_at)),
                ("recorded_at", make.time(Some(quota.recorded_at))),
                ("refused", make.boolean(quota.refused)),
            ])
        });
        make.tuple([limits, make.troubles(&met)])
    })
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("limits", function!(limits, 1))
}
