//! Qwen Code: `projects/<slug>/chats/<id>.jsonl`, with Claude Code's envelope around Gemini's content.
//! Before that, Gemini's documents under `tmp`.

mod records;

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::dialects::gemini::{self as dialect, chat, projects};
use super::dialects::settings::is_fixed_folder;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Retention, Subagents};
use super::{Belonging, Content, Declaration, files};
use crate::json::{Document, Json};
use crate::model::{Detail, Format, Session, Want};
use crate::read::{LinePass, Pass};
use crate::source::{document, file, glob, paths, scan};
use crate::store::{Env, Home, Layer, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Qwen;

const RUNTIME_DIR: &str = "QWEN_RUNTIME_DIR";
const OLD_CHATS: LayerSpec = LayerSpec::sessions("old_chats", "tmp", "*/chats/session-*.json", Format::Json);
const DEFAULT_SUBAGENT_DAYS: u64 = 30;
const RECORDS_BEFORE_CWD: usize = 25;

static DECLARATION: Declaration = Declaration {
    name: "qwen",
    label: "Qwen Code",
    verified_on: "2026-12-25",
    home: Home { name: "qwen", variable: Some("QWEN_HOME"), places: &[Place::at("~/.qwen")] },
    variables: &[RUNTIME_DIR],
    layers: &[
        LayerSpec::sessions("chats", "projects", "*/chats/{,archive/}*.jsonl", Format::Jsonl),
        LayerSpec::side_file("settings", "settings.json", Format::Json),
    ],
    id_prefixes: &["agent-"],
    resume: Some(&["qwen", "--resume"]),
    splits_text: true,
    author_clues: dialect::AUTHOR_CLUES,
    toolbox: &dialect::tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Qwen {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Qwen {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let home = DECLARATION.home.resolve(env)?;
        let settings = env.layer_path(&home, b"settings.json", None)?;
        let configured =
            document::settings(cx, &settings).root().dig(&["advanced", "runtimeOutputDir"]).non_blank_string();
        let configured = configured.map(|path| with_variables(&path, env)).filter(|path| is_fixed_folder(path));
        let moved_to = env.get(RUNTIME_DIR).or(configured.as_ref().map(String::as_bytes));
        let mut store = Store::new(env, moved_to.map_or(Ok(home), |path| env.expand(path))?, DECLARATION.layers)?;
        store.layers[1].path = settings;
        let old = Layer { spec: OLD_CHATS, path: env.layer_path(&store.base, OLD_CHATS.relative.as_bytes(), None)? };
        if !old.files(cx).is_empty() {
            store.discover(cx, old.spec, old.path);
        }
        Ok(store)
    }
}

impl List for Qwen {
    fn recognizes(&self, record: Json) -> bool {
        (record.get("parentUuid").exists() && record.dig(&["message", "parts"]).is_array())
            || (dialect::is_header(record) && dialect::has_replies_by(record, "qwen"))
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let is_stale_archive = |session: &Session| {
            paths::name(session.folder(1)) == b"archive"
                && file::exists(cx, &session.folder(2).join(paths::name_text(&session.path)))
        };
        let sessions = store.session_files(cx).map(|path| self.session_at(path));
        Ok(Listing::of(sessions.filter(|session| !session.id.ends_with(b".ledger") && !is_stale_archive(session))))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let format = if is_document(&path) { Format::Json } else { Format::Jsonl };
        Session { started_at: dialect::time_in_name(&path), ..Session::new(paths::stem(&path).to_vec(), path, format) }
    }
}

impl Read for Qwen {
    fn open(&self, cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if is_document(&session.path) {
            return Ok(chat::read_document(session.path.clone(), <_>::default()));
        }
        let model = subagent_details(cx, session).root().dig(&["persistedCliFlags", "model"]).as_shared_str();
        Ok(LinePass::boxed(records::Records::new(model), [session.path.clone()]))
    }

    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        Ok(scan::first(cx, &session.path, 1, |record| record.get("uuid").exists().then_some(()))?.is_some())
    }
}

impl Describe for Qwen {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if is_document(&session.path) {
            return projects::of(cx, &session.path);
        }
        in_first_records(cx, session, "cwd")
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        in_first_records(cx, session, "gitBranch")
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        in_first_records(cx, session, "version")
    }

    /// Only subagents' logs are ever deleted.
    fn lifetime(&self, cx: &Context, session: &Session) -> Result<Option<Duration>, Cancelled> {
        Ok(is_subagent(session).then(|| {
            let settings = document::settings(cx, &session.folder(5).join("settings.json"));
            let days = settings.root().dig(&["general", "cleanupPeriodDays"]).source().parse().ok();
            Retention::new(days, DEFAULT_SUBAGENT_DAYS).duration()
        }))
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok((!is_subagent(session) && !is_document(&session.path)).then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Qwen {
    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(is_subagent(session).then(|| paths::name_text(session.folder(1))))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let logs = subagent_folder(session).map(|folder| glob::find(cx, &folder, "agent-*.jsonl"));
        let mut children = files::children(cx, session, logs.unwrap_or_default());
        for child in &mut children {
            child.title = Detail::if_some(subagent_details(cx, child).root().get("description").non_blank_string());
        }
        Ok(children)
    }
}

impl Contents for Qwen {
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let notes = if is_document(&session.path) { projects::notes(&session.path) } else { Vec::new() };
        Ok(Belonging::all(self.contents(cx, session)?, notes))
    }

    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let own = [session.path.clone(), session.path.with_extension("ledger.jsonl")];
        Ok(Content::files(cx, own.into_iter().chain(subagent_folder(session))))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        Content::files(cx, dialect::side_files(cx, &store.base.join(OLD_CHATS.relative)))
    }
}

/// A detail that every record has.
fn in_first_records(cx: &Context, session: &Session, key: &str) -> Lookup {
    scan::first(cx, &session.path, RECORDS_BEFORE_CWD, |record| record.get(key).non_blank_string())
}

/// Qwen expands `$NAME` and `${NAME}` in its settings, and leaves one that is not set.
fn with_variables(setting: &str, env: &Env) -> String {
    shellexpand::env_with_context_no_errors(setting, |name| env.get(name).map(String::from_utf8_lossy)).into_owned()
}

fn is_document(path: &Path) -> bool {
    paths::has_suffix(path, ".json")
}

fn is_subagent(session: &Session) -> bool {
    paths::name(session.folder(2)) == b"subagents"
}

fn subagent_folder(session: &Session) -> Option<PathBuf> {
    let chats = session.path.ancestors().take(3).find(|folder| paths::name(folder) == b"chats")?;
    Some(chats.with_file_name("subagents").join(session.path.file_stem()?))
}

fn subagent_details(cx: &Context, session: &Session) -> Document {
    if !is_subagent(session) {
        return Document::default();
    }
    document::settings(cx, &session.path.with_extension("meta.json"))
}
