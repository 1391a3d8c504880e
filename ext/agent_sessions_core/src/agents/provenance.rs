//! Who put a piece of text in a store, judged from where it lies when no message accounts for it.

use memchr::memmem;

use crate::model::{Origin, Part, PartKind, Role};

/// In order of precedence: a key that was typed and then echoed by a tool counts as typed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    Typed,
    Tool,
    Assistant,
    /// Injected context and bookkeeping.
    Other,
}

/// How the names of files, folders and rows begin.
const PROMPT_PLACES: [&str; 8] = [
    "history.jsonl",
    "prompt_history.",
    "prompt-history.",
    "logs.json",
    "paste-cache",
    "command-history-state.",
    "aiService.prompts",
    "composerDraft",
];
const TOOL_PLACES: [&str; 5] = ["tool-results", "tool-output", "agent-tools", "terminals", "session_diff"];

/// Keys and types in a record, the first that is present deciding.
const RECORD_MARKS: [(&str, Provenance); 20] = [
    (r#""toolUseResult""#, Provenance::Tool),
    (r#""tool_result""#, Provenance::Tool),
    (r#""tool_use""#, Provenance::Tool),
    (r#""tool-result""#, Provenance::Tool),
    (r#""toolResult""#, Provenance::Tool),
    (r#""toolCalls""#, Provenance::Tool),
    (r#""toolCallId""#, Provenance::Tool),
    (r#""toolFormerData""#, Provenance::Tool),
    (r#""functionResponse""#, Provenance::Tool),
    (r#""call_id""#, Provenance::Tool),
    (r#""callID""#, Provenance::Tool),
    (r#""CommandExecution""#, Provenance::Tool),
    (r#""queue-operation""#, Provenance::Typed),
    (r#""queued_command""#, Provenance::Typed),
    (r#""last-prompt""#, Provenance::Typed),
    (r#""user_message""#, Provenance::Typed),
    (r#""user.message""#, Provenance::Typed),
    (r#""user_message_chunk""#, Provenance::Typed),
    (r#""assistant""#, Provenance::Assistant),
    (r#""user""#, Provenance::Typed),
];

impl Provenance {
    pub fn name(self) -> &'static str {
        ["typed", "tool", "assistant", "other"][self as usize]
    }

    pub fn of_part(role: Role, part: &Part) -> Self {
        match (role, part.kind, &part.origin) {
            (Role::Tool, ..) | (_, PartKind::ToolUse | PartKind::ToolResult, _) => Self::Tool,
            (Role::Assistant, ..) | (_, _, Origin::Delegated) => Self::Assistant,
            (Role::User, PartKind::Text, Origin::Typed) => Self::Typed,
            _ => Self::Other,
        }
    }

    /// For a file, a folder or a row that holds only one kind of text.
    pub fn of_place(name: &[u8]) -> Option<Self> {
        let is_in = |places: &[&str]| places.iter().any(|place| name.starts_with(place.as_bytes()));
        is_in(&PROMPT_PLACES).then_some(Self::Typed).or(is_in(&TOOL_PLACES).then_some(Self::Tool))
    }

    /// A guess, which also works on a record that is cut short.
    pub fn of_record(record: &[u8]) -> Self {
        RECORD_MARKS
            .iter()
            .find(|(mark, _)| memmem::find(record, mark.as_bytes()).is_some())
            .map_or(Self::Other, |&(_, provenance)| provenance)
    }
}
