//! Scans the parts of a session in order, so that a tool's result is read in the light of its call.

use foldhash::HashMap;

use super::name::Hint;
use super::scan::scan_with;
use super::{Decoded, Finding, request};
use crate::model::{Part, PartKind};

#[derive(Default)]
pub struct Dialogue {
    /// The calls that asked for a secret, by their ids.
    requests: HashMap<Option<String>, Hint>,
}

impl Dialogue {
    /// The secrets in `part`, whose text is left in `decoded`.
    pub fn scan(&mut self, part: &Part, decoded: &mut Decoded) -> Vec<Finding> {
        decoded.read(part.text.as_deref().unwrap_or_default().as_bytes());
        let asked = self.requests.get(&part.call_id).filter(|_| part.kind == PartKind::ToolResult);
        let answers = asked.map(|&hint| request::find_in_answer(decoded.bytes(), hint));
        let scan = scan_with(decoded, |_| true, answers.unwrap_or_default());
        if part.kind == PartKind::ToolUse {
            match scan.request {
                Some(hint) => self.requests.insert(part.call_id.clone(), hint),
                None => self.requests.remove(&part.call_id),
            };
        }
        scan.findings
    }
}
