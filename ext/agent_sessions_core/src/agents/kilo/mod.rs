//! Kilo CLI, a fork of opencode 1.x: `kilo.db` in its data folder. The format is in [`super::dialects::opencode`].

use super::dialects::opencode::{self, Costs, Program, TREE};
use super::jobs::declared_store;
use super::{Declaration, Documented};
use crate::store::{Env, Home, LayerSpec, Place, Store};
use crate::{Context, Error};

pub static KILO: Program = Program {
    declaration: &DECLARATION,
    locate,
    prompt_history: "kilo/prompt-history.jsonl",
    costs: Costs::WithSubagents,
    more_tables: &[
        // What a session and its subagents post to each other.
        ["kilo_board", "root_session_id, *", "root_session_id = ?"],
        ["kilo_board_message", "id, *", "board_root_session_id = ?"],
        // Prompts that wait for their turn.
        ["session_input", "id, *", "session_id = ?"],
    ],
};

const DATABASE_VARIABLE: &str = "KILO_DB";
/// A release channel goes on using a database that it made under its parent's name.
const DATABASES: &str = "{kilo,opencode}*.db";

static DECLARATION: Declaration = Declaration {
    name: "kilo",
    label: "Kilo CLI",
    documented: Documented::No,
    verified_on: "2026-12-25",
    home: Home { name: "kilo", variable: None, places: &[Place::xdg_data("kilo")] },
    variables: &["XDG_DATA_HOME", DATABASE_VARIABLE],
    layers: &[LayerSpec::database("database", "kilo.db"), TREE],
    resume: Some(&["kilo", "-s"]),
    shared_content: opencode::SHARED_CONTENT,
    author_clues: opencode::AUTHOR_CLUES,
    toolbox: &opencode::TOOLBOX,
    ..Declaration::USUAL
};

fn locate(cx: &Context, env: &Env) -> Result<Store, Error> {
    let mut store = declared_store(&DECLARATION, env)?;
    opencode::find_databases(cx, &mut store, DATABASE_VARIABLE, DATABASES);
    Ok(store)
}
