use agent_sessions_core::runtime::SharedFiles;
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Object, RArray, RModule, Ruby, Value, function};

use super::{period, readable};
use crate::convert::Builder;
use crate::gvl;

const SESSIONS_PER_THREAD: usize = 4;

/// The subagents, at any depth, that no listing gives, and the troubles met.
fn unlisted_descendants(ruby: &Ruby, pairs: RArray) -> Result<Value, Error> {
    let sessions = readable::all(ruby, pairs)?;
    let (families, met) = gvl::release(ruby, &SharedFiles::default(), |cx| {
        cx.map(&sessions, SESSIONS_PER_THREAD, |cx, one| cx.about(|| one.uid(), || one.unlisted_descendants(cx)))
    })?;
    let found = ruby.ary_new();
    for (pair, family) in pairs.into_iter().zip(&families) {
        family.iter().try_for_each(|child| found.push(readable::subagent(ruby, pair, child)?))?;
    }
    Builder::run(ruby, |make| make.tuple([found.as_raw(), make.troubles(&met)]))
}

/// For each session, whether a subagent of it may have written since the period began.
fn live_subagents(ruby: &Ruby, pairs: RArray, bounds: Value) -> Result<Vec<bool>, Error> {
    let (sessions, period) = (readable::all(ruby, pairs)?, period(ruby, bounds)?);
    let (answers, _) = gvl::release(ruby, &SharedFiles::default(), |cx| {
        cx.map(&sessions, SESSIONS_PER_THREAD, |cx, one| one.has_live_subagent(cx, &period))
    })?;
    Ok(answers)
}

/// The number of messages in each session, its unlisted subagents' included.
fn count_messages(ruby: &Ruby, pairs: RArray) -> Result<Vec<usize>, Error> {
    let sessions = readable::all(ruby, pairs)?;
    // The reading of the copy that is chosen reports what is wrong with it.
    let (counts, _) =
        gvl::release(ruby, &SharedFiles::default(), |cx| cx.map(&sessions, 1, |cx, one| one.count_messages(cx)))?;
    Ok(counts)
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("count_messages", function!(count_messages, 1))?;
    native.define_singleton_method("live_subagents", function!(live_subagents, 2))?;
    native.define_singleton_method("unlisted_descendants", function!(unlisted_descendants, 1))
}
