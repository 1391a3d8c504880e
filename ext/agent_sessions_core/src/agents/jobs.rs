//! What an agent supplies besides its declaration, one trait for each job.
//!
//! The defaults do what the declaration says. A method reports to the context whatever it cannot read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Belonging, Content, Declaration, files};
use crate::json::Json;
use crate::model::{Format, Quota, Session, Timestamp, Want, Zone};
use crate::read::Pass;
use crate::source::{paths, sqlite};
use crate::store::{Env, Listing, Store};
use crate::{Cancelled, Context, Error};

/// A search for a text that may find nothing, and fails only by being stopped.
pub type Lookup = Result<Option<String>, Cancelled>;

pub trait Declare {
    fn declaration(&self) -> &'static Declaration;
}

/// The days for which an agent keeps its sessions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retention {
    pub days: u64,
    pub is_setting: bool,
}

impl Retention {
    pub fn new(setting: Option<u64>, default_days: u64) -> Self {
        Self { days: setting.unwrap_or(default_days), is_setting: setting.is_some() }
    }

    pub fn duration(self) -> Duration {
        Duration::from_secs(self.days.saturating_mul(86_400))
    }
}

/// Finding the store.
pub trait Locate: Declare {
    /// Where the store is in `env`, whether or not it exists.
    fn locate(&self, _cx: &Context, env: &Env) -> Result<Store, Error> {
        declared_store(self.declaration(), env)
    }

    /// Further folders that the home's variable could name, each of which is a store too.
    fn other_bases(&self, _cx: &Context, _env: &Env) -> Result<Vec<PathBuf>, Error> {
        Ok(Vec::new())
    }

    /// The index of the layer that sessions come from.
    fn effective_layer(&self, _cx: &Context, _store: &Store) -> usize {
        0
    }

    /// What `where` says of the agent on this machine only.
    fn store_warnings(&self, _env: &Env) -> Vec<String> {
        Vec::new()
    }

    fn retention(&self, _cx: &Context, _base: &Path) -> Option<Retention> {
        None
    }
}

pub fn declared_store(declared: &Declaration, env: &Env) -> Result<Store, Error> {
    let home = declared.home.resolve(env)?;
    let base = declared.under.map_or(Ok(home.clone()), |under| env.layer_path(&home, under.as_bytes(), None))?;
    Store::new(env, base, declared.layers)
}

/// Finding the sessions in a store.
pub trait List: Declare {
    /// For files this is a matter of names; [`Self::measure`] adds the rest.
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(Listing::of(store.session_files(cx).map(|path| self.session_at(path))))
    }

    /// The subagents that nothing leads to, because their parent's log is gone.
    fn orphans(&self, _cx: &Context, _store: &Store) -> Result<Vec<Session>, Cancelled> {
        Ok(Vec::new())
    }

    /// The session that a file stands for, from its name alone.
    fn session_at(&self, path: PathBuf) -> Session {
        let declared = self.declaration();
        let format = declared.layers.first().map_or(Format::Jsonl, |layer| layer.format);
        Session { fidelity: declared.fidelity, ..Session::new(paths::stem(&path).to_vec(), path, format) }
    }

    /// Whether a record near the start of a file, or a whole document, shows that the file is one of this agent's logs.
    fn recognizes(&self, _record: Json) -> bool {
        false
    }

    /// When the session began, if a record near the start of its file, or the whole document, says so.
    fn start_in(&self, record: Json) -> Option<Timestamp> {
        record.pick(["startTime", "created", "timestamp"]).into_iter().find_map(|at| at.any_time(Zone::Local))
    }

    /// Fills in a listed session's times and size. `false` if it has gone.
    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        files::measure(cx, session)
    }

    /// The folder name that the agent gives to a project, for sessions that do not record theirs.
    fn encode_project(&self, _dir: &str) -> Option<String> {
        None
    }
}

