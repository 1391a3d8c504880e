use std::sync::Arc;

use agent_sessions_core::query::Sweep;
use agent_sessions_core::query::search::{self, Match, Matcher};
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Module, Object, RArray, RModule, Ruby, Value, function, method};

use super::stepwise::Stepwise;
use super::{Progress, period, readable};
use crate::convert::{Builder, from_ruby};
use crate::errors;

#[magnus::wrap(class = "Agent::Sessions::Native::Criteria", free_immediately)]
struct Criteria(Arc<search::Criteria>);

impl Criteria {
    /// `pattern` is a Regexp or a String, which with `is_regex` is the source of one.
    fn new(ruby: &Ruby, pattern: Value, is_regex: bool, places: Value, bounds: Value) -> Result<Self, Error> {
        let matcher = match from_ruby::regexp(pattern)? {
            Some((source, ignore_case)) => Matcher::new(&source, true, Some(ignore_case)),
            None => Matcher::new(&from_ruby::text(pattern)?, is_regex, None),
        };
        let matcher = matcher.map_err(|error| errors::to_ruby(ruby, error))?;
        let places = from_ruby::list(places, from_ruby::named)?.into_iter().flatten().collect();
        Ok(Self(Arc::new(search::Criteria { matcher, places, period: period(ruby, bounds)? })))
    }

    fn search(ruby: &Ruby, criteria: &Self, sessions: RArray) -> Result<Search, Error> {
        Ok(Search(Stepwise::new(Sweep::new(readable::all(ruby, sessions)?, criteria.0.clone()))))
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::Search", free_immediately)]
struct Search(Stepwise<Sweep<Arc<search::Criteria>>>);

impl Search {
    /// The next matches and the troubles met on the way, or `nil` at the end. `pairs` is what the search was given.
    fn step(ruby: &Ruby, search: &Self, pairs: RArray, progress: &Progress) -> Result<Option<Value>, Error> {
        let Some(finds) = search.0.step(ruby, |search, cx| search.step(cx, &progress.0))? else { return Ok(None) };
        let rows = ruby.ary_new();
        for (member, matches) in finds.iter().filter(|(_, matches)| !matches.is_empty()) {
            let session = readable::session_of(ruby, pairs, member)?;
            matches.iter().try_for_each(|found| rows.push(row(ruby, session, found)?))?;
        }
        search.0.account(ruby, |_, met| Builder::run(ruby, |make| make.tuple([rows.as_raw(), make.troubles(&met)])))
    }

    fn close(&self) {
        self.0.close();
    }
}

/// The members of a `Match`, with the two ends of the highlight.
fn row(ruby: &Ruby, session: Value, found: &Match) -> Result<Value, Error> {
    let highlight = &found.excerpt.highlight;
    Builder::run(ruby, |make| {
        make.tuple([
            session.as_raw(),
            make.time(found.at),
            make.role(found.role),
            make.named(found.place.into()),
            make.string(&found.excerpt.text),
            make.size(highlight.start),
            make.size(highlight.end),
        ])
    })
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let criteria = native.define_class("Criteria", ruby.class_object())?;
    criteria.define_singleton_method("new", function!(Criteria::new, 4))?;
    criteria.define_method("search", method!(Criteria::search, 1))?;

    let search = native.define_class("Search", ruby.class_object())?;
    search.define_method("step", method!(Search::step, 2))?;
    search.define_method("close", method!(Search::close, 0))
}
