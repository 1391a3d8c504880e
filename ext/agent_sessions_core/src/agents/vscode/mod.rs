//! Chat in VS Code, which is mostly GitHub Copilot's: a file for each session, in the storage of the window that had it.
//!
//! A session is one object, kept as a document or as a log of edits to it. The global `state.vscdb` holds logins, and is
//! never opened.

mod database;
mod layout;
mod log;
mod rounds;
mod shown;
mod state;
mod subagents;
mod tokens;
mod tools;
mod turns;

use std::path::PathBuf;

use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, files, names};
use crate::json::Json;
use crate::model::{Format, Session, Timestamp, Want, Zone};
use crate::read::{self, LinePass, Pass, documents};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::{document, paths};
use crate::store::{Env, Home, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct VsCode;

static TITLE: Keywords = Keywords::new("customTitle");
static DIRECTORY: Keywords = Keywords::new("workingDirectory");

static DECLARATION: Declaration = Declaration {
    name: "vscode",
    label: "VS Code chat",
    verified_on: "2026-12-25",
    warnings: &[
        "input tokens are mostly those of a turn's last request only, and older sessions record no usage",
        "this format follows VS Code's source, and has not been checked against real output",
    ],
    home: Home { name: "vscode", variable: None, places: &layout::PLACES },
    variables: &["XDG_CONFIG_HOME", "VSCODE_PORTABLE", "VSCODE_APPDATA"],
    layers: &layout::LAYERS,
    project_folder_level: 2,
    toolbox: &tools::TOOLBOX,
    // A thought is a list of pieces, and a tool's output a tree of them.
    splits_text: true,
    author_clues: AuthorClues {
        tool_marks: &["toolCallResults", "toolInvocationSerialized"],
        typed_marks: &["inputText", "pendingRequests"],
        ..AuthorClues::NONE
    },
    ..Declaration::USUAL
};

impl Declare for VsCode {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for VsCode {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        layout::store(cx, env, &DECLARATION.home)
    }
}

impl List for VsCode {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::of(layout::by_id(cx, store.session_files(cx).map(|path| self.session_at(path))));
        listing.sessions.extend(database::sessions(cx, store)?);
        Ok(listing.first_of_each_id())
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let format = layout::format_of(&path);
        Session::new(paths::stem(&path).to_vec(), path, format)
    }

    fn recognizes(&self, record: Json) -> bool {
        let [requests, id, responder] = opening_state(record).pick(["requests", "sessionId", "responderUsername"]);
        requests.is_array() && (responder.exists() || (id.exists() && self.start_in(record).is_some()))
    }

    fn start_in(&self, record: Json) -> Option<Timestamp> {
        opening_state(record).get("creationDate").millis(Zone::Utc)
    }

    fn measure(&self, cx: &Context, session: &mut Session) -> bool {
        session.format == Format::Sqlite || files::measure(cx, session)
    }
}

/// The session in a document, or in the first line of a log.
fn opening_state(record: Json) -> Json {
    if record.get("kind").integer() == Some(0) { record.get("v") } else { record }
}

impl Read for VsCode {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (own, call) = (session.clone(), files::inline_ids(session).map(|(_, call)| call));
        if call.is_none() && session.format == Format::Jsonl {
            return Ok(LinePass::boxed(log::Log::default(), [own.path]));
        }
        Ok(read::once(move |cx, out| {
            let document = match &call {
                Some(call) => return subagents::of(cx, &own).map(|all| all.read(&own.path, call, out)),
                None if own.format == Format::Json => documents::load(&own.path, "requests", out, |_, _| None),
                None => database::load(cx, &own)?,
            };
            let document = document.unwrap_or_default();
            let (requests, mut turns) = (document.root().get("requests"), turns::Turns::default());
            let count = requests.listed().count();
            documents::each_message(requests, out, |index, request, out| turns.read(request, index + 1 == count, out));
            Ok(())
        }))
    }
}

impl Describe for VsCode {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let own = top_level_text(cx, session, "workingDirectory", &DIRECTORY)?;
        Ok(own.and_then(|uri| names::path_in_uri(&uri)).or_else(|| layout::folder(cx, &session.path)))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        match files::inline_ids(session) {
            Some((_, call)) => Ok(cx.ignoring_damage(|| subagents::of(cx, session))?.title(&call)),
            None => top_level_text(cx, session, "customTitle", &TITLE),
        }
    }
}

impl Subagents for VsCode {
    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(files::inline_ids(session).map(|(parent, _)| parent))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if files::inline_ids(session).is_some() || !subagents::may_have_any(cx, session)? {
            return Ok(Vec::new());
        }
        let all = cx.ignoring_damage(|| subagents::of(cx, session))?;
        Ok(all.ids().map(|call| files::inline_child(session, call)).collect())
    }
}

impl Contents for VsCode {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let is_stored = session.format == Format::Sqlite;
        Ok(if is_stored { vec![database::content(&session.path)] } else { Content::files_of(cx, session) })
    }

    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let contents = self.contents(cx, session)?;
        let notes = Content::files(cx, contents.iter().filter_map(|content| layout::note(content.path())));
        Ok(match session.format {
            // One row has all of a window's sessions.
            Format::Sqlite => Belonging::all(Vec::new(), [contents, notes].concat()),
            _ => Belonging::all(contents, notes),
        })
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let transferred =
            store.layers.iter().filter(|layer| !layer.spec.has_sessions).flat_map(|layer| layer.files(cx));
        let mut contents = Content::files(cx, transferred);
        // A session that has since become a file leaves its earlier self in the row.
        contents.extend(database::all(cx, store).iter().map(|path| database::content(path)));
        contents
    }
}

/// A member of the session's object, in any of its formats. `name` finds the lines of a log that can set it.
fn top_level_text(cx: &Context, session: &Session, key: &str, name: &'static Keywords) -> Lookup {
    Ok(match session.format {
        Format::Jsonl => {
            log::replay(cx, session, key, &LineFilter::of(name))?.with_member(key, |it| it.non_blank_string())
        }
        Format::Json => document::settings(cx, &session.path).root().get(key).non_blank_string(),
        Format::Sqlite => {
            cx.ignoring_damage(|| database::load(cx, session))?.unwrap_or_default().root().get(key).non_blank_string()
        }
    })
}
