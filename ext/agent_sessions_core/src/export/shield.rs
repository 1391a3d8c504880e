//! An export's redaction, for a caller that chooses and lays out the text itself.

use super::printable::printable;
use super::transcript::survey_message;
use crate::model::{Fact, PartKind, Want};
use crate::query::ReadableSession;
use crate::redact::{Redactor, Rules, Survey};
use crate::{Cancelled, Context, Error};

/// Hides what the rules recognise, and every secret that the sessions it has learned give away.
pub struct Shield {
    survey: Survey,
    /// Made from the survey when it is first needed.
    redactor: Option<Redactor>,
}

impl Default for Shield {
    fn default() -> Self {
        Self { survey: Survey::new(Rules { secrets: true, ..Rules::default() }), redactor: None }
    }
}

impl Shield {
    /// Gives the number of messages that it read. A live log may have more by now, which are not safe to show.
    pub fn learn(&mut self, cx: &Context, session: &ReadableSession) -> Result<usize, Cancelled> {
        self.redactor = None;
        let details = cx.about(|| session.uid(), || [session.title(cx), session.project(cx), session.branch(cx)]);
        for detail in details {
            detail?.iter().for_each(|text| self.survey.read(text));
        }
        let mut messages = 0;
        session.for_each(cx, &Want { images: false, ..Want::messages() }, |fact| {
            if let Fact::Message(message) = fact {
                survey_message(&mut self.survey, &message);
                messages += 1;
            }
        })?;
        Ok(messages)
    }

    /// `text` without secrets or terminal codes. A tool's JSON stays JSON.
    pub fn hide(&mut self, text: &str, kind: PartKind) -> Result<String, Error> {
        let redactor = match &mut self.redactor {
            Some(redactor) => redactor,
            none => none.insert(self.survey.finish()?),
        };
        // Dropping a terminal code joins what was around it, so the rules have to come after that.
        Ok(redactor.part_text(kind, &printable(text)).into_owned())
    }
}
