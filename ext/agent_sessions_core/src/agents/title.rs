//! What to call a session.

use std::ops::ControlFlow;

use super::jobs::{Lookup, Read};
use crate::model::{Fact, Session, Want};
use crate::read::Reading;
use crate::{Cancelled, Context};

/// The best of the titles in a log.
pub fn recorded(cx: &Context, agent: &(impl Read + ?Sized), session: &Session) -> Lookup {
    let mut best = (0, None);
    look_through::<()>(cx, agent, session, &Want::titles(), |fact| {
        match fact {
            Fact::Title { rank, text } if rank >= best.0 => best = (rank, Some(text)),
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    Ok(best.1)
}

/// The first prompt that is more than a bare command such as `/clear`.
pub fn first_prompt(cx: &Context, agent: &(impl Read + ?Sized), session: &Session) -> Lookup {
    let mut command = None;
    let prompt = look_through(cx, agent, session, &Want::dialogue(), |fact| {
        let Fact::Message(message) = fact else { return ControlFlow::Continue(()) };
        let Some(text) = message.asked().map(|text| text.trim().to_owned()) else { return ControlFlow::Continue(()) };
        if text.starts_with('/') && !text.contains(char::is_whitespace) {
            command.get_or_insert(text);
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(text)
    })?;
    Ok(prompt.or(command))
}

fn look_through<T>(
    cx: &Context,
    agent: &(impl Read + ?Sized),
    session: &Session,
    want: &Want,
    visit: impl FnMut(Fact) -> ControlFlow<T>,
) -> Result<Option<T>, Cancelled> {
    cx.ignoring_damage(|| Reading::new(agent.open(cx, session, want)?, want).find(cx, visit))
}