/// Reading one session.
pub trait Read {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled>;

    /// The files of which one changes whenever the session's messages do. Finding them must cost next to nothing.
    fn watched(&self, _cx: &Context, session: &Session) -> Vec<PathBuf> {
        files::watched(session)
    }

    /// The id of the session that this one was forked from, for an agent whose copies get the time of the copying.
    fn copied_from(&self, _cx: &Context, _session: &Session) -> Lookup {
        Ok(None)
    }

    /// For a session in a database, a time that none of its requests is later than. Its own row may lag behind them.
    fn last_row_time(&self, _cx: &Context, session: &Session) -> Result<Timestamp, Cancelled> {
        Ok(sqlite::modified(&session.path))
    }

    /// The readings of a quota that the session took, for an agent that declares `records_quotas`.
    fn quotas(&self, _cx: &Context, _session: &Session) -> Result<Vec<Quota>, Cancelled> {
        Ok(Vec::new())
    }

    /// Whether the session's records name their parents.
    fn is_branching(&self, _cx: &Context, _session: &Session) -> Result<bool, Cancelled> {
        Ok(false)
    }

    /// The session's own metadata as a JSON object, for agents that keep it apart from the messages.
    fn metadata(&self, _cx: &Context, _session: &Session) -> Result<String, Cancelled> {
        Ok("{}".into())
    }
}

/// What is known of a session besides its conversation. These are asked only where the listing did not say.
pub trait Describe: Read {
    fn project(&self, cx: &Context, session: &Session) -> Lookup;

    /// For a caller that asks nothing else of the session, where [`Self::project`] reads more to share it.
    fn project_alone(&self, cx: &Context, session: &Session) -> Lookup {
        self.project(cx, session)
    }

    /// The name that the agent or the person gave the session.
    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        super::title::recorded(cx, self, session)
    }

    /// The git branch that the session began on.
    fn branch(&self, _cx: &Context, _session: &Session) -> Lookup {
        Ok(None)
    }

    /// The version of the agent that began the session.
    fn agent_version(&self, _cx: &Context, _session: &Session) -> Lookup {
        Ok(None)
    }

    /// How long after its last change the agent deletes the session.
    fn lifetime(&self, _cx: &Context, _session: &Session) -> Result<Option<Duration>, Cancelled> {
        Ok(None)
    }

    /// The words before the id, for a session that the declared resume command does not take.
    fn resume_words(&self, _session: &Session) -> Option<&'static [&'static str]> {
        None
    }

    /// What the declared resume command takes, if it can continue this session.
    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(Some(session.id_text().into_owned()))
    }

    /// The words that the resume command needs after the id.
    fn resume_options(&self, _session: &Session) -> Vec<String> {
        Vec::new()
    }
}

/// Sessions that other sessions started.
pub trait Subagents {
    fn parent_id(&self, _cx: &Context, _session: &Session) -> Lookup {
        Ok(None)
    }

    /// The subagents that [`List::list`] leaves out.
    fn unlisted_subagents(&self, _cx: &Context, _session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(Vec::new())
    }

    /// The subagents that [`List::list`] gives as sessions too.
    fn listed_subagents(&self, _cx: &Context, _session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(Vec::new())
    }
}

/// The allow-list of what holds anything that was said or done. Never credentials.
pub trait Contents {
    /// All that is stored for one session, the files of its unlisted subagents included.
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files_of(cx, session))
    }

    /// All that an archive needs in order to say of the session what the store does.
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        Ok(Belonging::all(self.contents(cx, session)?, Vec::new()))
    }

    /// For a file that the agent keeps outside its store: the path in the store under which an archive has it.
    fn archived_as(&self, _cx: &Context, _store: &Store, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// What belongs to no one session, where the declaration's globs cannot say it.
    fn other_shared_contents(&self, _cx: &Context, _store: &Store) -> Vec<Content> {
        Vec::new()
    }
}
