//! The events that say how a command or a patch went. Each comes between a call and its output.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;

use super::outputs;
use crate::json::{Json, Parser};
use crate::model::{FileEdit, Message, Part, PartKind, TextChange, ToolStatus, Want, fingerprint};

/// Calls that are never answered, and commands that never end, are forgotten beyond this many.
const MOST_OPEN: usize = 256;

/// One command, patch or MCP call that has ended.
pub struct Run {
    id: u128,
    failed: bool,
    declined: bool,
    exit_code: Option<i64>,
    duration: Option<Duration>,
    command: Vec<String>,
    edits: Vec<FileEdit>,
}

impl Run {
    /// `None` for an event that has nothing to add to what is wanted.
    pub fn in_event(kind: &str, event: Json, want: &Want) -> Option<Self> {
        let (outcome, id_key) = match kind {
            "item_completed" => (event.get("item"), "id"),
            "exec_command_end" | "patch_apply_end" | "mcp_tool_call_end" => (event, "call_id"),
            _ => return None,
        };
        let [id, code, status, success, result] = outcome.pick([id_key, "exit_code", "status", "success", "result"]);
        let tool_refused = result.get("Err").exists() || result.dig(&["Ok", "isError"]).is_true();
        let declined = status.equals("declined");
        let failed = code.is_nonzero() || status.equals("failed") || success.is_false() || tool_refused || declined;
        let details = if want.tool_details { outcome } else { Json::default() };
        let [duration, command, changes] = details.pick(["duration", "command", "changes"]);
        (failed || duration.exists() || command.exists() || changes.exists()).then(|| Self {
            id: fingerprint(&*id.text_or_empty()),
            failed,
            declined,
            exit_code: code.integer().filter(|_| !declined),
            duration: length(duration),
            command: command.listed().map(Json::text_or_empty).collect(),
            edits: changes.members().filter(|_| !failed).map(edit).collect(),
        })
    }
}

fn length(duration: Json) -> Option<Duration> {
    let [seconds, nanos] = duration.pick(["secs", "nanos"]);
    seconds.duration_in_seconds()?.checked_add(Duration::from_nanos(nanos.integer()?.try_into().ok()?))
}

fn edit((path, change): (Json, Json)) -> FileEdit {
    let [kind, content, diff, moved_to] = change.pick(["type", "content", "unified_diff", "move_path"]);
    let change = match &*kind.str_or_empty() {
        "add" => TextChange::Created(content.text_or_empty()),
        "delete" => TextChange::Deleted(content.as_string()),
        "update" => TextChange::of_unified_diff(&diff.str_or_empty()).unwrap_or(TextChange::Hunks(String::new())),
        _ => TextChange::Unknown,
    };
    FileEdit { path: path.text_or_empty(), moved_to: moved_to.as_string(), change }
}

#[derive(Default)]
pub struct OpenCalls {
    calls: VecDeque<OpenCall>,
    /// The commands that outlived their calls, by the number under which `write_stdin` asks after them.
    running: HashMap<i64, String>,
}

struct OpenCall {
    id: u128,
    /// It runs a script, whose commands have ids of their own.
    is_script: bool,
    /// Kept for a call that starts a command or asks after one.
    input: Option<String>,
    runs: Vec<Run>,
}

impl OpenCalls {
    pub fn add(&mut self, run: Run) {
        let own = self.calls.iter().rposition(|call| call.id == run.id);
        if let Some(index) = own.or_else(|| self.calls.iter().rposition(|call| call.is_script)) {
            self.calls[index].runs.push(run);
        }
    }

    /// Notes the calls in `message`, and completes its results.
    pub fn follow(&mut self, message: &mut Message, want: &Want) {
        for part in &mut message.parts {
            let Some(id) = part.call_id.as_deref().map(fingerprint) else { continue };
            if part.kind == PartKind::ToolUse {
                if self.calls.len() == MOST_OPEN {
                    self.calls.pop_front();
                }
                let is_script = matches!(part.name.as_deref(), Some("exec" | "wait"));
                let has_process =
                    want.tool_details && matches!(part.name.as_deref(), Some("exec_command" | "write_stdin"));
                let input = if has_process { part.text.clone() } else { None };
                self.calls.push_back(OpenCall { id, is_script, input, runs: Vec::new() });
            } else if let Some(call) =
                self.calls.iter().rposition(|call| call.id == id).and_then(|at| self.calls.remove(at))
            {
                apply(call.runs, part, want);
                call.input.into_iter().for_each(|input| self.follow_process(&input, part));
            }
        }
    }

    /// The call that sees a command end is given that command, since it has the exit code.
    fn follow_process(&mut self, input: &str, result: &mut Part) {
        let process = outputs::running_process(result.text.as_deref().unwrap_or_default());
        if process.is_none() && (result.exit_code.is_none() || self.running.is_empty()) {
            return;
        }
        let mut parser = Parser::default();
        let [command, asked_after] = parser.parse(input).unwrap_or_default().pick(["cmd", "session_id"]);
        if process.is_some() {
            if self.running.len() == MOST_OPEN {
                self.running.clear();
            }
            self.running.extend(process.zip(command.as_string()));
        } else if let Some(command) = asked_after.integer().and_then(|process| self.running.remove(&process)) {
            result.details_mut().commands = vec![vec![command]];
        }
    }
}

fn apply(runs: Vec<Run>, result: &mut Part, want: &Want) {
    let codes = || runs.iter().filter_map(|run| run.exit_code);
    result.exited(codes().find(|code| *code != 0).or(codes().next_back().filter(|_| result.exit_code.is_none())));
    result.failed |= runs.iter().any(|run| run.failed);
    if runs.iter().any(|run| run.declined) {
        result.status = Some(ToolStatus::Denied);
    }
    if want.tool_details && !runs.is_empty() {
        let details = result.details_mut();
        details.duration =
            runs.iter().filter_map(|run| run.duration).reduce(Duration::saturating_add).or(details.duration);
        for run in runs {
            details.commands.extend(Some(run.command).filter(|words| !words.is_empty()));
            details.edits.extend(run.edits);
        }
    }
}
