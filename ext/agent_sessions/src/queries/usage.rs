use agent_sessions_core::query::usage::Query;
use agent_sessions_core::runtime::SharedFiles;
use magnus::value::ReprValue;
use magnus::{Error, Object, RArray, RModule, Ruby, Value, function};

use super::{Progress, period, readable};
use crate::convert::{Builder, from_ruby};
use crate::{errors, gvl};

/// `chosen` has a boolean for each session.
fn usage(
    ruby: &Ruby,
    sessions: RArray,
    chosen: Value,
    keys: Value,
    bounds: Value,
    progress: &Progress,
) -> Result<Value, Error> {
    let (sessions, period) = (readable::all(ruby, sessions)?, period(ruby, bounds)?);
    let mut chosen = from_ruby::list(chosen, |flag| Ok(flag.to_bool()))?;
    chosen.resize(sessions.len(), false);
    let by = from_ruby::list(keys, |key| {
        from_ruby::named(key)?.ok_or_else(|| errors::argument(ruby, format!("cannot group by {key}")))
    })?;
    let query = Query { sessions: &sessions, chosen: &chosen, by: &by, period: &period };
    let (report, met) = gvl::release(ruby, &SharedFiles::default(), |cx| query.run(cx, &progress.0))?;
    Builder::run(ruby, |make| {
        let rows = make.array(&report.rows, |row| {
            make.tuple([
                make.array(&row.group, |value| make.optional(value.as_ref())),
                make.size(row.sessions),
                make.usage(Some(&row.usage)),
            ])
        });
        let without_tokens = make.array(&report.without_tokens, |(agent, (silent, all))| {
            make.tuple([make.string(&**agent), make.size(*silent), make.size(*all)])
        });
        make.record([
            ("rows", rows),
            ("sessions", make.size(report.sessions)),
            ("copies", make.size(report.copies)),
            ("without_tokens", without_tokens),
            ("troubles", make.troubles(&met)),
        ])
    })
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("usage", function!(usage, 5))
}
