//! Everything that is known about each agent. No other module knows an agent's name or format.
//!
//! An agent is a folder with a [`Declaration`] and an implementation of each of the [`jobs`], and a line below.

mod agent;
mod author;
mod content;
mod declaration;
mod dialects;
mod files;
pub mod homes;
pub mod jobs;
mod loose;
mod names;
mod private;
mod times;
mod title;
mod toolbox;

pub use agent::Agent;
pub use author::{Author, AuthorClues};
pub use content::{Belonging, Content, Rows};
pub use declaration::{Declaration, Documented, ResponseRows};
pub use loose::recognize;
pub use private::PrivateValues;
pub use toolbox::{Manner, Script, Tool, Toolbox};

macro_rules! registry {
    ($($folder:ident::$agent:ident,)*) => {
        $(mod $folder;)*

        /// The built-in agents, in the order in which they are listed.
        pub static ALL: &[&dyn Agent] = &[$(&$folder::$agent),*];
    };
}

registry! {
    claude::Claude,
    codex::Codex,
    pi::Pi,
    amp::Amp,
    opencode::OPENCODE,
    cursor::Cursor,
    cursor_ide::CursorIde,
    gemini::Gemini,
    qwen::Qwen,
    copilot::Copilot,
    grok::Grok,
    vscode::VsCode,
    cline::Cline,
    kilo::KILO,
    omp::Omp,
    goose::Goose,
    crush::Crush,
    droid::Droid,
    continue_cli::Continue,
    kimi::Kimi,
    vibe::Vibe,
    openclaw::Openclaw,
    hermes::Hermes,
    zed::Zed,
    roo::Roo,
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| agent.name() == name)
}
