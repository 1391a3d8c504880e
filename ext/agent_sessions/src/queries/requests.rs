use agent_sessions_core::Cancelled;
use agent_sessions_core::model::{Timestamp, Zone};
use agent_sessions_core::query::usage::{self, CountedRequest, Query};
use magnus::value::ReprValue;
use magnus::{Error, Module, Object, RArray, RModule, Ruby, Value, function, method};
use rb_sys::VALUE;

use super::stepwise::Stepwise;
use super::usage::{members_of, user_prices};
use super::{Progress, period, readable};
use crate::convert::{Builder, from_ruby};

const REQUESTS_AT_ONCE: usize = 2048;

#[magnus::wrap(class = "Agent::Sessions::Native::Requests", free_immediately)]
struct Requests(Stepwise<usage::Requests>);

impl Requests {
    /// Reads all the sessions. `chosen` has a boolean for each.
    fn new(
        ruby: &Ruby,
        pairs: RArray,
        chosen: Value,
        bounds: Value,
        prices: Value,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (sessions, period, prices) = (readable::all(ruby, pairs)?, period(ruby, bounds)?, user_prices(prices)?);
        let mut chosen = from_ruby::list(chosen, |flag| Ok(flag.to_bool()))?;
        chosen.resize(sessions.len(), false);
        let query = Query { sessions: &sessions, chosen: &chosen, by: &[], period: &period, prices: &prices };
        Stepwise::start(ruby, |cx| usage::Requests::gather(&query, cx, &progress.0)).map(Self)
    }

    /// The next rows; `nil` at the end.
    fn step(ruby: &Ruby, this: &Self) -> Result<Option<Value>, Error> {
        let next = |all: &mut usage::Requests, _: &_| Ok::<_, Cancelled>(Some(all.take(REQUESTS_AT_ONCE)));
        let batch = this.0.step(ruby, next)?.filter(|batch| !batch.is_empty());
        batch.map(|batch| Builder::run(ruby, |make| make.array(&batch, |request| row(make, request)))).transpose()
    }

    /// The Session that a row's first two values stand for.
    fn session(ruby: &Ruby, this: &Self, pairs: RArray, index: usize, number: usize) -> Result<Option<Value>, Error> {
        let pair: RArray = pairs.entry(index as isize)?;
        this.0.account(ruby, |all, _| {
            all.subagent((index, number))
                .map_or_else(|| pair.entry(0), |found| readable::subagent(ruby, pair.as_value(), found))
        })
    }

    fn troubles(ruby: &Ruby, this: &Self) -> Result<Option<Value>, Error> {
        this.0.account(ruby, |_, met| Builder::run(ruby, |make| make.troubles(&met)))
    }

    fn close(&self) {
        self.0.close();
    }
}

fn row(make: &Builder, request: &CountedRequest) -> VALUE {
    make.tuple([
        make.size(request.owner.0),
        make.size(request.owner.1),
        members_of(make, &request.estimate),
        make.time(Timestamp::from_millis(request.millis as f64, Zone::Utc)),
        make.optional(request.model.as_deref()),
        make.optional(request.branch.as_ref()),
        make.usage(Some(&request.usage)),
        make.named(request.billing.tier.into()),
        make.size(request.billing.web_searches),
    ])
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Requests", ruby.class_object())?;
    class.define_singleton_method("new", function!(Requests::new, 5))?;
    class.define_method("step", method!(Requests::step, 0))?;
    class.define_method("session", method!(Requests::session, 3))?;
    class.define_method("troubles", method!(Requests::troubles, 0))?;
    class.define_method("close", method!(Requests::close, 0))
}
