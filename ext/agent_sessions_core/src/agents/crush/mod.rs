//! Crush: a `.crush/crush.db` in each project, and a `projects.json` that lists them.
//!
//! It keeps the cost of a session, but no count of its tokens. `crush.json`, beside either file, has credentials.

mod costs;
mod database;
mod messages;
mod projects;
mod tools;

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::dialects::tables;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{AuthorClues, Belonging, Content, Declaration, Documented};
use crate::model::{Detail, Format, Session, Want};
use crate::read::{Pass, rows};
use crate::source::paths;
use crate::store::{Env, Home, Layer, LayerSpec, Listing, Os, Place, Root, Store};
use crate::{Cancelled, Context, Error};

pub struct Crush;

const INDEX: LayerSpec =
    LayerSpec { optional: false, ..LayerSpec::side_file("projects", projects::INDEX, Format::Json) };
const DATABASE: LayerSpec = LayerSpec::database("database", projects::DATABASE).optional();

static DECLARATION: Declaration = Declaration {
    name: "crush",
    label: "Crush",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    warnings: &[
        "sessions are stored in each project; one that has not been opened since 2025-12 is not in projects.json, and is not found",
        "a session has a cost, but no count of its tokens",
    ],
    home: Home {
        name: "crush",
        variable: Some("CRUSH_GLOBAL_DATA"),
        places: &[
            Place::xdg_data("crush").only_on(Os::Linux),
            Place::xdg_data("crush").only_on(Os::Macos),
            Place::under(Root::OptionalVariable("XDG_DATA_HOME"), "crush").only_on(Os::Windows),
            Place::under(Root::Variable("LOCALAPPDATA"), "crush").only_on(Os::Windows),
        ],
    },
    variables: &["XDG_DATA_HOME"],
    layers: &[INDEX],
    resume: Some(&["crush", "--session"]),
    author_clues: AuthorClues { tool_marks: &["tool_call", "tool_result"], ..AuthorClues::NONE },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Crush {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Crush {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        let found = projects::find(cx, &store);
        store.layers.extend(found.into_iter().map(|project| Layer { spec: DATABASE, path: project.database }));
        Ok(store)
    }
}

impl List for Crush {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::default();
        for project in projects::find(cx, store) {
            let place = |session| Session { project: Detail::Known(project.folder.clone()), ..session };
            listing
                .add_rows(database::sessions(cx, &project.database).map(|all| all.into_iter().map(place).collect()))?;
        }
        // A project that was copied has the same sessions twice, and may have gone on with one of them.
        listing.sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at.map(|at| at.millis())));
        Ok(listing.first_of_each_id())
    }

    fn session_at(&self, path: PathBuf) -> Session {
        Session::new(paths::stem(&path).to_vec(), path, Format::Sqlite)
    }

    fn measure(&self, _cx: &Context, _session: &mut Session) -> bool {
        true
    }
}

impl Read for Crush {
    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let conversation = || rows::read(database::Rows::new(session), session.path.clone(), want);
        Ok(tables::wanted_passes(want, || costs::read(session), conversation))
    }
}

impl Describe for Crush {
    /// Without the list of projects, only the database's place tells.
    fn project(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(session.folder(1).ends_with(".crush").then(|| session.folder(2).to_string_lossy().into_owned()))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        tables::listed_detail(cx, session, database::sessions, |listed| listed.title)
    }

    fn resume_id(&self, cx: &Context, session: &Session) -> Lookup {
        let parent = session.parent_id.or_find(|| self.parent_id(cx, session))?;
        Ok(parent.is_none().then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Crush {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        tables::listed_detail(cx, session, database::sessions, |listed| listed.parent_id)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let children = tables::children(cx, session, database::sessions)?;
        Ok(children.into_iter().map(|child| Session { project: session.project.clone(), ..child }).collect())
    }
}

impl Contents for Crush {
    fn contents(&self, _cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(database::contents(&session.path, &session.id_text()))
    }

    fn belongings(&self, cx: &Context, store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        Ok(Belonging::all(self.contents(cx, session)?, vec![Content::File(store.base.join(projects::INDEX))]))
    }

    fn archived_as(&self, cx: &Context, store: &Store, path: &Path) -> Option<PathBuf> {
        struct Places(HashMap<PathBuf, PathBuf>);

        let places = cx.once_per_query(&store.base, || {
            let (found, _) = cx.capture(|| projects::find(cx, store));
            Ok(Places(found.into_iter().map(|project| (project.database, project.archived)).collect()))
        });
        places.ok()?.0.get(path).cloned()
    }
}
