//! What a built-in agent tells of one session.
//!
//! A lookup leaves what it could not read with the session's listing. A reading hands it to the reader.

use agent_sessions_core::agents::Agent;
use agent_sessions_core::model::{Session, Want};
use agent_sessions_core::query::{prompts, session_usage};
use agent_sessions_core::runtime::{Diagnostics, SharedFiles};
use agent_sessions_core::{Cancelled, Context};
use magnus::value::ReprValue;
use magnus::{Error, Module, RClass, Ruby, Value, method};

use super::BuiltIn;
use crate::convert::{Builder, SessionOrigin, from_ruby};
use crate::cursor::Cursor;
use crate::gvl;
use crate::listing_state::ListingState;

/// The answer, what went wrong, and the files that were read for it.
type Answer<T> = (T, Diagnostics, SharedFiles);

impl BuiltIn {
    fn look_up<T: Send>(
        &self,
        ruby: &Ruby,
        object: Value,
        question: impl Fn(&'static dyn Agent, &Context, &Session) -> Result<T, Cancelled> + Sync,
    ) -> Result<T, Error> {
        let session = from_ruby::session_to_read(ruby, object)?;
        ListingState::run(ruby, from_ruby::listing_of(ruby, object)?, |cx| question(self.0, cx, &session))
    }

    fn read<T: Send>(
        &self,
        ruby: &Ruby,
        object: Value,
        question: impl Fn(&'static dyn Agent, &Context, &Session) -> Result<T, Cancelled> + Sync,
    ) -> Result<Answer<T>, Error> {
        let session = from_ruby::session_to_read(ruby, object)?;
        let shared_files = from_ruby::listing_of(ruby, object)?.shared_files_for_a_query();
        let (answer, met) = gvl::release(ruby, &shared_files, |cx| question(self.0, cx, &session))?;
        Ok((answer, met, shared_files))
    }

    /// `flags` are the names of the fields of [`Want`] to set.
    fn open(ruby: &Ruby, this: &Self, session: Value, flags: Value) -> Result<Cursor, Error> {
        let flags = from_ruby::list(flags, from_ruby::text)?;
        let [messages, events, spills, links, compactions, without_tools] =
            ["messages", "events", "spills", "links", "compactions", "without_tools"]
                .map(|name| flags.iter().any(|flag| flag == name));
        let (tool_text, raw, spills) = (messages && !without_tools, messages, spills && !without_tools);
        let want =
            Want { messages, tool_text, raw, events, spills, links, compactions, without_tools, ..Want::default() };
        let (reading, met, shared_files) =
            this.read(ruby, session, |agent, cx, session| agent.read(cx, session, &want))?;
        Ok(Cursor::new(ruby, reading, shared_files, &met))
    }

    /// The index, the time and the text of each, and the diagnostics.
    fn prompts(ruby: &Ruby, this: &Self, session: Value, events: bool) -> Result<Value, Error> {
        let want = Want { events, ..Want::dialogue() };
        let (all, met, _) =
            this.read(ruby, session, |agent, cx, session| prompts::in_reading(cx, agent.read(cx, session, &want)?))?;
        Builder::run(ruby, |make| {
            let row =
                |one: &prompts::Prompt| make.tuple([make.size(one.index), make.time(one.at), make.string(&one.text)]);
            make.with_diagnostics(make.array(&all, row), &met)
        })
    }

    /// The Usage and the models, and the diagnostics.
    fn usage(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let (total, met, _) = this.read(ruby, session, |agent, cx, session| {
            session_usage::total(cx, agent.read(cx, session, &Want::requests())?, session.bytes.unwrap_or(0))
        })?;
        Builder::run(ruby, |make| {
            let models = make.array(&total.models, |model| make.string(&**model));
            make.with_diagnostics(make.tuple([make.usage(total.usage.as_ref()), models]), &met)
        })
    }

    /// The Hash, and the diagnostics.
    fn metadata(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let (json, met, _) = this.read(ruby, session, |agent, cx, session| agent.metadata(cx, session))?;
        Builder::run(ruby, |make| make.with_diagnostics(make.parsed(&json, &[]), &met))
    }

    /// The Sessions, and the diagnostics.
    fn subagents(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let (children, met, _) = this.read(ruby, session, |agent, cx, session| agent.subagents(cx, session))?;
        let origin = SessionOrigin {
            agent: session.funcall("agent", ())?,
            built_in: this.0,
            listing: from_ruby::listing_of(ruby, session)?,
        };
        Builder::run(ruby, |make| make.with_diagnostics(make.sessions(&children, origin), &met))
    }

    fn project(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.project_of(cx, session))
    }

    fn title(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.title_of(cx, session))
    }

    fn parent_id(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.parent_of(cx, session))
    }

    fn branch(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.branch(cx, session))
    }

    fn agent_version(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<String>, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.agent_version(cx, session))
    }

    fn started_at(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let start = this.look_up(ruby, session, |agent, cx, session| agent.start_of(cx, session))?;
        Builder::run(ruby, |make| make.time(start))
    }

    /// The Times of the earliest and the latest message, or none.
    fn time_span(ruby: &Ruby, this: &Self, session: Value) -> Result<Value, Error> {
        let span = this.look_up(ruby, session, |agent, cx, session| agent.time_span(cx, session))?;
        Builder::run(ruby, |make| make.array(span.iter().flatten(), |at| make.time(Some(*at))))
    }

    fn is_branching(ruby: &Ruby, this: &Self, session: Value) -> Result<bool, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.is_branching(cx, session))
    }

    fn records_quotas(&self) -> bool {
        self.0.declaration().records_quotas
    }

    /// In seconds.
    fn lifetime(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<u64>, Error> {
        let lifetime = this.look_up(ruby, session, |agent, cx, session| agent.lifetime(cx, session))?;
        Ok(lifetime.map(|lifetime| lifetime.as_secs()))
    }

    fn resume_command(ruby: &Ruby, this: &Self, session: Value) -> Result<Option<Vec<String>>, Error> {
        this.look_up(ruby, session, |agent, cx, session| agent.resume_command(cx, session))
    }
}

pub fn define(class: RClass) -> Result<(), Error> {
    class.define_method("open", method!(BuiltIn::open, 2))?;
    class.define_method("prompts", method!(BuiltIn::prompts, 2))?;
    class.define_method("usage", method!(BuiltIn::usage, 1))?;
    class.define_method("metadata", method!(BuiltIn::metadata, 1))?;
    class.define_method("subagents", method!(BuiltIn::subagents, 1))?;
    class.define_method("project", method!(BuiltIn::project, 1))?;
    class.define_method("title", method!(BuiltIn::title, 1))?;
    class.define_method("parent_id", method!(BuiltIn::parent_id, 1))?;
    class.define_method("branch", method!(BuiltIn::branch, 1))?;
    class.define_method("agent_version", method!(BuiltIn::agent_version, 1))?;
    class.define_method("started_at", method!(BuiltIn::started_at, 1))?;
    class.define_method("time_span", method!(BuiltIn::time_span, 1))?;
    class.define_method("branching?", method!(BuiltIn::is_branching, 1))?;
    class.define_method("records_quotas?", method!(BuiltIn::records_quotas, 0))?;
    class.define_method("lifetime", method!(BuiltIn::lifetime, 1))?;
    class.define_method("resume_command", method!(BuiltIn::resume_command, 1))
}
