//! The home directories that an adapter written in Ruby can ask for by name.

use crate::Error;
use crate::store::{Home, Place};

/// Version 0.4 knew these too. The list is closed: an agent that is added declares its own home, under another name
/// unless it is the same.
const OF_OTHER_PROGRAMS: [Home; 14] = [
    other("antigravity_cli", &[Place::at("~/.gemini/antigravity-cli")]),
    other("antigravity_ide", &[Place::at("~/.gemini/antigravity-ide")]),
    other("antigravity_app", &[Place::at("~/.gemini/antigravity")]),
    other("cline", &[Place::at("~/.cline")]),
    other("cline_vscode", &[Place::application("Code/User/globalStorage/saoudrizwan.claude-dev")]),
    other("devin_cli", &[Place::at("~/.config/devin")]),
    other("devin_desktop", &[Place::at("~/.codeium/windsurf")]),
    other("factory_droid", &[Place::at("~/.factory")]),
    other("muse", &[Place::xdg_data("muse")]),
    other("prime_agent", &[Place::at("~/.prime/agent")]),
    other("vibe", &[Place::at("~/.vibe")]),
    other("vscode_copilot_chat", &[Place::application("Code/User")]),
    Home { name: "deepseek_harness", variable: Some("DSH_HOME"), places: &[Place::at("~/.dsh")] },
    Home { name: "hermes", variable: Some("HERMES_HOME"), places: &[Place::at("~/.hermes")] },
];

const fn other(name: &'static str, places: &'static [Place]) -> Home<'static> {
    Home { name, variable: None, places }
}

pub fn named(name: &str) -> Result<Home<'static>, Error> {
    let all = || OF_OTHER_PROGRAMS.into_iter().chain(super::ALL.iter().map(|agent| agent.declaration().home));
    all().find(|home| home.name == name).ok_or_else(|| {
        let known = std::collections::BTreeSet::from_iter(all().map(|home| home.name));
        Error::UnknownHome { name: name.into(), known: Vec::from_iter(known).join(", ") }
    })
}
