//! The new messages of a live session, as objects or as the lines of `show`.

use std::collections::VecDeque;

use agent_sessions_core::Cancelled;
use agent_sessions_core::export::text::{TextOptions, TextWriter};
use agent_sessions_core::follow::{self, Cursor, News};
use agent_sessions_core::model::{Fact, Want};
use agent_sessions_core::query::ReadableSession;
use agent_sessions_core::runtime::SharedFiles;
use magnus::{Error, Module, Object, RHash, RModule, Ruby, Value, function, method};

use super::{readable, text_view};
use crate::agent::BuiltIn;
use crate::convert::{Builder, from_ruby};
use crate::cursor::{FACTS_AT_ONCE, tell_the_gc};
use crate::gvl;
use crate::slot::Slot;

#[magnus::wrap(class = "Agent::Sessions::Native::Follower", free_immediately)]
struct Follower(Slot<State>);

struct State {
    follower: follow::Follower,
    session: Option<ReadableSession>,
    ready: VecDeque<Item>,
    text_options: Option<TextOptions>,
    writer: Option<TextWriter>,
}

enum Item {
    News(News),
    Lines(String),
}

impl Follower {
    fn new(ruby: &Ruby, name: Value, cursor: Value, settings: RHash) -> Result<Self, Error> {
        let (name, flag) = (from_ruby::bytes(name)?, |key: &str| settings.fetch::<_, bool>(ruby.sym_new(key)));
        let cursor =
            from_ruby::optional_text(cursor)?.map_or(Ok(Cursor::start(&name)), |text| Cursor::parse(&text, &name));
        let cursor = cursor.map_err(|bad| Error::new(ruby.exception_arg_error(), bad.to_string()))?;
        let view: Option<RHash> = settings.fetch(ruby.sym_new("view"))?;
        let text_options = view.map(|view| text_view::options(ruby, view)).transpose()?;
        let want = if view.is_some() { Want::tool_calls() } else { Want { raw: true, ..Want::messages() } };
        let want = Want { events: flag("events")?, spills: flag("spills")?, ..want };
        let follower = follow::Follower::new(cursor, want, flag("stays")?);
        Ok(Self(Slot::new(State { follower, session: None, ready: VecDeque::new(), text_options, writer: None })))
    }

    /// Whether there may be news. A built-in `agent` knows the files to watch; for any other they are in `paths`.
    fn look(
        ruby: &Ruby,
        this: &Self,
        session: Value,
        agent: Option<&BuiltIn>,
        paths: Value,
    ) -> Result<Option<bool>, Error> {
        let (session, paths) = (from_ruby::session(ruby, session)?, from_ruby::list(paths, from_ruby::path)?);
        let agent = agent.map(|agent| agent.0);
        this.0.with(ruby, |state| {
            let files = |cx: &_| agent.map_or_else(|| paths.clone(), |agent| agent.watched(cx, &session));
            let look = |cx: &_| Ok::<_, Cancelled>(state.follower.look(files(cx)));
            Ok(Some(gvl::release(ruby, &SharedFiles::default(), look)?.0))
        })
    }

    /// Says what the round is to read.
    fn read(ruby: &Ruby, this: &Self, pair: Value) -> Result<Option<bool>, Error> {
        let session = readable::one(ruby, pair)?;
        this.0.with(ruby, |state| {
            state.writer =
                state.writer.take().or_else(|| Some(TextWriter::new(session.toolbox(), state.text_options.clone()?)));
            state.session = Some(session);
            Ok(None)
        })
    }

    /// An Array of Messages or Strings of lines, Diagnostics and `:reset`; `nil` at the end of the round.
    fn step(ruby: &Ruby, this: &Self) -> Result<Option<Value>, Error> {
        this.0.with(ruby, |state| {
            if state.ready.is_empty() && !state.refill(ruby)? {
                return Ok(None);
            }
            let count = state.ready.len().min(FACTS_AT_ONCE);
            let raw_bytes = |item: &Item| match item {
                Item::News(News::Message(message)) => message.raw.as_ref().map_or(0, |raw| raw.len()),
                _ => 0,
            };
            tell_the_gc(ruby, state.ready.range(..count).map(raw_bytes).sum());
            let items = state.ready.drain(..count);
            Builder::run(ruby, |make| {
                make.array(items, |item| match item {
                    Item::News(News::Message(message)) => make.fact(Fact::Message(*message)),
                    Item::News(News::Warning(warning)) => make.fact(Fact::Warning(warning)),
                    Item::News(News::Reset) => make.named("reset"),
                    Item::Lines(lines) => make.string(&lines),
                })
            })
            .map(Some)
        })
    }

    /// The cursor, and the number of messages before it.
    fn position(ruby: &Ruby, this: &Self) -> Result<Option<(String, u64)>, Error> {
        this.0.with(ruby, |state| Ok(Some((state.follower.cursor().to_text(), state.follower.cursor().given.count))))
    }

    fn close(&self) {
        self.0.close();
    }
}

impl State {
    /// `false` at the end of the round.
    fn refill(&mut self, ruby: &Ruby) -> Result<bool, Error> {
        let Self { follower, session: Some(session), ready, writer, .. } = self else { return Ok(false) };
        let (has_more, _) = gvl::release(ruby, &SharedFiles::default(), |cx| {
            let batch = follower.step(cx, session)?;
            let has_more = batch.is_some();
            for news in batch.into_iter().flatten() {
                match (news, &mut *writer) {
                    (News::Message(message), Some(writer)) => writer.push(*message),
                    (news, writer) => {
                        ready.extend(writer.as_mut().map(|writer| Item::Lines(writer.take())));
                        ready.push_back(Item::News(news));
                    }
                }
            }
            writer.iter_mut().filter(|_| !has_more).for_each(TextWriter::flush);
            ready.extend(writer.as_mut().map(|writer| Item::Lines(writer.take())));
            Ok::<_, Cancelled>(has_more)
        })?;
        if !has_more {
            self.session = None;
        }
        Ok(true)
    }
}

pub fn define(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Follower", ruby.class_object())?;
    class.define_singleton_method("new", function!(Follower::new, 3))?;
    class.define_method("look", method!(Follower::look, 3))?;
    class.define_method("read", method!(Follower::read, 1))?;
    class.define_method("step", method!(Follower::step, 0))?;
    class.define_method("position", method!(Follower::position, 0))?;
    class.define_method("close", method!(Follower::close, 0))
}
