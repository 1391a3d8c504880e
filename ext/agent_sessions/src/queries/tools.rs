use std::str::FromStr;
use std::sync::Arc;

use agent_sessions_core::model::Want;
use agent_sessions_core::query::WithoutCopies;
use agent_sessions_core::query::tools::tally::{Counts, Query};
use agent_sessions_core::query::tools::{self, Filter};
use agent_sessions_core::runtime::SharedFiles;
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Module, Object, RArray, RHash, RModule, Ruby, Value, function, method};
use rb_sys::VALUE;

use super::stepwise::Stepwise;
use super::{Progress, period, readable};
use crate::convert::{Builder, NIL, from_ruby};
use crate::{errors, gvl, tool_call};

#[magnus::wrap(class = "Agent::Sessions::Native::SessionCalls", free_immediately)]
struct SessionCalls(Stepwise<tools::SessionCalls>);

impl SessionCalls {
    fn new(ruby: &Ruby, pair: Value, events: bool, spills: bool) -> Result<Self, Error> {
        let (readable, want) = (Arc::new(readable::one(ruby, pair)?), Want { events, spills, ..Want::tool_calls() });
        Stepwise::start(ruby, |cx| tools::SessionCalls::open(cx, readable.clone(), None, want.clone())).map(Self)
    }

    /// The next calls with the diagnostics met on the way, or `nil` at the end.
    fn step(ruby: &Ruby, this: &Self) -> Result<Option<Value>, Error> {
        let Some(calls) = this.0.step(ruby, tools::SessionCalls::next_batch)? else { return Ok(None) };
        let calls = tool_call::wrap_all(ruby, calls.into_iter().map(Box::new));
        this.0.account(ruby, |_, met| Builder::run(ruby, |make| make.with_diagnostics(calls.as_raw(), &met)))
    }

    fn close(&self) {
        self.0.close();
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::AllCalls", free_immediately)]
struct AllCalls(Stepwise<WithoutCopies<Filter>>);

impl AllCalls {
    fn new(ruby: &Ruby, pairs: RArray, wanted: RHash) -> Result<Self, Error> {
        Ok(Self(Stepwise::new(WithoutCopies::new(readable::all(ruby, pairs)?, filter(ruby, wanted)?))))
    }

    /// Pairs of a Session and its next calls, and the troubles met on the way; `nil` at the end.
    fn step(ruby: &Ruby, this: &Self, pairs: RArray, progress: &Progress) -> Result<Option<Value>, Error> {
        let Some(finds) = this.0.step(ruby, |calls, cx| calls.step(cx, &progress.0))? else { return Ok(None) };
        let rows = ruby.ary_new();
        for (member, calls) in finds.into_iter().filter(|(_, calls)| !calls.is_empty()) {
            rows.push((readable::session_of(ruby, pairs, &member)?, tool_call::wrap_all(ruby, calls)))?;
        }
        this.0.account(ruby, |_, met| Builder::run(ruby, |make| make.tuple([rows.as_raw(), make.troubles(&met)])))
    }

    fn close(&self) {
        self.0.close();
    }
}

fn tally(ruby: &Ruby, pairs: RArray, wanted: RHash, by: Value, progress: &Progress) -> Result<Value, Error> {
    let (sessions, query) =
        (readable::all(ruby, pairs)?, Query { filter: filter(ruby, wanted)?, by: variant(ruby, by)? });
    let (tally, met) = gvl::release(ruby, &SharedFiles::default(), |cx| query.run(cx, sessions.clone(), &progress.0))?;
    Builder::run(ruby, |make| {
        make.record([
            (
                "rows",
                make.array(&tally.rows, |(group, counts)| {
                    row(make, Some(group).filter(|name| !name.is_empty()), counts)
                }),
            ),
            ("total", row(make, None, &tally.total)),
            ("copies", make.size(tally.copies)),
            ("troubles", make.troubles(&met)),
        ])
    })
}

/// The members of a `ToolReport::Row`.
fn row(make: &Builder, group: Option<&String>, counts: &Counts) -> VALUE {
    let [calls, failed, denied, unanswered, timed] =
        [counts.calls, counts.failed, counts.denied, counts.unanswered, counts.timed].map(|count| make.size(count));
    let duration = if counts.timed > 0 { make.float(counts.duration.as_secs_f64()) } else { NIL };
    make.tuple([make.optional(group), calls, failed, denied, unanswered, timed, duration])
}

fn filter(ruby: &Ruby, wanted: RHash) -> Result<Filter, Error> {
    let value = |key: &str| wanted.fetch::<_, Value>(ruby.sym_new(key));
    Ok(Filter {
        kinds: from_ruby::list(value("kinds")?, |kind| variant(ruby, kind))?,
        names: from_ruby::list(value("names")?, from_ruby::text)?,
        statuses: from_ruby::list(value("statuses")?, |status| variant(ruby, status))?,
        paths: from_ruby::list(value("paths")?, from_ruby::text)?,
        period: period(ruby, value("bounds")?)?,
    })
}

fn variant<T: FromStr>(ruby: &Ruby, name: Value) -> Result<T, Error> {
    from_ruby::named(name)?.ok_or_else(|| errors::argument(ruby, format!("unknown value {name}")))
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let one = native.define_class("SessionCalls", ruby.class_object())?;
    one.define_singleton_method("new", function!(SessionCalls::new, 3))?;
    one.define_method("step", method!(SessionCalls::step, 0))?;
    one.define_method("close", method!(SessionCalls::close, 0))?;
    let all = native.define_class("AllCalls", ruby.class_object())?;
    all.define_singleton_method("new", function!(AllCalls::new, 2))?;
    all.define_method("step", method!(AllCalls::step, 2))?;
    all.define_method("close", method!(AllCalls::close, 0))?;
    native.define_singleton_method("tally", function!(tally, 4))
}
