use std::sync::Arc;

use agent_sessions_core::query::search::{self, Match, Matcher, Place};
use magnus::{Error, Module, Object, RModule, Ruby, Value, function, method};
use rb_sys::VALUE;

use super::{Progress, period, subject, troubles};
use crate::convert::{Builder, from_ruby};
use crate::cursor::Slot;
use crate::{errors, gvl};

#[magnus::wrap(class = "Agent::Sessions::Native::Criteria", free_immediately)]
struct Criteria(Arc<search::Criteria>);

impl Criteria {
    fn new(
        ruby: &Ruby,
        pattern: Value,
        is_regex: bool,
        ignore_case: Option<bool>,
        places: Value,
        bounds: Value,
    ) -> Result<Self, Error> {
        let matcher = Matcher::new(&from_ruby::text(pattern)?, is_regex, ignore_case)
            .map_err(|error| errors::to_ruby(ruby, error))?;
        let names = from_ruby::list(places, from_ruby::text)?;
        let places = Place::ALL.into_iter().filter(|place| names.iter().any(|name| name == place.name())).collect();
        Ok(Self(Arc::new(search::Criteria { matcher, places, period: period(ruby, bounds)? })))
    }

    fn search(ruby: &Ruby, criteria: &Self, subjects: Value) -> Result<Search, Error> {
        Ok(Search(Slot::new(search::Search::new(subject::all(ruby, subjects)?, criteria.0.clone()))))
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::Search", free_immediately)]
struct Search(Slot<search::Search>);

impl Search {
    /// The next matches and the troubles met on the way, or `nil` at the end.
    fn step(ruby: &Ruby, search: &Self, progress: &Progress) -> Result<Option<Value>, Error> {
        let Some(step) = search.0.with(ruby, |search| gvl::release(ruby, |cx| search.step(cx, &progress.0)))? else {
            return Ok(None);
        };
        Builder::run(ruby, |make| {
            make.tuple([make.array(&step.matches, |found| row(make, found)), troubles(make, &step.troubles)])
        })
        .map(Some)
    }

    fn close(&self) {
        self.0.close();
    }
}

fn row(make: &Builder, found: &Match) -> VALUE {
    let subagent = found.subagent.as_ref().map_or(make.boolean(false), |subject| {
        let built_in = subject.reader().map_or(make.boolean(false), |agent| make.named(agent.name()));
        make.session(&subject.session, [make.named(&subject.agent), built_in])
    });
    let (excerpt, highlight) = (make.string(&found.excerpt.text), &found.excerpt.highlight);
    let place = make.named(found.place.name());
    make.tuple([
        make.size(found.index),
        subagent,
        make.time(found.at),
        make.role(found.role),
        place,
        excerpt,
        make.size(highlight.start),
        make.size(highlight.end),
    ])
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let criteria = native.define_class("Criteria", ruby.class_object())?;
    criteria.define_singleton_method("new", function!(Criteria::new, 5))?;
    criteria.define_method("search", method!(Criteria::search, 1))?;

    let search = native.define_class("Search", ruby.class_object())?;
    search.define_method("step", method!(Search::step, 1))?;
    search.define_method("close", method!(Search::close, 0))
}
