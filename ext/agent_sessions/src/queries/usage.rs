use agent_sessions_core::query::usage::{By, Query};
use magnus::value::ReprValue;
use magnus::{Error, Object, RModule, Ruby, Value, function};

use super::{Progress, period, subject, troubles};
use crate::convert::{Builder, from_ruby};
use crate::{errors, gvl};

/// `chosen` has a boolean for each subject.
fn usage(
    ruby: &Ruby,
    subjects: Value,
    chosen: Value,
    keys: Value,
    bounds: Value,
    progress: &Progress,
) -> Result<Value, Error> {
    let (subjects, period) = (subject::all(ruby, subjects)?, period(ruby, bounds)?);
    let mut chosen = from_ruby::list(chosen, |flag| Ok(flag.to_bool()))?;
    chosen.resize(subjects.len(), false);
    let by = from_ruby::list(keys, |key| {
        By::named(&from_ruby::text(key)?).ok_or_else(|| errors::argument(ruby, format!("cannot group by {key}")))
    })?;
    let query = Query { subjects: &subjects, chosen: &chosen, by: &by, period: &period };
    let report = gvl::release(ruby, |cx| query.run(cx, &progress.0))?;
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
            ("troubles", troubles(make, &report.troubles)),
        ])
    })
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("usage", function!(usage, 5))
}
