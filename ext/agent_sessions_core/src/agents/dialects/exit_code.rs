//! Exit codes that an agent records only as words in a command's output.

/// The code, if `line` is `label` and then a number.
pub fn after(label: &str, line: &str) -> Option<i64> {
    line.strip_prefix(label)?.trim_end().parse().ok()
}

/// The agent writes its note after all that the command printed, which may hold the same words.
pub fn last_line(output: &str) -> &str {
    output.trim_end().lines().next_back().unwrap_or_default()
}
