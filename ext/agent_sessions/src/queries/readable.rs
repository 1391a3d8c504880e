//! The sessions that a query is given, in the form that `Bridge` in the shim puts them.

use std::sync::Arc;

use agent_sessions_core::model::{Basis, Billing, Detail, Fact, Key, Request, Session, Warning, WarningKind};
use agent_sessions_core::query::{Member, ReadableSession, Recording};
use magnus::rb_sys::AsRawValue;
use magnus::value::{LazyId, ReprValue};
use magnus::{Error, RArray, RHash, Ruby, TryConvert, Value};

use crate::agent::BuiltIn;
use crate::convert::{Builder, SessionOrigin, from_ruby};

static AGENT: LazyId = LazyId::new("agent");

/// For a query across sessions, whose agents' names are mostly the same.
pub fn all(ruby: &Ruby, pairs: RArray) -> Result<Vec<ReadableSession>, Error> {
    let mut last: Option<(Value, Arc<str>)> = None;
    let convert = |pair| {
        let (object, source) = <(Value, Value)>::try_convert(pair)?;
        let agent: Value = object.funcall(*AGENT, ())?;
        let (_, name) = match last.take().filter(|(known, _)| known.as_raw() == agent.as_raw()) {
            Some(same) => last.insert(same),
            None => last.insert((agent, from_ruby::text(agent)?.into())),
        };
        readable(ruby, name.clone(), from_ruby::session_to_read(ruby, object)?, source)
    };
    pairs.into_iter().map(convert).collect()
}

/// From a Session and either the built-in agent that reads it or a Hash of what a Ruby reader gave.
pub fn one(ruby: &Ruby, pair: Value) -> Result<ReadableSession, Error> {
    let (object, source) = <(Value, Value)>::try_convert(pair)?;
    readable(ruby, from_ruby::text(object.funcall(*AGENT, ())?)?.into(), from_ruby::session(ruby, object)?, source)
}

fn readable(ruby: &Ruby, name: Arc<str>, session: Session, source: Value) -> Result<ReadableSession, Error> {
    Ok(match RHash::from_value(source) {
        Some(recorded) => {
            let title = Detail::Known(from_ruby::optional_text(recorded.lookup(ruby.sym_new("title"))?)?);
            ReadableSession::recorded(name, Session { title, ..session }, recording(ruby, recorded)?)
        }
        None => ReadableSession::built_in(name, <&BuiltIn>::try_convert(source)?.0, session),
    })
}

fn recording(ruby: &Ruby, recorded: RHash) -> Result<Recording, Error> {
    let list = |key: &str| recorded.fetch::<_, Value>(ruby.sym_new(key));
    let mut facts = from_ruby::list(list("messages")?, |message| from_ruby::message(ruby, message).map(Fact::Message))?;
    facts.extend(from_ruby::list(list("requests")?, request)?);
    facts.extend(from_ruby::list(list("diagnostics")?, warning)?);
    let base: Option<&BuiltIn> = recorded.lookup(ruby.sym_new("based_on"))?;
    Ok(Recording {
        facts,
        branch: from_ruby::optional_text(recorded.lookup(ruby.sym_new("branch"))?)?,
        toolbox: base.map(|agent| agent.0.declaration().toolbox),
        subagents: from_ruby::list(list("subagents")?, |pair| one(ruby, pair))?,
    })
}

/// From an Array of a Time, a model, a Usage, and whether that is the sum of several calls.
fn request(row: Value) -> Result<Fact, Error> {
    let (at, model, usage, is_sum) = <(Value, Value, Value, bool)>::try_convert(row)?;
    let model = from_ruby::optional_text(model)?.map(Into::into);
    let usage = from_ruby::usage(usage)?.unwrap_or_default();
    let billing = Billing::of(if is_sum { Basis::SeveralCalls } else { Basis::OneCall });
    Ok(Fact::Request(Request { billing, ..Request::new(Key::None, from_ruby::time(at)?, model, usage) }))
}

fn warning(diagnostic: Value) -> Result<Fact, Error> {
    let kind = from_ruby::named(diagnostic.funcall("kind", ())?)?.unwrap_or(WarningKind::Damaged);
    Ok(Fact::Warning(Warning::new(kind, from_ruby::text(diagnostic.funcall("text", ())?)?)))
}

/// The Session that a sweep over `pairs` found something in.
pub fn session_of(ruby: &Ruby, pairs: RArray, member: &Member) -> Result<Value, Error> {
    let pair: RArray = pairs.entry(member.index as isize)?;
    if member.listed.is_some() { subagent(ruby, pair.as_value(), &member.readable) } else { pair.entry(0) }
}

/// The Session of a subagent that a query found under the listed session in `pair`.
pub fn subagent(ruby: &Ruby, pair: Value, found: &ReadableSession) -> Result<Value, Error> {
    let (parent, source) = <(Value, Value)>::try_convert(pair)?;
    let Some(built_in) = found.built_in_agent() else {
        return Ok(recorded_session(ruby, source, found)?.unwrap_or(parent));
    };
    let origin =
        SessionOrigin { agent: parent.funcall("agent", ())?, built_in, listing: from_ruby::listing_of(ruby, parent)? };
    Builder::run(ruby, |make| make.session(&found.session, origin))
}

/// The object that a Ruby reader gave for a subagent, at any depth of a recording.
fn recorded_session(ruby: &Ruby, recorded: Value, found: &ReadableSession) -> Result<Option<Value>, Error> {
    for pair in RHash::try_convert(recorded)?.fetch::<_, RArray>(ruby.sym_new("subagents"))? {
        let (object, recording) = <(Value, Value)>::try_convert(pair)?;
        let Session { id, path, .. } = from_ruby::session(ruby, object)?;
        if (id, path) == (found.session.id.clone(), found.session.path.clone()) {
            return Ok(Some(object));
        }
        if let Some(deeper) = recorded_session(ruby, recording, found)? {
            return Ok(Some(deeper));
        }
    }
    Ok(None)
}
