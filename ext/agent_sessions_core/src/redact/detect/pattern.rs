//! Compiles the rules' patterns. All are constants, and a test forces each.

use regex::bytes::Regex;

/// What a tool puts before each line of a file that it shows, in the order in which they are tried:
/// a time, `path:12:` and `path-12-` from grep, `path:` from grep without numbers, a line number,
/// and the name of a service in a combined log.
const LABEL: &str = r"(?x:
    \d{4}-\d\d-\d\dT[\d:.]+Z\x20
  | [\w./@~+-]+:\d+:
  | [\w./@~+-]*?(?:[./][\w-]*?|file)-\d+-
  | [\w./@~+-]*\.[a-z]{2,10}[:-]
  | \x20*\d{1,7}(?:\xE2\x86\x92|\t|\x20*(?:\||\xE2\x94\x82)\x20?|\x20)
  | \x20*L?[1-9]\d{0,6}(?::\x20?|-)
  | [\w.-]+\x20+\|\x20
)";
/// The marks of a diff, a quotation, a comment or a box.
const MARK: &str = r"(?:[+>-]|<\x20|\x20*(?:#|//|\xE2\x94\x82))";

/// Writes out the signs that patterns use: `⇥` for the margin and indentation of a line, and `⏎`
/// for a line break with those after it.
pub fn expand(pattern: &str) -> String {
    let margin = format!(r"(?:[+-]?{LABEL}{{0,2}}{MARK}?[ \t]*)");
    format!("(?-u){}", pattern.replace('⏎', r"(?:[ \t]*\\?\r?\n⇥)").replace('⇥', &margin))
}

pub fn compile(pattern: &str) -> Regex {
    Regex::new(&expand(pattern)).expect("a constant pattern compiles")
}
