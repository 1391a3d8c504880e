//! What to call a session.

use std::ops::ControlFlow;

use super::jobs::{Lookup, Read};
use crate::model::{Fact, Role, Session, Want};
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

/// The first real prompt, else the first slash command. A command that has arguments and gets an answer is a prompt.
pub fn first_prompt(cx: &Context, agent: &(impl Read + ?Sized), session: &Session) -> Lookup {
    let (mut first_command, mut unanswered) = (None, None);
    let prompt = look_through(cx, agent, session, &Want::glance(), |fact| {
        let Fact::Message(message) = fact else { return ControlFlow::Continue(()) };
        match message.asked().map(|text| text.trim().to_owned()) {
            Some(command) if is_command(&command) => {
                unanswered = Some(command.clone()).filter(|command| !is_bare_command(command));
                first_command.get_or_insert(command);
                ControlFlow::Continue(())
            }
            Some(prompt) => ControlFlow::Break(prompt),
            None => match unanswered.take_if(|_| message.role == Role::Assistant) {
                Some(command) => ControlFlow::Break(command),
                None => ControlFlow::Continue(()),
            },
        }
    })?;
    Ok(prompt.or(first_command))
}

/// A path also begins with a slash, but has a second.
pub fn is_command(text: &str) -> bool {
    let name = text.strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next());
    name.is_some_and(|name| !name.contains('/'))
}

/// Such as `/clear`, which says nothing of what a session is about.
pub fn is_bare_command(text: &str) -> bool {
    is_command(text) && !text.trim_end().contains(char::is_whitespace)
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
