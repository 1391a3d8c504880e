//! What a program stores between two readings: counts, offsets and hashes, and no text of the log.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::{Message, PartKind, Place};

const PREFIX: &str = "as";
/// Increase this when a field or a hash changes. The earlier versions must still be read.
const VERSION: u32 = 1;

/// How many messages there have been, and a hash of them all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    hash: u64,
}

impl Tally {
    /// What a tool printed is left out, since agents prune it later and delete the files that it spilled to.
    pub fn add(&mut self, message: &Message) {
        let mut mix = |text: &str| self.hash = xxh3_64_with_seed(text.as_bytes(), self.hash);
        mix(message.role.into());
        for part in &message.parts {
            mix(part.kind.into());
            mix(part.call_id.as_deref().unwrap_or_default());
            mix(part.text.as_deref().filter(|_| part.kind != PartKind::ToolResult).unwrap_or_default());
        }
        self.count += 1;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    session: u32,
    pub given: Tally,
    /// Of the session's files when they were last read to the end.
    pub stamp: u64,
    /// When to read them again even if they have not changed, in seconds since 1970; 0 for never.
    pub due: u64,
    /// A place to resume at, and the messages before it.
    pub shortcut: Option<(Place, Tally)>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCursor {
    #[error("that is not a cursor")]
    Nonsense,
    #[error("the cursor needs a newer agent_sessions")]
    Newer,
    #[error("the cursor is of another session, or of a reader with another include_events")]
    Foreign,
}

impl Cursor {
    /// Before the first message. `session` names the session, and whatever else decides which messages it has.
    pub fn start(session: &[u8]) -> Self {
        Self { session: xxh3_64(session) as u32, ..Self::default() }
    }

    pub fn parse(text: &str, session: &[u8]) -> Result<Self, BadCursor> {
        let (body, checksum) = text.trim().rsplit_once('.').ok_or(BadCursor::Nonsense)?;
        let (version, fields) =
            body.strip_prefix(PREFIX).and_then(|rest| rest.split_once('.')).ok_or(BadCursor::Nonsense)?;
        if version.parse().is_ok_and(|version: u32| version > VERSION) {
            return Err(BadCursor::Newer);
        }
        let numbers = fields.split('.').map(|field| u64::from_str_radix(field, 16).ok()).collect::<Option<Vec<_>>>();
        let numbers = numbers.filter(|_| checksum == checksum_of(body)).ok_or(BadCursor::Nonsense)?;
        let (&[owner, count, hash, stamp, due], rest) = numbers.split_first_chunk().ok_or(BadCursor::Nonsense)?;
        let shortcut = match *rest {
            [] => None,
            [end, checksum, context, line, count, hash] => {
                Some((Place { end, checksum: checksum as u32, context, line }, Tally { count, hash }))
            }
            _ => return Err(BadCursor::Nonsense),
        };
        let cursor = Self { given: Tally { count, hash }, stamp, due, shortcut, ..Self::start(session) };
        if owner == u64::from(cursor.session) { Ok(cursor) } else { Err(BadCursor::Foreign) }
    }

    pub fn to_text(self) -> String {
        let always = [self.session.into(), self.given.count, self.given.hash, self.stamp, self.due];
        let shortcut = self
            .shortcut
            .map(|(at, before)| [at.end, at.checksum.into(), at.context, at.line, before.count, before.hash]);
        let fields = always.into_iter().chain(shortcut.into_iter().flatten());
        let body = fields.fold(format!("{PREFIX}{VERSION}"), |text, field| format!("{text}.{field:x}"));
        format!("{body}.{}", checksum_of(&body))
    }

    pub fn restarted(self) -> Self {
        Self { session: self.session, ..Self::default() }
    }
}

fn checksum_of(body: &str) -> String {
    format!("{:x}", crc32fast::hash(body.as_bytes()))
}
