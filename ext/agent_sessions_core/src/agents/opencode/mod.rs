//! opencode: `opencode*.db`, with one set of tables for 1.x and another for 2.x; before that, a tree of JSON files.
//!
//! An upgrade leaves the older form behind under the same ids. The databases also hold credentials,
//! so only the session tables are ever queried.

mod database;
mod messages;
mod spills;
mod tools;
mod tree;

use std::path::PathBuf;

use super::files::BySession;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, Documented};
use crate::model::{Detail, Format, Session, Timestamp, Want};
use crate::read::{Pass, rows};
use crate::source::{document, file, glob, paths, sqlite};
use crate::store::{Env, Home, LayerSpec, Listing, Os, Place, Root, Store};
use crate::{Cancelled, Context, Error};

pub struct Opencode;

const DATABASE_VARIABLE: &str = "OPENCODE_DB";
const DATABASES: &str = "opencode*.db";
const DATABASE: LayerSpec = LayerSpec::database("database", "opencode.db");
const TREE_SESSIONS: &str = "session/*/*.json";
const TREE: LayerSpec = LayerSpec::sessions("legacy", "storage", TREE_SESSIONS, Format::Json).optional();
const OLDEST_TREE: LayerSpec = LayerSpec::sessions("oldest", "project", "*/storage/session/info/*.json", Format::Json);

static DECLARATION: Declaration = Declaration {
    name: "opencode",
    label: "opencode",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    warnings: &[
        "a storage/ folder from before v1.2.0 can stay after its import; a session that is in both is read from the database",
    ],
    home: Home {
        name: "opencode",
        variable: Some("OPENCODE_DATA_DIR"),
        places: &[
            Place::xdg_data("opencode").only_on(Os::Linux),
            Place::xdg_data("opencode").only_on(Os::Macos),
            Place::application("opencode").only_on(Os::Macos),
            Place::under(Root::OptionalVariable("XDG_DATA_HOME"), "opencode").only_on(Os::Windows),
            Place::under(Root::Variable("APPDATA"), "opencode").only_on(Os::Windows),
            Place::under(Root::Variable("LOCALAPPDATA"), "opencode").only_on(Os::Windows),
            Place::at("~/.local/share/opencode").only_on(Os::Windows),
        ],
    },
    variables: &["XDG_DATA_HOME", DATABASE_VARIABLE],
    layers: &[DATABASE, TREE],
    resume: Some(&["opencode", "--session"]),
    shared_content: &["storage/session_diff", spills::FOLDER],
    author_clues: AuthorClues {
        typed_places: &["prompt-history."],
        tool_places: &["tool-output", "session_diff"],
        tool_marks: &["callID", "toolCallId"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Opencode {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Opencode {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let has_database = |base: &PathBuf| !glob::find(cx, base, DATABASES).is_empty();
        let chosen = DECLARATION.home.resolve_among(env, &[], has_database)?;
        let has_tree = [TREE, OLDEST_TREE].iter().any(|tree| file::is_folder(cx, &chosen.join(tree.relative)));
        let base = if has_database(&chosen) || has_tree {
            chosen
        } else {
            // opencode itself ignores the variable, so a folder with no store in it does not hide the usual one.
            let usual = Home { variable: None, ..DECLARATION.home }.candidates(env).unwrap_or_default();
            usual.into_iter().find(has_database).map_or_else(|| DECLARATION.home.resolve(env), Ok)?
        };
        let mut store = Store::new(env, base, DECLARATION.layers)?;
        if let Some(path) = env.get(DATABASE_VARIABLE).filter(|path| *path != b":memory:") {
            store.layers[0].path = store.base.join(crate::os::path(path));
        }
        for path in glob::find(cx, &store.base, DATABASES) {
            store.discover(cx, LayerSpec { kind: "channel", ..DATABASE }, path);
        }
        let oldest = env.layer_path(&store.base, OLDEST_TREE.relative.as_bytes(), None)?;
        if !glob::find(cx, &oldest, "*/storage/session/info").is_empty() {
            store.discover(cx, OLDEST_TREE, oldest);
        }
        Ok(store)
    }
}

impl List for Opencode {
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

impl Read for Opencode {
    fn watched(&self, cx: &Context, session: &Session) -> Vec<PathBuf> {
        if in_tree(session) { tree::watched(cx, &session.path) } else { super::files::watched(session) }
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
            tree::read(session, want)
        } else {
            rows::read(database::Rows::new(session), session.path.clone(), want)
        })
    }
}

impl Describe for Opencode {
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

impl Subagents for Opencode {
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

impl Contents for Opencode {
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
        let mut contents = database::contents(&session.path, &id);
        contents.extend(Content::files(cx, left_behind.0.of(&id).iter().flat_map(|path| tree::files(cx, path))));
        Ok(contents)
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let state = store.env.expand(store.env.get("XDG_STATE_HOME").unwrap_or(b".local/state")).ok();
        Content::files(cx, state.map(|state| state.join("opencode/prompt-history.jsonl")))
    }
}

impl Opencode {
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
