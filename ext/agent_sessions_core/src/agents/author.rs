//! Who put a piece of text in a store, judged from where it lies when no message accounts for it.

use memchr::memmem;
use strum::IntoStaticStr;

use crate::model::{Origin, Part, PartKind, Role};

/// In order of precedence: a key that was typed and then echoed by a tool counts as typed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Author {
    Typed,
    Tool,
    Assistant,
    /// Injected context and bookkeeping.
    Other,
}

impl Author {
    pub fn of_part(role: Role, part: &Part) -> Self {
        match (role, part.kind, &part.origin) {
            (Role::Tool, ..) | (_, PartKind::ToolUse | PartKind::ToolResult, _) => Self::Tool,
            (Role::Assistant, ..) | (_, _, Origin::Delegated) => Self::Assistant,
            (Role::User, PartKind::Text, Origin::Typed) => Self::Typed,
            _ => Self::Other,
        }
    }
}

/// What in an agent's store tells who wrote a text.
#[derive(Debug, Clone, Copy)]
pub struct AuthorClues {
    /// How the names of the files, folders and rows that hold only prompts begin.
    pub typed_places: &'static [&'static str],
    /// The same for those that hold only what went to or came from tools.
    pub tool_places: &'static [&'static str],
    /// Keys and values that only a tool's record has.
    pub tool_marks: &'static [&'static str],
    /// The same for a prompt's record, beyond the role `user`.
    pub typed_marks: &'static [&'static str],
}

impl AuthorClues {
    pub const NONE: Self = Self { typed_places: &[], tool_places: &[], tool_marks: &[], typed_marks: &[] };

    /// For a file, a folder or a row that holds only one kind of text.
    pub fn of_place(&self, name: &[u8]) -> Option<Author> {
        let is_in = |places: &[&str]| places.iter().any(|place| name.starts_with(place.as_bytes()));
        is_in(self.typed_places).then_some(Author::Typed).or(is_in(self.tool_places).then_some(Author::Tool))
    }

    /// A guess, which also works on a record that is cut short.
    pub fn of_record(&self, record: &[u8]) -> Author {
        let has = |mark: &&str| memmem::find(record, format!("\"{mark}\"").as_bytes()).is_some();
        let by_precedence = [
            (self.tool_marks, Author::Tool),
            (self.typed_marks, Author::Typed),
            (&["assistant"], Author::Assistant),
            (&["user"], Author::Typed),
        ];
        by_precedence.into_iter().find(|(marks, _)| marks.iter().any(has)).map_or(Author::Other, |(_, author)| author)
    }
}
