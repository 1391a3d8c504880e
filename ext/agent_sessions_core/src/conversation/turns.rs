//! Whose turn each part falls in.

use crate::model::{Origin, Part, PartKind, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    /// The agent that gave a subagent its task.
    Parent,
    Assistant,
    System,
}

#[derive(Default)]
pub(super) struct Turns {
    /// The speaker, and the message that opened the turn.
    current: Option<(Speaker, usize)>,
}

impl Turns {
    /// The speaker of a part of the message at `index`, and whether the part opens a turn.
    pub fn place(&mut self, index: usize, role: Role, part: &Part) -> (Speaker, bool) {
        let speaker = speaker_of(part, role).or(self.current.map(|(speaker, _)| speaker)).unwrap_or(Speaker::System);
        // Each prompt is a turn, while all the steps of a reply are one.
        let is_prompt = speaker == Speaker::User && part.asked().is_some();
        let opens = self.current.is_none_or(|(current, opener)| current != speaker || (is_prompt && opener != index));
        if opens {
            self.current = Some((speaker, index));
        }
        (speaker, opens)
    }
}

/// `None` for what belongs to the turn that it falls in.
fn speaker_of(part: &Part, role: Role) -> Option<Speaker> {
    match role {
        _ if part.kind == PartKind::ToolResult || part.origin == Origin::Injected => None,
        Role::User if part.origin == Origin::Delegated => Some(Speaker::Parent),
        Role::User => Some(Speaker::User),
        Role::Assistant => Some(Speaker::Assistant),
        Role::System | Role::Unknown => Some(Speaker::System),
        Role::Tool => None,
    }
}
