//! When a session began and ended, by its log. A file's own times may be only those of a copy.

use std::ops::ControlFlow;

use super::Agent;
use crate::json::Json;
use crate::model::{Fact, Format, Session, Timestamp, Want};
use crate::source::{document, file, scan};
use crate::{Cancelled, Context};

/// A log may open with records that have no time, such as summaries.
const OPENING_RECORDS: usize = 25;

impl Session {
    /// Whether the start is still to be looked up. A row of a database has said all that it knows.
    pub fn has_unread_start(&self) -> bool {
        self.started_at.is_none() && (self.bytes.is_some() || self.format != Format::Sqlite)
    }
}

impl dyn Agent {
    /// What the listing found, else the first time in the log, else the birth of its file.
    pub fn start_of(&self, cx: &Context, session: &Session) -> Result<Option<Timestamp>, Cancelled> {
        if !session.has_unread_start() {
            return Ok(session.started_at);
        }
        // A subagent with no size lies in its parent's file, whose opening is not its own.
        let has_own_file = session.bytes.is_some();
        if has_own_file && let Some(start) = opening_time(cx, self, session)? {
            return Ok(Some(start));
        }
        let birth = || file::stat(cx, &session.path).filter(|_| has_own_file)?.created().ok().map(Into::into);
        // The messages may be in a file that is not written yet, which is for a reading to report.
        let (first, _) = cx.capture(|| self.message_times(cx, session, &Want::glance(), ControlFlow::Break));
        Ok(first?.or_else(birth))
    }

    /// The times of the earliest and the latest message.
    pub fn time_span(&self, cx: &Context, session: &Session) -> Result<Option<[Timestamp; 2]>, Cancelled> {
        let mut span = None;
        self.message_times(cx, session, &Want::dialogue(), |at| {
            let [first, last] = span.unwrap_or([at; 2]);
            span = Some([if at.millis() < first.millis() { at } else { first }, last.newer(at)]);
            ControlFlow::Continue(())
        })?;
        Ok(span)
    }

    fn message_times(
        &self,
        cx: &Context,
        session: &Session,
        want: &Want,
        mut visit: impl FnMut(Timestamp) -> ControlFlow<Timestamp>,
    ) -> Result<Option<Timestamp>, Cancelled> {
        let look = |fact| match fact {
            Fact::Message(message) => message.at.map_or(ControlFlow::Continue(()), &mut visit),
            _ => ControlFlow::Continue(()),
        };
        cx.ignoring_damage(|| self.read(cx, session, want)?.find(cx, look))
    }
}

fn opening_time(cx: &Context, agent: &dyn Agent, session: &Session) -> Result<Option<Timestamp>, Cancelled> {
    let time_in = |record: Json| agent.start_in(record);
    match session.format {
        Format::Jsonl => scan::first(cx, &session.path, OPENING_RECORDS, time_in),
        Format::Json => Ok(time_in(document::settings(cx, &session.path).root())),
        Format::Sqlite => Ok(None),
    }
}
