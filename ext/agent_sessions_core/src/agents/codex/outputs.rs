//! How a call went, by the text of its output. There is no flag for it.

use std::time::Duration;

use crate::agents::dialects::exit_code;
use crate::json::{Json, Parser, unescape};
use crate::model::{Part, ToolStatus, Want};

const HEADER_STARTS: [&str; 6] =
    ["Chunk ID: ", "Wall time: ", "Exit code: ", "Process exited with code ", "Command: ", "Script "];
/// The header of an output ends with the line `Output:`, after which come the command's own words.
const MOST_HEADER_LINES: usize = 8;
/// More than any header takes, but for one that repeats a long command.
const OPENING_BYTES: usize = 256;
const FAILURES: [&str; 9] = [
    "Script failed\n",
    "apply_patch verification failed",
    "failed to parse function arguments",
    "failed in sandbox",
    "execution error: ",
    "exec_command failed",
    "write_stdin failed",
    "unsupported call: ",
    "tool call error: ",
];
const REFUSALS: [&str; 5] = [
    "exec command rejected by user",
    "patch rejected",
    "rejected by user",
    "user rejected MCP tool call",
    "user cancelled MCP tool call",
];

/// Adds to `result` what one text of its output says.
pub fn read(text: &str, result: &mut Part, want: &Want) {
    let (code, duration) = if text.starts_with('{') { in_report(text) } else { in_header(text) };
    // Of a script's commands, the first that failed is the one to tell of.
    result.exited(code.filter(|_| result.exit_code.is_none_or(|known| known == 0)));
    if want.tool_details && duration.is_some() {
        result.details_mut().duration = duration;
    }
    let is_error = starts_with_any(text, &FAILURES);
    if starts_with_any(text, &REFUSALS) || (is_error && text.contains("rejected by user")) {
        result.status = Some(ToolStatus::Denied);
    } else if text == "aborted"
        || text.starts_with("aborted by user")
        || header(text).any(|line| line == "aborted by user")
    {
        result.status = Some(ToolStatus::Unanswered);
    }
    result.failed |= is_error || result.status == Some(ToolStatus::Denied);
}

/// The start of a long output, if the rest cannot change what [`read`] finds.
pub fn opening(output: Json) -> Option<String> {
    let source = output.source().strip_prefix('"').filter(|source| source.len() > OPENING_BYTES + 1)?;
    let end = (0..=OPENING_BYTES).rfind(|end| source.is_char_boundary(*end))?;
    let start = unescape(&source[..end]);
    let has_header = starts_with_any(&start, &HEADER_STARTS);
    let says_more =
        start.starts_with('{') || starts_with_any(&start, &FAILURES) || (has_header && !start.contains("\nOutput:\n"));
    (!says_more).then_some(start)
}

/// The number under which a command goes on running after its call has been answered.
pub fn running_process(text: &str) -> Option<i64> {
    header(text).find_map(|line| exit_code::after("Process running with session ID ", line))
}

#[inline]
fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.as_bytes().first() == start.as_bytes().first() && text.starts_with(start))
}

fn header(text: &str) -> impl Iterator<Item = &str> {
    let text = if starts_with_any(text, &HEADER_STARTS) { text } else { "" };
    text.lines().take(MOST_HEADER_LINES).take_while(|line| *line != "Output:")
}

fn in_header(text: &str) -> (Option<i64>, Option<Duration>) {
    let code =
        |line| exit_code::after("Process exited with code ", line).or_else(|| exit_code::after("Exit code: ", line));
    let wall_time = |line: &str| {
        let seconds = line.strip_prefix("Wall time")?.trim_start_matches(':').strip_suffix(" seconds")?;
        Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok()
    };
    header(text).fold((None, None), |found, line| (found.0.or_else(|| code(line)), found.1.or_else(|| wall_time(line))))
}

fn in_report(text: &str) -> (Option<i64>, Option<Duration>) {
    let mut parser = Parser::default();
    let report = text.contains("\"exit_code\"").then(|| parser.parse(text).ok()).flatten();
    let [metadata, code] =
        report.filter(|report| report.get("output").exists()).unwrap_or_default().pick(["metadata", "exit_code"]);
    (metadata.get("exit_code").or(code).integer(), metadata.get("duration_seconds").duration_in_seconds())
}
