//! Qwen Code: `projects/<slug>/chats/<id>.jsonl`, with Claude Code's envelope around Gemini's content.
//! Before that, Gemini's documents under `tmp`.

mod records;

use std::path::{Path, PathBuf};

use super::gemini::{self, chat};
use super::shared::{names, stat};
use super::{Agent, Holding, Lookup, homes};
use crate::json::Document;
use crate::model::{Fidelity, Format, Known, Session, Want};
use crate::read::{LinePass, Pass};
use crate::source::{document, records as lines, walk};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct Qwen;

const RUNTIME_DIR: &str = "QWEN_RUNTIME_DIR";
const OLD_CHATS: &str = "*/chats/session-*.json";
const RECORDS_BEFORE_CWD: usize = 25;

static DECLARATION: Declaration = Declaration {
    name: "qwen",
    label: "Qwen Code",
    documented: Documented::No,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("qwen", None),
    variables: &[RUNTIME_DIR],
    layers: &[
        LayerSpec::folder("chats", "projects", "*/chats/{,archive/}*.jsonl", Format::Jsonl),
        LayerSpec::file("settings", "settings.json", Format::Json).optional(),
    ],
    warnings: &[],
};

impl Agent for Qwen {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let home = homes::named(DECLARATION.home.0)?.resolve(env)?;
        let settings = env.layer_path(&home, b"settings.json", None)?;
        let configured = document::settings(&settings).root().dig(&["advanced", "runtimeOutputDir"]).filled();
        // A relative setting names a folder in each project, and we do not know the projects.
        let configured = configured.filter(|path| path.starts_with('~') || Path::new(path).is_absolute());
        let base = env
            .get(RUNTIME_DIR)
            .or(configured.as_ref().map(String::as_bytes))
            .map_or(Ok(home), |path| env.expand(path))?;
        let mut store = Store::new(env, base, DECLARATION.layers)?;
        store.layers[1].path = settings;
        let tmp = env.layer_path(&store.base, b"tmp", None)?;
        if !walk::glob(&tmp, OLD_CHATS).is_empty() {
            store.discover(LayerSpec::folder("old_chats", "tmp", OLD_CHATS, Format::Json), tmp);
        }
        Ok(store)
    }

    fn list(&self, _cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let logs = store.paths("chats").flat_map(|root| [(root, "*/chats/*.jsonl"), (root, "*/chats/archive/*.jsonl")]);
        let mut listing = stat::list(self, logs.chain(store.paths("old_chats").map(|root| (root, OLD_CHATS))));
        let is_stale_archive = |session: &Session| {
            walk::name(session.folder(1)) == b"archive"
                && session.folder(2).join(walk::name_text(&session.path)).exists()
        };
        listing.sessions.retain(|session| !session.id.ends_with(b".ledger") && !is_stale_archive(session));
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let format = if is_document(&path) { Format::Json } else { Format::Jsonl };
        Session { started_at: gemini::time_in_name(&path), ..Session::new(walk::stem(&path).to_vec(), path, format) }
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if is_document(&session.path) {
            return Ok(chat::read_document(session.path.clone(), <_>::default()));
        }
        let model = subagent_details(session).root().dig(&["persistedCliFlags", "model"]).shared();
        Ok(LinePass::boxed(records::Records::new(model), [session.path.clone()], want))
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if is_document(&session.path) {
            return Ok(gemini::projects::of(&session.path));
        }
        lines::first(cx, &session.path, RECORDS_BEFORE_CWD, |record| record.get("cwd").string())
    }

    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(is_subagent(session).then(|| walk::name_text(session.folder(1))))
    }

    fn unlisted_subagents(&self, _cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut children = stat::children(
            session,
            subagent_folder(session).map(|folder| walk::glob(&folder, "agent-*.jsonl")).unwrap_or_default(),
        );
        for child in &mut children {
            child.title = Known::if_some(subagent_details(child).root().get("description").filled());
        }
        Ok(children)
    }

    fn is_branching(&self, cx: &Context, session: &Session) -> Result<bool, Cancelled> {
        Ok(lines::first(cx, &session.path, 1, |record| record.get("uuid").exists().then_some(()))?.is_some())
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("qwen --resume", &session.id_text())
            .filter(|_| !is_subagent(session) && !is_document(&session.path)))
    }

    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        Ok(Holding::files(
            [session.path.clone(), session.path.with_extension("ledger.jsonl")]
                .into_iter()
                .chain(subagent_folder(session)),
        ))
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        Holding::files(gemini::side_files(&store.base.join("tmp")))
    }
}

fn is_document(path: &Path) -> bool {
    walk::has_suffix(path, ".json")
}

fn is_subagent(session: &Session) -> bool {
    walk::name(session.folder(2)) == b"subagents"
}

fn subagent_folder(session: &Session) -> Option<PathBuf> {
    let chats = session.path.ancestors().take(3).find(|folder| walk::name(folder) == b"chats")?;
    Some(chats.with_file_name("subagents").join(session.path.file_stem()?))
}

fn subagent_details(session: &Session) -> Document {
    if is_subagent(session) {
        document::settings(&session.path.with_extension("meta.json"))
    } else {
        Document::default()
    }
}
