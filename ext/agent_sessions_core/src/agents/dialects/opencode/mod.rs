//! opencode's store, which its forks keep: databases with one set of tables for 1.x and another for 2.x, and before
//! that a tree of JSON files.
//!
//! An upgrade leaves the older form behind under the same ids. The databases also hold credentials,
//! so only the session tables are ever queried.

mod database;
mod messages;
mod spills;
mod tools;
mod tree;

use std::path::PathBuf;

pub use messages::Costs;
pub use tools::TOOLBOX;

use crate::agents::files::{self, BySession};
use crate::agents::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use crate::agents::{AuthorClues, Belonging, Content, Declaration};
use crate::model::{Detail, Format, Session, Timestamp, Want};
use crate::read::{Pass, rows};
use crate::source::{document, glob, paths, sqlite};
use crate::store::{Env, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

const TREE_SESSIONS: &str = "session/*/*.json";
pub const TREE: LayerSpec = LayerSpec::sessions("legacy", "storage", TREE_SESSIONS, Format::Json).optional();
pub const SHARED_CONTENT: &[&str] = &["storage/session_diff", spills::FOLDER];
pub const AUTHOR_CLUES: AuthorClues = AuthorClues {
    typed_places: &["prompt-history."],
    tool_places: &["tool-output", "session_diff"],
    tool_marks: &["callID", "toolCallId"],
    ..AuthorClues::NONE
};

/// An agent that keeps such a store. This does all its jobs.
pub struct Program {
    pub declaration: &'static Declaration,
    pub locate: fn(&Context, &Env) -> Result<Store, Error>,
    /// Under `XDG_STATE_HOME`.
    pub prompt_history: &'static str,
    pub costs: Costs,
    /// Further tables with text of a session: each with its columns and its condition, as [`Content::rows`] takes them.
    pub more_tables: &'static [[&'static str; 3]],
}

/// Moves the first layer to the database that `variable` names, and adds those of other release channels.
pub fn find_databases(cx: &Context, store: &mut Store, variable: &str, pattern: &'static str) {
    let Some(usual) = store.layers.first_mut() else { return };
    if let Some(path) = store.env.get(variable).filter(|path| *path != b":memory:") {
        usual.path = store.base.join(crate::os::path(path));
    }
    let channel = LayerSpec { kind: "channel", ..usual.spec };
    for path in glob::find(cx, &store.base, pattern) {
        store.discover(cx, channel, path);
    }
}

impl Declare for Program {
    fn declaration(&self) -> &'static Declaration {
        self.declaration
    }
}

impl Locate for Program {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        (self.locate)(cx, env)
    }
}

impl List for Program {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let (trees, databases): (Vec<_>, Vec<_>) = store.session_layers().partition(|layer| layer.spec.glob.is_some());
        let mut listing = Listing::default();
        for path in databases.iter().flat_map(|layer| layer.files(cx)) {
            listing.add_rows(database::sessions(cx, &path, None))?;
        }
        listing.sessions.extend(trees.iter().flat_map(|layer| layer.files(cx)).map(|path| self.session_at(path)));
        Ok(listing.first_of_each_id())
    }

    fn session_at(&self, path: PathBuf) -> Session {
        Session::new(paths::stem(&path).to_vec(), path, Format::Json)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        !in_tree(session) || tree::measure(cx, session)
    }
}

impl Read for Program {
    fn watched(&self, cx: &Context, session: &Session) -> Vec<PathBuf> {
        if in_tree(session) { tree::watched(cx, &session.path) } else { files::watched(session) }
    }

    fn last_row_time(&self, cx: &Context, session: &Session) -> Result<Timestamp, Cancelled> {
        let last = sqlite::until_changed(cx, &session.path, || {
            match sqlite::query(cx, &session.path, database::last_messages) {
                // The reading of the sessions then reports what is wrong.
                Err(error) => error.unless_cancelled().map(|_| database::LastMessages(None)),
                Ok(last) => Ok(last),
            }
        })?;
        let known = last.0.as_ref().and_then(|last| last.get(&*session.id_text()).copied().or(session.updated_at));
        Ok(known.unwrap_or_else(|| sqlite::modified(&session.path)))
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(if in_tree(session) {
            tree::read(session, self.costs, want)
        } else {
            rows::read(database::Rows::new(session, self.costs), session.path.clone(), want)
        })
    }
}

impl Describe for Program {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        self.detail(cx, session, |listed| listed.project)
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        if in_tree(session) {
            return Ok(document::settings(cx, &session.path).root().get("version").non_blank_string());
        }
        sqlite::query_or_default(cx, &session.path, |db| database::agent_version(db, &session.id_text()))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        self.detail(cx, session, |listed| listed.title)
    }
}

impl Subagents for Program {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        self.detail(cx, session, |listed| listed.parent_id)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        struct Children(BySession<Session>);

        let children = if in_tree(session) {
            cx.once_per_query(session.folder(1), || {
                let with_parent = |path: PathBuf| Some((tree::parent_id(cx, &path)?, self.session_at(path)));
                Ok(Children(glob::find(cx, session.folder(1), "*.json").into_iter().filter_map(with_parent).collect()))
            })?
        } else {
            sqlite::until_changed(cx, &session.path, || {
                let all = cx.or_report(database::sessions(cx, &session.path, None))?.unwrap_or_default();
                Ok(Children(all.into_iter().filter_map(|row| Some((row.parent_id.clone().known()?, row))).collect()))
            })?
        };
        let mut own = children.0.of(&session.id_text()).to_vec();
        own.retain_mut(|child| self.measure(cx, child));
        Ok(own)
    }
}

impl Contents for Program {
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let mut own = self.contents(cx, session)?;
        if !in_tree(session) {
            own.extend(Content::files(cx, spills::of(cx, session)?));
        }
        Ok(Belonging::all(own, Vec::new()))
    }

    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        /// What an import left behind is no longer listed, but is still on disk.
        struct LeftBehind(BySession<PathBuf>);

        if in_tree(session) {
            return Ok(Content::files(cx, tree::files(cx, &session.path)));
        }
        let (id, storage) = (session.id_text(), session.folder(1).join(TREE.relative));
        let left_behind = cx.once_per_query(&storage, || {
            let by_id = |path: PathBuf| (String::from_utf8_lossy(paths::stem(&path)).into_owned(), path);
            Ok(LeftBehind(glob::find(cx, &storage, TREE_SESSIONS).into_iter().map(by_id).collect()))
        })?;
        let mut contents = database::contents(cx, &session.path, &id, self.more_tables)?;
        contents.extend(Content::files(cx, left_behind.0.of(&id).iter().flat_map(|path| tree::files(cx, path))));
        Ok(contents)
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let state = store.env.expand(store.env.get("XDG_STATE_HOME").unwrap_or(b".local/state")).ok();
        Content::files(cx, state.map(|state| state.join(self.prompt_history)))
    }
}

impl Program {
    /// A detail of a session that was built by hand, as a listing would give it.
    fn detail(&self, cx: &Context, session: &Session, pick: fn(Session) -> Detail) -> Lookup {
        let listed = if in_tree(session) {
            let mut listed = self.session_at(session.path.clone());
            tree::measure(cx, &mut listed).then_some(listed)
        } else {
            cx.or_report(database::sessions(cx, &session.path, Some(&session.id_text())))?.unwrap_or_default().pop()
        };
        Ok(listed.and_then(|listed| pick(listed).known()))
    }
}

fn in_tree(session: &Session) -> bool {
    paths::has_suffix(&session.path, ".json")
}
