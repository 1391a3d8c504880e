//! opencode: `opencode*.db` in its data folder, and before that `storage/`. The format is in [`super::dialects::opencode`].

use std::path::PathBuf;

use super::dialects::opencode::{self, Costs, Program, TREE};
use super::{Declaration, Documented};
use crate::model::Format;
use crate::source::{file, glob};
use crate::store::{Env, Home, LayerSpec, Os, Place, Root, Store};
use crate::{Context, Error};

pub static OPENCODE: Program = Program {
    declaration: &DECLARATION,
    locate,
    prompt_history: "opencode/prompt-history.jsonl",
    costs: Costs::Own,
    more_tables: &[],
};

const DATABASE_VARIABLE: &str = "OPENCODE_DB";
const DATABASES: &str = "opencode*.db";
const DATABASE: LayerSpec = LayerSpec::database("database", "opencode.db");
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
    shared_content: opencode::SHARED_CONTENT,
    author_clues: opencode::AUTHOR_CLUES,
    toolbox: &opencode::TOOLBOX,
    ..Declaration::USUAL
};

fn locate(cx: &Context, env: &Env) -> Result<Store, Error> {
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
    opencode::find_databases(cx, &mut store, DATABASE_VARIABLE, DATABASES);
    let oldest = env.layer_path(&store.base, OLDEST_TREE.relative.as_bytes(), None)?;
    if !glob::find(cx, &oldest, "*/storage/session/info").is_empty() {
        store.discover(cx, OLDEST_TREE, oldest);
    }
    Ok(store)
}
