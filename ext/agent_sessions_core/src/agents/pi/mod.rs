//! pi: `sessions/--<cwd>--/<UTC time>_<id>.jsonl`. Entries form a tree, and a fork is a copy with no marks.

mod entries;

use std::path::{Path, PathBuf};

use super::shared::{names, stat};
use super::{Agent, Lookup};
use crate::model::{Fidelity, Format, Session, Timestamp, Want, Zone};
use crate::read::{LinePass, Pass};
use crate::source::{document, records, walk};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct Pi;

const SESSION_DIR: &str = "PI_CODING_AGENT_SESSION_DIR";
const SESSIONS: LayerSpec = LayerSpec {
    variable: Some(SESSION_DIR),
    ..LayerSpec::folder("sessions", "sessions", "{--*--/,}*.jsonl", Format::Jsonl)
};
/// Version 0.30.0 wrote sessions straight into the agent's folder.
const STRAYS: LayerSpec = LayerSpec::file("stray", "", Format::Jsonl);
const RECORDS_BEFORE_CWD: usize = 25;

static DECLARATION: Declaration = Declaration {
    name: "pi",
    label: "pi",
    documented: Documented::Yes,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("pi", None),
    variables: &[],
    layers: &[SESSIONS],
    warnings: &[],
};

impl Agent for Pi {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let mut store = super::declared_store(&DECLARATION, env)?;
        let setting = document::settings(&store.base.join("settings.json")).root().get("sessionDir").filled();
        // A relative setting names a folder in each project, and we do not know the projects.
        if let Some(folder) = setting
            .filter(|path| env.get(SESSION_DIR).is_none() && (path.starts_with('~') || Path::new(path).is_absolute()))
        {
            store.discover(
                LayerSpec { kind: "configured", variable: None, ..SESSIONS },
                env.expand_fully(folder.as_bytes())?,
            );
        }
        for path in walk::glob(&store.base, "2*.jsonl").into_iter().filter(|path| parse_name(path).is_some()) {
            store.discover(STRAYS, path);
        }
        Ok(store)
    }

    fn list(&self, _cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        // A folder that the user chose has no level for projects.
        let roots = store.paths("sessions").chain(store.paths("configured"));
        let mut listing = stat::list(self, roots.flat_map(|root| [(root, "--*--/*.jsonl"), (root, "*.jsonl")]));
        listing.sessions.extend(store.paths("stray").map(|path| self.session_at(path.to_owned())));
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let (started_at, id) = parse_name(&path).unwrap_or((None, walk::stem(&path)));
        let id = id.to_vec();
        Session { started_at, ..Session::new(id, path, Format::Jsonl) }
    }

    fn encode_project(&self, dir: &str) -> Option<String> {
        Some(format!("--{}--", dir.strip_prefix(['/', '\\']).unwrap_or(dir).replace(['/', '\\', ':'], "-")))
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(LinePass::boxed(entries::Entries::new(&session.path), [session.path.clone()], want))
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        records::first(cx, &session.path, RECORDS_BEFORE_CWD, |record| record.get("cwd").string())
    }

    /// Version 1 files have no ids.
    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        let first_entry = records::first(cx, &session.path, 3, |record| {
            (!record.get("type").is("session")).then(|| record.get("id").exists())
        })?;
        Ok(first_entry.unwrap_or(false))
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("pi --session", &session.path.to_string_lossy()))
    }
}

/// The time and the id in `YYYY-MM-DDThh-mm-ss-mmmZ_<id>.jsonl`, or in the short form with eight hex digits.
fn parse_name(path: &Path) -> Option<(Option<Timestamp>, &[u8])> {
    let (fields, rest) = Timestamp::leading_fields(walk::stem(path), b'-')?;
    let (millis, id) = match rest {
        [b'-', a, b, c, b'Z', b'_', id @ ..] if !id.is_empty() => {
            (std::str::from_utf8(&[*a, *b, *c]).ok()?.parse::<u32>().ok()?, id)
        }
        [b'_', id @ ..] if id.len() == 8 && id.iter().all(u8::is_ascii_hexdigit) => (0, id),
        _ => return None,
    };
    Some((Timestamp::from_fields(fields, Zone::Utc).map(|at| Timestamp { nanos: millis * 1_000_000, ..at }), id))
}
