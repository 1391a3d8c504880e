//! Exit codes that an agent records only as words in a command's output.

/// Whether `line` is `label` and then a code other than 0.
pub fn is_failure(line: &str, label: &str) -> bool {
    let code = line.strip_prefix(label).and_then(|code| code.trim_end().parse::<i64>().ok());
    code.is_some_and(|code| code != 0)
}

/// The agent writes its note after all that the command printed, which may hold the same words.
pub fn last_line(output: &str) -> &str {
    output.trim_end().lines().next_back().unwrap_or_default()
}
