//! Everything that is known about each agent. No other module knows an agent's name or format.

mod amp;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod cursor_ide;
mod gemini;
mod grok;
mod holding;
pub mod homes;
mod opencode;
mod pi;
mod provenance;
mod qwen;
mod shared;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use holding::Holding;
pub use provenance::Provenance;

use crate::model::{Format, Session, Want, Warning};
use crate::read::{Pass, Reading};
use crate::source::walk;
use crate::store::{Declaration, Env, Listing, Store};
use crate::{Cancelled, Context, Error};

/// The built-in agents, in the order in which they are listed.
pub static ALL: [&dyn Agent; 11] = [
    &claude::Claude,
    &codex::Codex,
    &pi::Pi,
    &amp::Amp,
    &opencode::Opencode,
    &cursor::Cursor,
    &cursor_ide::CursorIde,
    &gemini::Gemini,
    &qwen::Qwen,
    &copilot::Copilot,
    &grok::Grok,
];

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.into_iter().find(|agent| agent.declaration().name == name)
}

/// A lookup that may find nothing, and fails only by being stopped.
pub type Lookup = Result<Option<String>, Cancelled>;

pub trait Agent: Sync {
    fn declaration(&self) -> &'static Declaration;

    /// Where the store is in `env`, whether or not it exists.
    fn locate(&self, env: &Env) -> Result<Store, Error> {
        declared_store(self.declaration(), env)
    }

    /// The index of the layer that sessions come from.
    fn effective_layer(&self, _store: &Store) -> usize {
        0
    }

    /// Warnings that depend on the machine.
    fn store_warnings(&self, _env: &Env) -> Vec<String> {
        Vec::new()
    }

    /// The days for which sessions are kept, and whether a setting says so.
    fn retention(&self, _base: &Path) -> Option<(u64, bool)> {
        None
    }

    /// Finds the sessions. For files this is a matter of names; [`Self::describe`] adds the rest.
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled>;

    /// The subagents that nothing leads to, because their parent's log is gone.
    fn orphans(&self, _cx: &Context, _store: &Store) -> Result<Vec<Session>, Cancelled> {
        Ok(Vec::new())
    }

    /// The session that a file stands for, from its name alone.
    fn session_at(&self, path: PathBuf) -> Session {
        Session::new(
            walk::stem(&path).to_vec(),
            path,
            self.declaration().layers.first().map_or(Format::Jsonl, |layer| layer.format),
        )
    }

    /// Fills in a listed session's times and size. `false` if it has gone.
    fn describe(&self, session: &mut Session) -> bool {
        shared::stat::describe(session)
    }

    /// The folder name that the agent gives to a project, for sessions that do not record theirs.
    fn encode_project(&self, _dir: &str) -> Option<String> {
        None
    }

    /// How many levels above a session's file its project's folder is.
    fn project_folder_level(&self) -> usize {
        1
    }

    /// Starts a pass over a session.
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled>;

    fn project(&self, cx: &Context, session: &Session) -> Lookup;

    /// The name that the agent or the person gave the session.
    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        shared::title::recorded(cx, Reading::new(self.open(cx, session, &Want::titles())?, &Want::titles()))
    }

    /// The id of the session that started this one as a subagent.
    fn parent_id(&self, _cx: &Context, _session: &Session) -> Lookup {
        Ok(None)
    }

    /// The subagents that [`Self::list`] leaves out.
    fn unlisted_subagents(&self, _cx: &Context, _session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(Vec::new())
    }

    /// The subagents that [`Self::list`] gives as sessions too.
    fn listed_subagents(&self, _cx: &Context, _session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(Vec::new())
    }

    /// Whether the session's records name their parents.
    fn is_branching(&self, _cx: &Context, _session: &Session) -> Result<bool, Cancelled> {
        Ok(false)
    }

    /// The session's own metadata as a JSON object, for agents that keep it apart from the messages.
    fn metadata(&self, _cx: &Context, _session: &Session) -> Result<(String, Vec<Warning>), Cancelled> {
        Ok(("{}".into(), Vec::new()))
    }

    /// How long after its last change the agent deletes the session.
    fn lifetime(&self, _session: &Session) -> Option<Duration> {
        None
    }

    /// The words of the command that continues the session.
    fn resume_command(&self, _cx: &Context, _session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(None)
    }

    /// All that is stored for one session, the files of its unlisted subagents included. Never credentials.
    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        Ok(Holding::files_of(session))
    }

    /// What the store holds that belongs to no one session, such as a prompt history. Never credentials.
    fn shared_holdings(&self, _store: &Store) -> Vec<Holding> {
        Vec::new()
    }
}

fn declared_store(declaration: &Declaration, env: &Env) -> Result<Store, Error> {
    let (name, under) = declaration.home;
    let home = homes::named(name)?.resolve(env)?;
    let base = under.map_or(Ok(home.clone()), |under| env.layer_path(&home, under.as_bytes(), None))?;
    Store::new(env, base, declaration.layers)
}

/// What is the same for every agent, on top of what each supplies.
impl dyn Agent {
    pub fn name(&self) -> &'static str {
        self.declaration().name
    }

    pub fn read(&self, cx: &Context, session: &Session, want: &Want) -> Result<Reading, Cancelled> {
        Ok(Reading::new(self.open(cx, session, want)?, want))
    }

    /// Listed sessions with their times and sizes, without those that have gone.
    pub fn describe_all(&self, cx: &Context, sessions: &[Session]) -> Result<Vec<Session>, Cancelled> {
        const SESSIONS_PER_THREAD: usize = 64;
        let described = cx.map(sessions, SESSIONS_PER_THREAD, |_, session| {
            let mut session = session.clone();
            Ok(self.describe(&mut session).then_some(session))
        })?;
        Ok(described.into_iter().flatten().collect())
    }

    pub fn project_of(&self, cx: &Context, session: &Session) -> Lookup {
        session.project.or_find(|| self.project(cx, session))
    }

    pub fn parent_of(&self, cx: &Context, session: &Session) -> Lookup {
        session.parent_id.or_find(|| self.parent_id(cx, session))
    }

    /// The session's own title, else its first prompt.
    pub fn title_of(&self, cx: &Context, session: &Session) -> Lookup {
        match session.title.or_find(|| self.title(cx, session))? {
            None => shared::title::first_prompt(cx, self.read(cx, session, &Want::dialogue())?),
            title => Ok(title),
        }
    }

    pub fn subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut all = self.unlisted_subagents(cx, session)?;
        all.extend(self.listed_subagents(cx, session)?);
        Ok(all)
    }
}
