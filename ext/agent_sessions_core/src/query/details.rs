//! Looking up the details of many sessions at once, on all cores.

use std::time::Duration;

use super::{ReadableSession, for_each_session};
use crate::model::Timestamp;
use crate::{Cancelled, Context};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Question {
    ProjectPath,
    Title,
    ParentId,
    StartedAt,
    Lifetime,
}

pub enum Answer {
    Text(Option<String>),
    Time(Option<Timestamp>),
    Duration(Option<Duration>),
}

/// For each session, an answer to each question.
pub fn look_up(
    cx: &Context,
    sessions: &[ReadableSession],
    questions: &[Question],
) -> Result<Vec<Vec<Answer>>, Cancelled> {
    for_each_session(cx, sessions, |cx, _, one| questions.iter().map(|question| answer(cx, one, *question)).collect())
}

fn answer(cx: &Context, one: &ReadableSession, question: Question) -> Result<Answer, Cancelled> {
    Ok(match question {
        Question::ProjectPath => Answer::Text(one.project(cx)?),
        Question::Title => Answer::Text(one.title(cx)?),
        Question::ParentId => Answer::Text(one.parent_id(cx)?),
        Question::StartedAt => Answer::Time(one.started_at(cx)?),
        Question::Lifetime => {
            Answer::Duration(one.built_in_agent().map_or(Ok(None), |agent| agent.lifetime(cx, &one.session))?)
        }
    })
}
