//! A session that is a log of edits. Any line may change any turn, so nothing is known before the last.

use super::state::{Edit, State};
use super::turns::Turns;
use crate::json::Json;
use crate::model::{Message, Session, Want, WarningKind};
use crate::read::builder::MessageBuilder;
use crate::read::{FactSink, LineFormat};
use crate::source::line_filter::LineFilter;
use crate::source::{document, scan};
use crate::{Cancelled, Context};

#[derive(Default)]
pub struct Log {
    state: State,
    /// Lines of an unknown kind. They belong to no turn, and follow the last.
    unrecognized: Vec<Message>,
}

pub enum Line {
    Edit(Edit),
    Unrecognized(Box<Message>),
}

impl LineFormat for Log {
    type Step = Line;

    fn decode(record: Json, want: &Want) -> Option<Line> {
        match Edit::of(record) {
            Some(edit) => edit.bears_on("requests").then_some(Line::Edit(edit)),
            None => {
                let message = MessageBuilder::new(want).unrecognized("edit of kind", record.get("kind"), None, record);
                Some(Line::Unrecognized(message.into()))
            }
        }
    }

    fn fold(&mut self, line: Line, out: &mut FactSink) {
        match line {
            Line::Edit(edit) => {
                if !self.state.apply(edit) {
                    out.warn(WarningKind::Damaged, format!("{} changes something that the log lacks", out.place()));
                }
            }
            // It may have changed the counts too, so every pass hears of it.
            Line::Unrecognized(mut message) => {
                out.warn_of_unrecognized(&mut message);
                self.unrecognized.push(*message);
            }
        }
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.preview(out);
    }

    fn preview(&self, out: &mut FactSink) {
        let (requests, mut turns) = (self.state.list("requests"), Turns::of_log());
        let count = requests.len();
        for (index, request) in requests.enumerate() {
            out.at_message(index);
            if let Some(request) = out.object(document::from_bytes(request.into()), || format!("message {}", index + 1))
            {
                turns.read(request.root(), index + 1 == count, out);
            }
        }
        self.unrecognized.iter().for_each(|message| out.message(message.clone()));
    }
}

/// As much of a log's state as `member` needs. Damage is left for the reading to report.
pub fn replay(cx: &Context, session: &Session, member: &str, filter: &LineFilter) -> Result<State, Cancelled> {
    let mut state = State::default();
    scan::each(cx, &session.path, filter, |_, record| {
        if let Some(edit) = Edit::of(record).filter(|edit| edit.bears_on(member)) {
            state.apply(edit);
        }
    })?;
    Ok(state)
}
