use std::sync::Arc;

use agent_sessions_core::query::Sweep;
use agent_sessions_core::query::search::{self, Match, Matcher, Quote};
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Module, Object, RArray, RHash, RModule, Ruby, Value, function, method};
use rb_sys::VALUE;

use super::stepwise::Stepwise;
use super::{Progress, period, readable};
use crate::convert::{Builder, NIL, from_ruby};
use crate::errors;

#[magnus::wrap(class = "Agent::Sessions::Native::Criteria", free_immediately)]
struct Criteria(Arc<search::Criteria>);

impl Criteria {
    /// Each of `terms` is a Regexp or a String, which with `regex` in `settings` is the source of one.
    fn new(ruby: &Ruby, terms: Value, settings: RHash) -> Result<Self, Error> {
        let key = |name: &str| ruby.sym_new(name);
        let (is_regex, ignore_case): (bool, Option<bool>) =
            (settings.fetch(key("regex"))?, settings.fetch(key("ignore_case"))?);
        let matcher = |term: Value| {
            let matcher = match from_ruby::regexp(term)? {
                Some((source, own_flag)) => Matcher::new(&source, true, Some(own_flag || ignore_case == Some(true))),
                None => Matcher::new(&from_ruby::text(term)?, is_regex, ignore_case),
            };
            matcher.map_err(|error| errors::to_ruby(ruby, error))
        };
        let places = from_ruby::list(settings.fetch(key("places"))?, from_ruby::named)?.into_iter().flatten().collect();
        let period = period(ruby, settings.fetch(key("bounds"))?)?;
        let mut criteria = search::Criteria::new(from_ruby::list(terms, matcher)?, places, period);
        criteria.neighbours = settings.fetch(key("context"))?;
        criteria.only_sessions = settings.fetch(key("only_sessions"))?;
        criteria.indexed = settings.fetch(key("indexed"))?;
        Ok(Self(Arc::new(criteria)))
    }

    fn search(ruby: &Ruby, criteria: &Self, sessions: RArray) -> Result<Search, Error> {
        Ok(Search(Stepwise::new(Sweep::new(readable::all(ruby, sessions)?, criteria.0.clone()))))
    }
}

#[magnus::wrap(class = "Agent::Sessions::Native::Search", free_immediately)]
struct Search(Stepwise<Sweep<Arc<search::Criteria>>>);

impl Search {
    /// Pairs of a Session and its next matches, and the troubles met on the way; `nil` at the end.
    fn step(ruby: &Ruby, search: &Self, pairs: RArray, progress: &Progress) -> Result<Option<Value>, Error> {
        let Some(finds) = search.0.step(ruby, |search, cx| search.step(cx, &progress.0))? else { return Ok(None) };
        let rows = ruby.ary_new();
        for (member, matches) in finds.iter().filter(|(_, matches)| !matches.is_empty()) {
            let session = readable::session_of(ruby, pairs, member)?;
            rows.push((session, Builder::run(ruby, |make| make.array(matches, |found| row(make, found)))?))?;
        }
        search.0.account(ruby, |_, met| Builder::run(ruby, |make| make.tuple([rows.as_raw(), make.troubles(&met)])))
    }

    fn close(&self) {
        self.0.close();
    }
}

/// The quote of a match, those before and after it, and its ordinal if it has no index.
fn row(make: &Builder, found: &Match) -> VALUE {
    let quotes = |all: &[Quote]| make.array(all, |one| quote(make, one));
    let ordinal = found.ordinal.map_or(NIL, |ordinal| make.size(ordinal));
    make.tuple([quote(make, &found.quote), quotes(&found.before), quotes(&found.after), ordinal])
}

fn quote(make: &Builder, quote: &Quote) -> VALUE {
    let highlight = &quote.excerpt.highlight;
    make.tuple([
        make.size(quote.index),
        make.time(quote.at),
        make.role(quote.role),
        make.named(quote.place.into()),
        make.string(&quote.excerpt.text),
        make.size(highlight.start),
        make.size(highlight.end),
    ])
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let criteria = native.define_class("Criteria", ruby.class_object())?;
    criteria.define_singleton_method("new", function!(Criteria::new, 2))?;
    criteria.define_method("search", method!(Criteria::search, 1))?;

    let search = native.define_class("Search", ruby.class_object())?;
    search.define_method("step", method!(Search::step, 2))?;
    search.define_method("close", method!(Search::close, 0))
}
