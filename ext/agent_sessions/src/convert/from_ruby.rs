//! Ruby values as the core's.

use std::path::PathBuf;

use agent_sessions_core::model::{
    Cost, Count, Detail, Fidelity, Format, Message, Origin, Part, PartKind, Role, Session, Timestamp, Usage, Zone,
};
use agent_sessions_core::os;
use magnus::rb_sys::{AsRawId, AsRawValue, FromRawValue};
use magnus::typed_data::Obj;
use magnus::value::{LazyId, ReprValue};
use magnus::{Error, Float, Integer, RArray, RRegexp, RString, Ruby, Symbol, Time, TryConvert, Value};

use super::facts::{ORIGIN, TYPED};
use super::session::{COMPANIONS, DETAILS, LISTING, STARTED_AT};
use crate::classes;
use crate::listing_state::ListingState;

/// The bytes of any value's `to_s`, whatever its encoding claims.
pub fn bytes(value: Value) -> Result<Vec<u8>, Error> {
    let string = value.to_r_string()?;
    // SAFETY: the bytes are copied before any Ruby code can run.
    Ok(unsafe { string.as_slice() }.to_vec())
}

/// Any value's `to_s` as valid UTF-8.
pub fn text(value: Value) -> Result<String, Error> {
    Ok(String::from_utf8(bytes(value)?).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

pub fn optional_text(value: Value) -> Result<Option<String>, Error> {
    (!value.is_nil()).then(|| text(value)).transpose()
}

/// From a String or a Pathname.
pub fn path(value: Value) -> Result<PathBuf, Error> {
    Ok(os::path(&bytes(if RString::from_value(value).is_some() || value.is_nil() {
        value
    } else {
        value.funcall("to_path", ())?
    })?))
}

pub fn list<T>(array: Value, convert: impl Fn(Value) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    RArray::try_convert(array)?.into_iter().map(convert).collect()
}

/// The variant that a Symbol or a String names, if it names one.
pub fn named<T: std::str::FromStr>(value: Value) -> Result<Option<T>, Error> {
    Ok(match Symbol::from_value(value) {
        Some(symbol) => symbol.name()?.parse().ok(),
        None => text(value)?.parse().ok(),
    })
}

pub fn time(value: Value) -> Result<Option<Timestamp>, Error> {
    timestamp(value, |time| match time.utc_offset() {
        0 => Ok(Zone::Utc),
        offset => Ok(Zone::Fixed(offset as i32)),
    })
}

/// A time that is only compared. Finding its offset would take ten times as long as the rest.
pub fn instant(value: Value) -> Result<Option<Timestamp>, Error> {
    static IS_UTC: LazyId = LazyId::new("utc?");
    timestamp(value, |time| Ok(if time.funcall(*IS_UTC, ())? { Zone::Utc } else { Zone::Local }))
}

fn timestamp(value: Value, zone: impl FnOnce(Time) -> Result<Zone, Error>) -> Result<Option<Timestamp>, Error> {
    let Some(time) = Time::from_value(value) else { return Ok(None) };
    let instant = time.timespec()?;
    Ok(Some(Timestamp { seconds: instant.tv_sec, nanos: instant.tv_nsec as u32, zone: zone(time)? }))
}

/// `None` if the instance variable is not set.
fn variable(ruby: &Ruby, object: Value, name: &LazyId) -> Option<Value> {
    let (object, name) = (object.as_raw(), LazyId::get_inner_with(name, ruby).as_raw());
    // SAFETY: both calls take any live object. Neither raises for one that is not a class, and the value is live too.
    unsafe {
        let value = Value::from_raw(rb_sys::rb_attr_get(object, name));
        (!value.is_nil() || rb_sys::rb_ivar_defined(object, name) == rb_sys::Qtrue as rb_sys::VALUE).then_some(value)
    }
}

/// Takes anything that answers as a `Session` does.
pub fn session(ruby: &Ruby, object: Value) -> Result<Session, Error> {
    session_with(ruby, object, time)
}

/// [`session`] for work that does not show the session's times.
pub fn session_to_read(ruby: &Ruby, object: Value) -> Result<Session, Error> {
    session_with(ruby, object, instant)
}

fn session_with(
    ruby: &Ruby,
    object: Value,
    time: fn(Value) -> Result<Option<Timestamp>, Error>,
) -> Result<Session, Error> {
    static READERS: [LazyId; 6] = [
        LazyId::new("id"),
        LazyId::new("path"),
        LazyId::new("updated_at"),
        LazyId::new("bytes"),
        LazyId::new("format"),
        LazyId::new("fidelity"),
    ];
    let is_plain = object.class().as_raw() == ruby.get_inner(&classes::SESSION).as_raw();
    let [id, location, updated_at, size, format, fidelity] = READERS.each_ref().map(|name| {
        let name = LazyId::get_inner_with(name, ruby);
        // Asking first whether it has the method takes longer than the call.
        let answer = if is_plain { Some(object.funcall(name, ())) } else { object.check_funcall(name, ()) };
        answer.unwrap_or(Ok(ruby.qnil().as_value()))
    });
    let [project, title, parent_id] = DETAILS.each_ref().map(|name| match variable(ruby, object, name) {
        Some(value) => optional_text(value).map(Detail::Known),
        None => Ok(Detail::NotLookedUp),
    });

    Ok(Session {
        id: bytes(id?)?,
        path: path(location?)?,
        companions: variable(ruby, object, &COMPANIONS).map_or(Ok(Vec::new()), |paths| list(paths, path))?,
        // Calling the method would look it up.
        started_at: variable(ruby, object, &STARTED_AT).map_or(Ok(None), time)?,
        updated_at: time(updated_at?)?,
        bytes: Integer::from_value(size?).and_then(|size| size.to_u64().ok()),
        format: named(format?)?.unwrap_or(Format::Sqlite),
        fidelity: named(fidelity?)?.unwrap_or(Fidelity::Messages),
        project: project?,
        title: title?,
        parent_id: parent_id?,
    })
}

/// The state that a session shares with the others of its listing. One that was built by hand gets its own.
pub fn listing_of(ruby: &Ruby, session: Value) -> Result<Obj<ListingState>, Error> {
    let shared = variable(ruby, session, &LISTING).and_then(|state| Obj::try_convert(state).ok());
    Ok(shared.unwrap_or_else(|| ruby.obj_wrap(ListingState::new(true))))
}

/// A regular expression in the syntax of the `regex` crate, and whether it ignores case.
pub fn regexp(value: Value) -> Result<Option<(String, bool)>, Error> {
    const IGNORECASE: i32 = 1;
    const OTHER_FLAGS: [(i32, &str); 2] = [(2, "(?x)"), (4, "(?s)")];
    let Some(regexp) = RRegexp::from_value(value) else { return Ok(None) };
    let options: i32 = regexp.funcall("options", ())?;
    let flags: String = OTHER_FLAGS.iter().filter(|(bit, _)| options & bit != 0).map(|(_, flag)| *flag).collect();
    Ok(Some((flags + &text(regexp.funcall("source", ())?)?, options & IGNORECASE != 0)))
}

pub fn usage(object: Value) -> Result<Option<Usage>, Error> {
    if object.is_nil() {
        return Ok(None);
    }
    let count = |name: &str| -> Result<_, Error> {
        let count: Value = object.funcall(name, ())?;
        let Some(count) = Integer::from_value(count) else {
            return Ok(Float::from_value(count).map(|_| Count::IMPOSSIBLE));
        };
        let big = || count.to_string().parse::<num_bigint::BigInt>().ok().map(Count::from);
        Ok(count.to_i64().ok().map(Count::Small).or_else(big))
    };
    let cost: Value = object.funcall("cost", ())?;
    let whole = Integer::from_value(cost).and_then(|cost| cost.to_i64().ok()).map(Cost::Whole);
    let cost = whole.or_else(|| Float::try_convert(cost).ok().map(Float::to_f64).map(Cost::Fraction));
    let counts =
        [count("input")?, count("output")?, count("cache_read")?, count("cache_creation")?, count("reasoning")?];
    Ok(Some(Usage { cost, ..Usage::from_counts(counts) }))
}

/// A message of a third-party reader, without its `raw`.
pub fn message(ruby: &Ruby, object: Value) -> Result<Message, Error> {
    let role = Role::named(&text(object.funcall("role", ())?)?).unwrap_or(Role::Unknown);
    let parts = list(object.funcall("parts", ())?, |item| part(ruby, item))?;
    let model = optional_text(object.funcall("model", ())?)?.map(Into::into);
    Ok(Message {
        usage: usage(object.funcall("usage", ())?)?,
        model,
        ..Message::new(role, time(object.funcall("at", ())?)?, parts)
    })
}

fn part(ruby: &Ruby, object: Value) -> Result<Part, Error> {
    let field = |name: &str| optional_text(object.funcall(name, ())?);
    let mark = |name| variable(ruby, object, name).map_or(Ok(None), optional_text);
    let kind = named(object.funcall("type", ())?)?.unwrap_or(PartKind::Unknown);
    let origin = match (mark(&ORIGIN)?.as_deref(), mark(&TYPED)?) {
        (Some("injected"), _) => Origin::Injected,
        (Some("delegated"), _) => Origin::Delegated,
        (_, typed) => typed.map_or(Origin::Typed, Origin::Wrapped),
    };
    Ok(Part {
        name: field("name")?,
        call_id: field("call_id")?,
        origin,
        failed: object.check_funcall::<_, _, Value>("error?", ()).transpose()?.is_some_and(ReprValue::to_bool),
        ..Part::new(kind, field("text")?)
    })
}
