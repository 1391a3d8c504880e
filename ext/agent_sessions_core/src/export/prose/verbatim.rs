//! Text that is to be shown as it is.

/// GitHub's parser takes a longer run of backticks for text, and what is inside it for markup.
pub(super) const LONGEST_TICKS: usize = 80;
/// GitHub's parser takes a longer fence to be this long, so that a shorter one closes it.
pub(super) const LONGEST_FENCE: usize = 255;

/// `text` as a code block, whatever fences it holds.
pub fn fenced(language: &str, text: &str) -> String {
    let text = text.strip_suffix('\n').unwrap_or(text);
    let longest = longest_backticks(text);
    let fence = "`".repeat((longest + 1).clamp(3, LONGEST_FENCE));
    if longest < LONGEST_FENCE {
        return format!("{fence}{language}\n{text}\n{fence}");
    }
    // No fence outruns this one, but a line that is indented by four closes none.
    let indented =
        |line: &str| if line.trim_start().starts_with(&fence) { format!("    {line}") } else { line.to_owned() };
    format!("{fence}{language}\n{}\n{fence}", text.split('\n').map(indented).collect::<Vec<_>>().join("\n"))
}

/// `text` as a code span on one line.
pub fn code_span(text: &str) -> String {
    let ticks = "`".repeat(longest_backticks(text) + 1);
    if ticks.len() > LONGEST_TICKS {
        return plain_line(text);
    }
    let padding = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", text.replace('\n', " "))
}

/// `text` on one line, with no HTML, image, code or link in it but a bare address.
pub fn plain_line(text: &str) -> String {
    let line = text.trim().replace(['\n', '\r'], " ").replace('\\', r"\\").replace('`', r"\`");
    line.replace('<', "&lt;").replace("](", r"]\(").replace("![", r"!\[")
}

fn longest_backticks(text: &str) -> usize {
    let (mut longest, mut run, mut next) = (0, 0, 0);
    for at in memchr::memchr_iter(b'`', text.as_bytes()) {
        run = if at == next { run + 1 } else { 1 };
        (longest, next) = (longest.max(run), at + 1);
    }
    longest
}
