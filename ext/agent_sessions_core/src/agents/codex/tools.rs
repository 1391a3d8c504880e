//! Codex's tools. Current models call them from JavaScript, which is the input of the one tool `exec`.

use regex::Regex;

use crate::agents::Script;
use crate::agents::{Manner, Tool, Toolbox};
use crate::json::unescape;
use crate::model::ToolKind::{Edit, Other, Read, Search, Shell, Subagent, Web};
use crate::runtime::Lazy;

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(
            Shell,
            "shell shell_command exec_command write_stdin local_shell container.exec unified_exec",
            "cmd command",
        ),
        Tool::new(Other, "exec wait", "").that(Manner::RunsScript(read_script)),
        Tool::new(Read, "read_file view_image", "file_path path"),
        Tool::new(Edit, "apply_patch", ""),
        Tool::new(Search, "grep_files list_dir", "pattern dir_path"),
        Tool::new(Web, "web_search", "query url"),
        Tool::new(Subagent, "spawn_agent spawn_agents_on_csv", "task_name message"),
    ],
    directory: "workdir working_directory",
    old_text: "",
    new_text: "",
    whole_text: "",
    refusals: &[],
};

/// A string literal, with the key before it if that is the key of a command.
static LITERAL: Lazy<Regex> = Lazy::new(|| {
    let quoted = ['"', '\'', '`'].map(|quote| format!(r"{quote}(?:[^{quote}\\]|\\.)*{quote}")).join("|");
    let pattern = format!(
        r#"(?s-u:(?<key>(?:"cmd"|'cmd'|"command"|\bcmd|\bcommand)\s*:\s*)?(?<raw>String\.raw)?)(?s:(?<text>{quoted}))"#
    );
    Regex::new(&pattern).expect("a constant pattern compiles")
});

/// Only what the script spells out is seen. The events of a call, where the log has them, say what really ran.
fn read_script(source: &str) -> Script {
    let mut script = Script::default();
    let (runs_commands, applies_patches) =
        (source.contains("exec_command") || source.contains("tools.shell"), source.contains("apply_patch"));
    for found in LITERAL.captures_iter(source) {
        let inside = found["text"].get(1..found["text"].len() - 1).unwrap_or_default();
        let text = || if found.name("raw").is_some() { inside.to_owned() } else { decoded(inside) };
        if found.name("key").is_some() && runs_commands {
            script.commands.push(text());
        } else if applies_patches && inside.trim_start().starts_with("*** Begin Patch") {
            script.patches.push(text());
        }
    }
    script
}

/// JavaScript has JSON's escapes, and a few more.
fn decoded(literal: &str) -> String {
    let as_json = |piece: &str| piece.replace("\\'", "'").replace("\\`", "`").replace("\\$", "$");
    unescape(&Vec::from_iter(literal.split("\\\\").map(as_json)).join("\\\\"))
}
