//! Putting a listing in order, which in Ruby takes a tenth of a quick command's time.

use std::cmp::Reverse;

use magnus::value::{LazyId, ReprValue};
use magnus::{Error, Object, RArray, RModule, Ruby, Time, Value, function};

/// Of two sessions with the same time, the one listed later comes first.
fn newest_first(ruby: &Ruby, sessions: RArray) -> Result<RArray, Error> {
    let times = sessions.into_iter().map(last_change).collect::<Result<Vec<_>, _>>()?;
    let mut order = Vec::from_iter(times.into_iter().zip(0isize..));
    order.sort_unstable_by_key(|key| Reverse(*key));
    ruby.ary_try_from_iter(order.into_iter().map(|(_, place)| sessions.entry::<Value>(place)))
}

/// Seconds and nanoseconds. Another gem's adapter may give something that only acts like a Time.
fn last_change(session: Value) -> Result<(i64, i64), Error> {
    static UPDATED_AT: LazyId = LazyId::new("updated_at");
    let updated_at: Value = session.funcall(*UPDATED_AT, ())?;
    match Time::from_value(updated_at) {
        Some(time) => time.timespec().map(|instant| (instant.tv_sec, instant.tv_nsec)),
        None => Ok((updated_at.funcall("to_i", ())?, updated_at.funcall("nsec", ())?)),
    }
}

pub fn define(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("newest_first", function!(newest_first, 1))
}
