//! pi: `sessions/--<cwd>--/<UTC time>_<id>.jsonl`. Entries form a tree, and a fork is a copy with no marks.

mod entries;
mod runs;
mod tools;

use std::path::{Path, PathBuf};

use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{AuthorClues, Content, Declaration, Documented, files};
use crate::json::Json;
use crate::model::{Format, Session, Timestamp, Want, Zone};
use crate::read::{LinePass, Pass};
use crate::source::{document, glob, paths, scan};
use crate::store::{Env, Home, LayerSpec, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Pi;

const SESSION_DIR: &str = "PI_CODING_AGENT_SESSION_DIR";
/// A folder that the user chose has no level for projects.
const SESSIONS: LayerSpec = LayerSpec {
    variable: Some(SESSION_DIR),
    ..LayerSpec::sessions("sessions", "sessions", "{--*--/,}*.jsonl", Format::Jsonl)
};
/// Version 0.30.0 wrote sessions straight into the agent's folder.
const STRAY: LayerSpec = LayerSpec { has_sessions: true, ..LayerSpec::side_file("stray", "", Format::Jsonl) };
const RECORDS_BEFORE_CWD: usize = 25;

static DECLARATION: Declaration = Declaration {
    name: "pi",
    label: "pi",
    documented: Documented::Yes,
    verified_on: "2026-12-25",
    home: Home { name: "pi", variable: Some("PI_CODING_AGENT_DIR"), places: &[Place::at("~/.pi/agent")] },
    layers: &[SESSIONS],
    resume: Some(&["pi", "--session"]),
    author_clues: AuthorClues { tool_marks: &["toolResult", "toolCallId"], ..AuthorClues::NONE },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Pi {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Pi {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        let setting =
            document::settings(cx, &store.base.join("settings.json")).root().get("sessionDir").non_blank_string();
        // A relative setting names a folder in each project, and we do not know the projects.
        let is_fixed = |path: &String| path.starts_with('~') || Path::new(path).is_absolute();
        if let Some(folder) = setting.filter(|path| env.get(SESSION_DIR).is_none() && is_fixed(path)) {
            let configured = LayerSpec { kind: "configured", variable: None, ..SESSIONS };
            store.discover(cx, configured, env.expand_fully(folder.as_bytes())?);
        }
        for path in glob::find(cx, &store.base, "2*.jsonl").into_iter().filter(|path| parse_name(path).is_some()) {
            store.discover(cx, STRAY, path);
        }
        Ok(store)
    }
}

impl List for Pi {
    fn recognizes(&self, record: Json) -> bool {
        record.get("type").equals("session") && record.get("id").exists() && record.get("cwd").exists()
    }

    fn orphans(&self, cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
        let mut orphans = Vec::new();
        for parent in deleted_parents(cx, store) {
            orphans.extend(self.unlisted_subagents(cx, &self.session_at(parent))?);
        }
        Ok(orphans)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let (started_at, id) = parse_name(&path).unwrap_or((None, paths::stem(&path)));
        let id = id.to_vec();
        Session { started_at, ..Session::new(id, path, Format::Jsonl) }
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(format!("--{}--", dir.strip_prefix(['/', '\\']).unwrap_or(dir).replace(['/', '\\', ':'], "-")))
    }
}

impl Read for Pi {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(LinePass::boxed(entries::Entries::new(&session.path), [session.path.clone()]))
    }

    /// Version 1 files have no ids.
    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        let first_entry = scan::first(cx, &session.path, 3, |record| {
            (!record.get("type").equals("session")).then(|| record.get("id").exists())
        })?;
        Ok(first_entry.unwrap_or(false))
    }
}

impl Describe for Pi {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        scan::first(cx, &session.path, RECORDS_BEFORE_CWD, |record| record.get("cwd").as_string())
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(Some(session.path.to_string_lossy().into_owned()))
    }
}

impl Subagents for Pi {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        let Some(parent) = runs::parent_of(&session.path) else { return Ok(None) };
        if runs::parent_of(&parent).is_some() {
            return runs::id(cx, &parent);
        }
        Ok(Some(self.session_at(parent).id_text().into_owned()))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = files::children(cx, session, runs::of(cx, &session.path));
        for child in &mut children {
            let by_place = || [3, 2, 1].map(|level| paths::name_text(child.folder(level))).join("/");
            child.id = runs::id(cx, &child.path)?.unwrap_or_else(by_place).into_bytes();
        }
        Ok(children)
    }
}

impl Contents for Pi {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, [session.path.clone(), runs::folder(&session.path)]))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        Content::files(cx, deleted_parents(cx, store).iter().map(|parent| runs::folder(parent)))
    }
}

fn deleted_parents(cx: &Context, store: &Store) -> Vec<PathBuf> {
    store.session_globs().flat_map(|(root, _)| runs::deleted_parents(cx, root)).collect()
}

/// The time and the id in `YYYY-MM-DDThh-mm-ss-mmmZ_<id>.jsonl`, or in the short form with eight hex digits.
fn parse_name(path: &Path) -> Option<(Option<Timestamp>, &[u8])> {
    let (fields, rest) = Timestamp::leading_fields(paths::stem(path), b'-')?;
    let (millis, id) = match rest {
        [b'-', a, b, c, b'Z', b'_', id @ ..] if !id.is_empty() => {
            (std::str::from_utf8(&[*a, *b, *c]).ok()?.parse::<u32>().ok()?, id)
        }
        [b'_', id @ ..] if id.len() == 8 && id.iter().all(u8::is_ascii_hexdigit) => (0, id),
        _ => return None,
    };
    Some((Timestamp::from_fields(fields, Zone::Utc).map(|at| Timestamp { nanos: millis * 1_000_000, ..at }), id))
}
