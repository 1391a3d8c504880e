//! A session that is a log of edits. Any line may change any turn, so nothing is known before the last.

use super::layout;
use super::state::{Edit, State};
use super::turns::Turns;
use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::model::{Format, Message, Session, Want, WarningKind};
use crate::read::builder::MessageBuilder;
use crate::read::{FactSink, LineFormat};
use crate::source::line_filter::Keywords;
use crate::source::line_filter::LineFilter;
use crate::source::{document, scan};
use crate::{Cancelled, Context};

#[derive(Default)]
pub struct Log {
    state: State,
    /// Lines of an unknown kind. They belong to no turn, and follow the last.
    strangers: Vec<Message>,
}

pub enum Line {
    Edit(Edit),
    Stranger(Box<Message>),
}

impl LineFormat for Log {
    type Step = Line;

    fn decode(record: Json, want: &Want) -> Option<Line> {
        match Edit::of(record) {
            Some(edit) => edit.bears_on("requests").then_some(Line::Edit(edit)),
            None => {
                let message = MessageBuilder::new(want).unrecognized("edit of kind", record.get("kind"), None, record);
                Some(Line::Stranger(message.into()))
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
            Line::Stranger(mut message) => {
                out.warn_of_unrecognized(&mut message);
                self.strangers.push(*message);
            }
        }
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.preview(out);
    }

    fn preview(&self, out: &mut FactSink) {
        let (requests, mut turns) = (self.state.list("requests"), Turns::default());
        let count = requests.len();
        for (index, request) in requests.enumerate() {
            out.at_message(index);
            if let Some(request) = out.object(document::from_bytes(request.into()), || format!("message {}", index + 1))
            {
                turns.read(request.root(), index + 1 == count, out);
            }
        }
        self.strangers.iter().for_each(|message| out.message(message.clone()));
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

/// A text at the top of the session. `name` finds the lines that can set it.
pub fn member(cx: &Context, session: &Session, key: &str, name: &'static Keywords) -> Lookup {
    Ok(match session.format {
        Format::Jsonl => replay(cx, session, key, &LineFilter::of(name))?.with_member(key, |it| it.non_blank_string()),
        Format::Json => document::settings(cx, &session.path).root().get(key).non_blank_string(),
        Format::Sqlite => {
            cx.ignoring_damage(|| layout::stored(cx, session))?.unwrap_or_default().root().get(key).non_blank_string()
        }
    })
}
