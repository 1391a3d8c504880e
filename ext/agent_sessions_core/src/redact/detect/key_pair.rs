//! The secret half of a key pair, which has no shape of its own but is kept beside its id.

use super::{AWS_SECRET, Finding, GENERIC, line, shape};

/// The kind of an id, and the kind and length of the secret that goes with it.
const PAIRS: [(&str, &str, usize); 3] =
    [("aws-access-key-id", AWS_SECRET, 40), ("alibaba-access-key-id", GENERIC, 30), ("twilio-key", GENERIC, 32)];
const REACH: usize = 256;

pub fn secret_beside(text: &[u8], id: &Finding) -> Vec<Finding> {
    let Some(&(_, kind, length)) = PAIRS.iter().find(|(kind, ..)| *kind == id.kind) else { return Vec::new() };
    let around = id.range.start.saturating_sub(REACH)..text.len().min(id.range.end + REACH);
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let mut found = Vec::new();
    let mut start = around.start;
    for run in text.get(around).unwrap_or_default().split(|byte| !is_part(byte)) {
        let end = start + run.len();
        let has_diff_mark = run.len() == length + 1 && run.starts_with(b"+") && line::starts_at(text, start + 1);
        let first = start + usize::from(has_diff_mark);
        // The edge of the reach or a dash may have cut the run out of something longer.
        let is_cut = |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(|&byte| shape::is_base64(byte));
        if end - first == length
            && shape::is_mixed_case(run)
            && shape::wordiness(run) < 55
            && !shape::is_placeholder(run)
            && !is_cut(Some(end))
            && (!is_cut(start.checked_sub(1)) || line::starts_at(text, start))
        {
            found.push(Finding::new(kind, first..end));
        }
        start = end + 1;
    }
    found
}
