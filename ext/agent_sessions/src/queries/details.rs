use agent_sessions_core::query::details::{self, Answer};
use magnus::typed_data::Obj;
use magnus::{Error, Object, RArray, RModule, Ruby, Value, function};

use super::readable;
use crate::convert::{Builder, NIL, from_ruby};
use crate::listing_state::ListingState;

/// For each session of one listing, an Array of the details that `names` ask for.
fn look_up(ruby: &Ruby, pairs: RArray, names: Value, listing: Obj<ListingState>) -> Result<Value, Error> {
    let (sessions, questions) = (readable::all(ruby, pairs)?, from_ruby::list(names, from_ruby::named)?);
    let questions = Vec::from_iter(questions.into_iter().flatten());
    let all = ListingState::run(ruby, listing, |cx| details::look_up(cx, &sessions, &questions))?;
    Builder::run(ruby, |make| {
        make.array(all, |answers| {
            make.array(answers, |answer| match answer {
                Answer::Text(text) => make.optional(text),
                Answer::Time(time) => make.time(time),
                Answer::Duration(duration) => duration.map_or(NIL, |duration| make.size(duration.as_secs())),
            })
        })
    })
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("details", function!(look_up, 3))
}
