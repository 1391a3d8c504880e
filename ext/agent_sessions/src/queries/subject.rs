//! The sessions that a query is given, in the form that `Bridge` in the shim puts them.

use agent_sessions_core::model::{Fact, Key, Known, Request, Session, Warning, WarningKind};
use agent_sessions_core::query::{Recording, Subject};
use magnus::value::ReprValue;
use magnus::{Error, RArray, RHash, Ruby, TryConvert, Value};

use crate::agent::BuiltIn;
use crate::convert::from_ruby;

pub fn all(ruby: &Ruby, subjects: Value) -> Result<Vec<Subject>, Error> {
    from_ruby::list(subjects, |subject| one(ruby, subject))
}

/// From a Session and either the built-in agent that reads it or a Hash of what a Ruby reader gave.
pub fn one(ruby: &Ruby, subject: Value) -> Result<Subject, Error> {
    let pair = RArray::try_convert(subject)?;
    let (object, source): (Value, Value) = (pair.entry(0)?, pair.entry(1)?);
    let (name, session) = (from_ruby::text(object.funcall("agent", ())?)?.into(), from_ruby::session(ruby, object)?);
    Ok(match RHash::from_value(source) {
        Some(recorded) => {
            let title = Known::Is(from_ruby::optional_text(recorded.lookup(ruby.sym_new("title"))?)?);
            Subject::recorded(name, Session { title, ..session }, recording(ruby, recorded)?)
        }
        None => Subject::built_in(name, <&BuiltIn>::try_convert(source)?.0, session),
    })
}

fn recording(ruby: &Ruby, recorded: RHash) -> Result<Recording, Error> {
    let list = |key: &str| recorded.fetch::<_, Value>(ruby.sym_new(key));
    let warning = |kind| move |text| Ok(Fact::Warning(Warning { kind, text: from_ruby::text(text)? }));
    let mut facts = from_ruby::list(list("messages")?, |message| from_ruby::message(ruby, message).map(Fact::Message))?;
    facts.extend(from_ruby::list(list("requests")?, request)?);
    facts.extend(from_ruby::list(list("warnings")?, warning(WarningKind::Damaged))?);
    facts.extend(from_ruby::list(list("failures")?, warning(WarningKind::Unreadable))?);
    Ok(Recording { facts, subagents: all(ruby, list("subagents")?)? })
}

/// From an Array of a Time, a model and a Usage.
fn request(row: Value) -> Result<Fact, Error> {
    let (at, model, usage) = <(Value, Value, Value)>::try_convert(row)?;
    let model = from_ruby::optional_text(model)?.map(Into::into);
    Ok(Fact::Request(Request::new(
        Key::None,
        from_ruby::time(at)?,
        model,
        from_ruby::usage(usage)?.unwrap_or_default(),
    )))
}
