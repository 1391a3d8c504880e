use agent_sessions_core::model::{Timestamp, Zone};
use agent_sessions_core::query::session_usage;
use agent_sessions_core::query::usage::prices::{self, Estimate, Rates, UserPrices};
use agent_sessions_core::query::usage::{BLOCK_MILLIS, Query, Row};
use agent_sessions_core::runtime::SharedFiles;
use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RArray, RModule, Ruby, TryConvert, Value, function};
use rb_sys::VALUE;

use super::{Progress, all_time, period, readable};
use crate::convert::{Builder, NIL, from_ruby};
use crate::{errors, gvl};

/// `chosen` has a boolean for each session.
fn usage(
    ruby: &Ruby,
    pairs: RArray,
    chosen: Value,
    keys: Value,
    bounds: Value,
    prices: Value,
    progress: &Progress,
) -> Result<Value, Error> {
    let (sessions, period, prices) = (readable::all(ruby, pairs)?, period(ruby, bounds)?, user_prices(prices)?);
    let mut chosen = from_ruby::list(chosen, |flag| Ok(flag.to_bool()))?;
    chosen.resize(sessions.len(), false);
    let by = from_ruby::list(keys, |key| {
        from_ruby::named(key)?.ok_or_else(|| errors::argument(ruby, format!("cannot group by {key}")))
    })?;
    let query = Query { sessions: &sessions, chosen: &chosen, by: &by, period: &period, prices: &prices };
    let (report, met) = gvl::release(ruby, &SharedFiles::default(), |cx| query.run(cx, &progress.0))?;
    let owners = ruby.ary_new();
    for (index, subagent) in report.rows.iter().filter_map(|row| row.session.as_ref()) {
        let pair: RArray = pairs.entry(*index as isize)?;
        owners.push(
            subagent
                .as_ref()
                .map_or_else(|| pair.entry(0), |found| readable::subagent(ruby, pair.as_value(), found))?,
        )?;
    }
    Builder::run(ruby, |make| {
        let without_tokens = make.array(&report.without_tokens, |(agent, (silent, all))| {
            make.tuple([make.string(&**agent), make.size(*silent), make.size(*all)])
        });
        make.record([
            ("rows", make.array(&report.rows, |one| row(make, one))),
            ("owners", owners.as_raw()),
            ("sessions", make.size(report.sessions)),
            ("copies", make.size(report.copies)),
            ("without_tokens", without_tokens),
            ("troubles", make.troubles(&met)),
        ])
    })
}

/// The values, the sessions, the Usage, the estimate, and a block's start, end and first request.
fn row(make: &Builder, row: &Row) -> VALUE {
    let times = row.block.iter().flat_map(|[start, first]| [*start, start.saturating_add(BLOCK_MILLIS), *first]);
    make.tuple([
        make.array(&row.group, |value| make.optional(value.as_ref())),
        make.size(row.sessions),
        make.usage(Some(&row.usage)),
        members_of(make, &row.estimate),
        make.array(times, |millis| make.time(Timestamp::from_millis(millis as f64, Zone::Local))),
    ])
}

/// The members of one session's Estimate, and the troubles met.
fn estimate(ruby: &Ruby, pair: Value, prices: Value) -> Result<Value, Error> {
    let (session, prices) = (readable::one(ruby, pair)?, user_prices(prices)?);
    let period = all_time(ruby)?;
    let (estimate, met) = gvl::release(ruby, &SharedFiles::default(), |cx| {
        cx.about(|| session.uid(), || session_usage::estimate(cx, &session, &prices, &period))
    })?;
    Builder::run(ruby, |make| make.tuple([members_of(make, &estimate), make.troubles(&met)]))
}

pub fn members_of(make: &Builder, estimate: &Estimate) -> VALUE {
    let count = |count: u128| {
        i64::try_from(count).map_or_else(|_| make.big_integer(&count.to_string()), |small| make.integer(small))
    };
    make.tuple([
        estimate.dollars().map_or(NIL, |dollars| make.float(dollars)),
        count(estimate.uncosted_tokens),
        count(estimate.unpriced_tokens),
        count(estimate.unpriced_searches),
        make.array(&estimate.unpriced_models, |model| make.string(&**model)),
    ])
}

/// From pairs of a name and its six prices, each a Float or `nil`.
pub fn user_prices(prices: Value) -> Result<UserPrices, Error> {
    let entry = |entry: Value| {
        let (name, dollars) = <(Value, RArray)>::try_convert(entry)?;
        Ok((from_ruby::text(name)?, Rates::from_dollars(dollars.to_array()?)))
    };
    from_ruby::list(prices, entry).map(UserPrices)
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.const_set("PRICES_DATE", prices::DATE)?;
    native.define_singleton_method("load_prices_ahead", function!(prices::load_ahead, 0))?;
    native.define_singleton_method("estimate", function!(estimate, 2))?;
    native.define_singleton_method("usage", function!(usage, 6))
}
