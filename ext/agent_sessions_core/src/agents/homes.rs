//! The home directories that an adapter can ask for by name, including those of agents we do not read.

use crate::Error;
use crate::store::{Home, Paths, Xdg};

/// Name, overriding variable and place, for the directories that are the same on every system.
const FIXED: [(&str, Option<&str>, &str); 19] = [
    ("claude_code", Some("CLAUDE_CONFIG_DIR"), "~/.claude"),
    ("codex", Some("CODEX_HOME"), "~/.codex"),
    ("pi", Some("PI_CODING_AGENT_DIR"), "~/.pi/agent"),
    ("cursor", None, "~/.cursor"),
    ("gemini", None, "~/.gemini"),
    ("qwen", Some("QWEN_HOME"), "~/.qwen"),
    ("github_copilot_cli", Some("COPILOT_HOME"), "~/.copilot"),
    ("grok_build", Some("GROK_HOME"), "~/.grok"),
    ("antigravity_cli", None, "~/.gemini/antigravity-cli"),
    ("antigravity_ide", None, "~/.gemini/antigravity-ide"),
    ("antigravity_app", None, "~/.gemini/antigravity"),
    ("cline", None, "~/.cline"),
    ("vibe", None, "~/.vibe"),
    ("prime_agent", None, "~/.prime/agent"),
    ("factory_droid", None, "~/.factory"),
    ("deepseek_harness", Some("DSH_HOME"), "~/.dsh"),
    ("hermes", Some("HERMES_HOME"), "~/.hermes"),
    ("devin_cli", None, "~/.config/devin"),
    ("devin_desktop", None, "~/.codeium/windsurf"),
];

fn table() -> impl Iterator<Item = (&'static str, Option<&'static str>, Paths)> {
    let varying = [
        ("amp", None, Paths::xdg(Xdg::Data, "amp")),
        ("muse", None, Paths::xdg(Xdg::Data, "muse")),
        ("opencode", Some("OPENCODE_DATA_DIR"), opencode()),
        ("cursor_ide", None, Paths::application("Cursor")),
        ("vscode_copilot_chat", None, Paths::application("Code/User")),
        ("cline_vscode", None, Paths::application("Code/User/globalStorage/saoudrizwan.claude-dev")),
    ];
    FIXED.into_iter().map(|(name, variable, path)| (name, variable, Paths::literal(path))).chain(varying)
}

fn opencode() -> Paths {
    let data = Paths::xdg(Xdg::Data, "opencode");
    let windows = vec![
        Paths::WindowsEnv { windows_env: "XDG_DATA_HOME".into(), path: "opencode".into(), optional: true },
        Paths::windows("APPDATA", "opencode"),
        Paths::windows("LOCALAPPDATA", "opencode"),
        Paths::literal("~/.local/share/opencode"),
    ];
    Paths::by_os(Paths::Many(vec![data.clone(), Paths::application("opencode")]), data, Paths::Many(windows))
}

pub fn named(name: &str) -> Result<Home, Error> {
    let Some((_, variable, paths)) = table().find(|(known, ..)| *known == name) else {
        let mut known: Vec<_> = table().map(|(name, ..)| name).collect();
        known.sort_unstable();
        return Err(Error::UnknownHome { name: name.into(), known: known.join(", ") });
    };
    Ok(Home { name: name.into(), variable: variable.map(String::from), paths })
}
