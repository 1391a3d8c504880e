//! Secrets that are known only by what was asked for, such as the contents of `config/master.key`.

use std::ops::Range;

use regex::bytes::Regex;

use super::name::{self, Hint};
use super::shape::is_identifier;
use super::value::{self, Form};
use super::{Finding, GENERIC, after, before, contains, leading, line, pattern, trailing};
use crate::runtime::Lazy;

const KEY_FILE: &str = ".key";
#[rustfmt::skip]
pub const ANCHORS: [&str; 15] = [
    // Files that hold a secret and nothing else, and commands that print one.
    KEY_FILE, "_secret.txt", "/run/secrets/", ".vault-token", "vault_pass",
    "rails secret", "rake secret", "gh auth to", "auth:token", "print-access-token",
    // Commands that print the variable named after them.
    "printenv ", "config:get ", "echo $", "echo \"$", "credentials:fetch ",
];
/// Rails makes its keys of this many hex digits, and writes them with no line break.
const RAILS_KEY: usize = 32;
/// How far a key may be from the name of its file. A diff has a few lines of headers between them.
const REACH_BACK: usize = 120;
const REACH_ON: usize = 1024;

/// Where a line of a file or of a command's output begins, also in stored JSON.
static LINE_START: Lazy<Regex> =
    Lazy::new(|| pattern::compile(r#"\n|"(?:contents?|output|stdout|result|text|file_text|new_string)": ?""#));
static HEX: Lazy<Regex> = Lazy::new(|| pattern::compile("[0-9a-f]{32,}"));

/// What kind of secret is asked for at `anchor`, if any.
pub fn hint(text: &[u8], anchor: &Range<usize>) -> Option<Hint> {
    let rest = after(text, anchor.end);
    match text.get(anchor.clone())? {
        [.., b' ' | b'$'] => {
            let variable =
                leading(rest.strip_prefix(b"{").unwrap_or(rest), 80, |byte| is_identifier(byte) || byte == b'.');
            name::hint(variable).filter(|_| variable != b"PWD")
        }
        found if found == KEY_FILE.as_bytes() => {
            let path =
                trailing(before(text, anchor.start), 80, |byte| is_identifier(byte) || b"/\\.*-".contains(&byte));
            let stems = ["master", "production", "staging", "development", "*"];
            let is_file = || stems.iter().any(|stem| path.ends_with(stem.as_bytes())) || path.contains(&b'/');
            let goes_on = rest.first().is_some_and(|&next| is_identifier(next) || b"(?".contains(&next));
            (!goes_on && (is_file() || contains(path, r"credentials\"))).then_some(Hint::Secret)
        }
        b"vault_pass" | b"/run/secrets/" => Some(Hint::Password),
        _ => Some(Hint::Secret),
    }
}

/// The Rails keys on the line that names a key file, and alone on the lines around it.
pub fn find_key_near(text: &[u8], anchor: Range<usize>, horizon: usize) -> Vec<Finding> {
    if text.get(anchor.clone()) != Some(KEY_FILE.as_bytes()) {
        return Vec::new();
    }
    let around = anchor.start.saturating_sub(REACH_BACK)..horizon.min(anchor.end + REACH_ON);
    let runs = HEX.find_iter(text.get(around.clone()).unwrap_or_default());
    let runs = runs.map(|run| around.start + run.start()..around.start + run.end());
    let is_key = |run: &Range<usize>| {
        let between = text.get(anchor.end..run.start).or(text.get(run.end..anchor.start)).unwrap_or_default();
        run.len() == RAILS_KEY && (is_alone(text, run) || is_beside_name(text, run, between))
    };
    runs.filter(is_key).map(|key| Finding::new(GENERIC, key)).collect()
}

/// The secrets in `text`, which is the answer to a request.
pub fn find_in_answer(text: &[u8], hint: Hint) -> Vec<Finding> {
    let starts = std::iter::once(0).chain(LINE_START.find_iter(text).map(|found| found.end()));
    let secret = |start| {
        let start = line::content(text, start);
        let word = leading(after(text, start), usize::MAX, |byte| byte > b' ' && byte != b'"');
        let hex = leading(word, usize::MAX, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).len();
        // Whatever is printed next follows a Rails key at once, and may begin with `default`.
        if (RAILS_KEY..RAILS_KEY + 8).contains(&hex) && word.len() > hex {
            return Some(Finding::new(GENERIC, start..start + RAILS_KEY));
        }
        let is_commit = hex == 40 && line::start(text, start) != Some(0);
        let is_setting = before(word, word.len().saturating_sub(2)).contains(&b'=');
        let is_secret = !is_commit && !is_setting && value::is_secret(word, hint, Form::Loose);
        (is_secret && line::ends_at(text, start + word.len()))
            .then(|| Finding::new(name::kind(b"", hint, word), start..start + word.len()))
    };
    starts.filter_map(secret).collect()
}

fn is_alone(text: &[u8], key: &Range<usize>) -> bool {
    // A shell marks output that has no line break at its end.
    let end = key.end + usize::from(text.get(key.end) == Some(&b'%'));
    let Some(start) = line::start(text, key.start) else { return false };
    let opening = text.get(start.saturating_sub(16)..start).unwrap_or_default();
    let is_line = start == 0 || LINE_START.find_iter(opening).any(|found| found.end() == opening.len());
    is_line && line::content(text, start) == key.start && line::ends_at(text, end)
}

/// As in `config/master.key:KEY` and `echo KEY > config/master.key`, but not in a list of checksums.
fn is_beside_name(text: &[u8], key: &Range<usize>, between: &[u8]) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b" \t\r\n:=\"'`,.)".contains(byte));
    let is_checksum = after(text, key.end).starts_with(b"  ") || before(text, key.start).ends_with(b") = ");
    let is_near = between.len() < REACH_BACK && !between.contains(&b'\n') && !contains(between, "\":");
    is_near && !is_checksum && is_edge(before(text, key.start).last()) && is_edge(text.get(key.end))
}
