//! Zed's own agent: `threads/threads.db` has a row for each thread, with the whole thread as one compressed document.

mod messages;
mod rows;
mod thread;
mod tools;

use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{Content, Declaration};
use crate::json::Json;
use crate::model::{Session, Timestamp, Want};
use crate::read::{self, Pass};
use crate::source::sqlite;
use crate::store::{Env, Home, LayerSpec, Listing, Os, Place, Root, Store};
use crate::{Cancelled, Context, Error};

pub struct Zed;

const DATABASE: LayerSpec = LayerSpec::database("database", "threads/threads.db");

static DECLARATION: Declaration = Declaration {
    name: "zed",
    label: "Zed",
    verified_on: "2026-12-25",
    warnings: &[
        "only Zed's own agent is here: the agents that it hosts keep their own stores",
        "messages have no times, and many threads record only part of their token usage",
        "this format follows Zed's source, and has not been checked against real output",
    ],
    home: Home {
        name: "zed",
        variable: None,
        places: &[
            Place::under(Root::OptionalVariable("FLATPAK_XDG_DATA_HOME"), "zed").only_on(Os::Linux),
            Place::xdg_data("zed").only_on(Os::Linux),
            Place::at("~/.var/app/dev.zed.Zed/data/zed").only_on(Os::Linux),
            Place::application("Zed").only_on(Os::Macos),
            Place::under(Root::Variable("LOCALAPPDATA"), "Zed").only_on(Os::Windows),
        ],
    },
    variables: &["XDG_DATA_HOME", "FLATPAK_XDG_DATA_HOME"],
    layers: &[DATABASE],
    toolbox: &tools::TOOLBOX,
    // Each request of a turn replaces the turn's entry in `request_token_usage`, perhaps with smaller counts.
    overwritten: &[
        "data_type",
        "request_token_usage",
        "draft_prompt",
        "detailed_summary",
        "detailed_summary_state",
        "model",
        "profile",
        "completion_mode",
        "speed",
        "thinking_effort",
        "ui_scroll_position",
    ],
    ..Declaration::USUAL
};

impl Declare for Zed {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Zed {
    /// One machine may have both the Flatpak and another build.
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        for folder in DECLARATION.home.candidates(env)? {
            if folder != store.base {
                store.discover(cx, DATABASE, folder.join(DATABASE.relative));
            }
        }
        Ok(store)
    }
}

impl List for Zed {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::default();
        for database in store.session_files(cx) {
            listing.add_rows(rows::sessions(cx, &database))?;
        }
        // If two databases have a thread, the later save is kept.
        listing.sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at.map(Timestamp::millis)));
        Ok(listing.first_of_each_id())
    }

    fn measure(&self, _cx: &Context, _session: &mut Session) -> bool {
        true
    }
}

impl Read for Zed {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let session = session.clone();
        Ok(read::once(move |cx, out| {
            rows::load(cx, &session)?.into_iter().for_each(|row| thread::read(&session, row, out));
            Ok(())
        }))
    }

    fn last_row_time(&self, _cx: &Context, session: &Session) -> Result<Timestamp, Cancelled> {
        Ok(session.updated_at.unwrap_or_else(|| sqlite::modified(&session.path)))
    }
}

impl Describe for Zed {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(rows::load(cx, session)?.and_then(|row| row.roots().into_iter().next()))
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(rows::load(cx, session)?.and_then(|row| {
            let project = row.roots().into_iter().next()?;
            let is_project = |tree: &Json| tree.get("worktree_path").equals(&project);
            row.worktrees().find(is_project)?.dig(&["git_state", "current_branch"]).non_blank_string()
        }))
    }
}

impl Subagents for Zed {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(rows::load(cx, session)?.and_then(|row| row.parent_id()))
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(rows::by_parent(cx, &session.path)?.0.of(&session.id_text()).to_vec())
    }
}

impl Contents for Zed {
    fn contents(&self, _cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(vec![Content::rows(&session.path, "threads", "id, summary, data", "id = ?", &[&session.id_text()])])
    }
}
