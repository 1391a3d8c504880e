//! Which calls failed. An output has no flag for it: the exit code is in its text, or in an event before it.

use std::collections::VecDeque;

use crate::agents::dialects::exit_code;
use crate::json::{Document, Json};
use crate::model::{Message, PartKind, fingerprint};

/// Calls that are never answered are forgotten beyond this many.
const MOST_OPEN_CALLS: usize = 256;
/// The header of an output ends with the line `Output:`, after which come the command's own words.
const MOST_HEADER_LINES: usize = 8;

/// Whether a text of an output says that the command failed.
pub fn reports_failure(text: &str) -> bool {
    if text.starts_with('{') {
        let Some(Ok(report)) = text.contains("\"exit_code\"").then(|| Document::parse(text.to_owned())) else {
            return false;
        };
        let [metadata, code, output] = report.root().pick(["metadata", "exit_code", "output"]);
        return output.exists() && metadata.get("exit_code").or(code).is_nonzero();
    }
    let has_header = ["Chunk ID: ", "Wall time: ", "Exit code: ", "Process exited with code ", "Command: "]
        .iter()
        .any(|start| text.starts_with(start));
    let mut header = text.lines().take(MOST_HEADER_LINES).take_while(|line| has_header && *line != "Output:");
    text.starts_with("Script failed\n")
        || text.starts_with("apply_patch verification failed")
        || header.any(|line| {
            ["Process exited with code ", "Exit code: "].iter().any(|label| exit_code::is_failure(line, label))
        })
}

/// The id of the call or command that an event says has failed.
pub fn failed_in(kind: &str, event: Json) -> Option<String> {
    let (outcome, id_key) = match kind {
        "item_completed" => (event.get("item"), "id"),
        "exec_command_end" | "patch_apply_end" | "mcp_tool_call_end" => (event, "call_id"),
        _ => return None,
    };
    let [id, code, status, success, result] = outcome.pick([id_key, "exit_code", "status", "success", "result"]);
    let tool_refused = result.get("Err").exists() || result.dig(&["Ok", "isError"]).is_true();
    (code.is_nonzero() || status.equals("failed") || success.is_false() || tool_refused).then(|| id.text_or_empty())
}

#[derive(Default)]
pub struct OpenCalls(VecDeque<OpenCall>);

struct OpenCall {
    id: u128,
    /// It runs a script, whose commands have ids of their own.
    is_script: bool,
    failed: bool,
}

impl OpenCalls {
    pub fn fail(&mut self, id: &str) {
        let id = fingerprint(id);
        let own = self.0.iter().rposition(|call| call.id == id);
        if let Some(index) = own.or_else(|| self.0.iter().rposition(|call| call.is_script)) {
            self.0[index].failed = true;
        }
    }

    /// Notes the calls in `message`, and marks its results.
    pub fn follow(&mut self, message: &mut Message) {
        for part in &mut message.parts {
            let Some(id) = part.call_id.as_deref().map(fingerprint) else { continue };
            if part.kind == PartKind::ToolUse {
                if self.0.len() == MOST_OPEN_CALLS {
                    self.0.pop_front();
                }
                let is_script = matches!(part.name.as_deref(), Some("exec" | "wait"));
                self.0.push_back(OpenCall { id, is_script, failed: false });
            } else if let Some(index) = self.0.iter().rposition(|call| call.id == id) {
                part.failed |= self.0.remove(index).is_some_and(|call| call.failed);
            }
        }
    }
}
