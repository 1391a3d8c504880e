//! What to call a session.

use std::ops::ControlFlow;

use crate::Context;
use crate::agents::Lookup;
use crate::model::Fact;
use crate::read::Reading;

/// The best of the titles in a log.
pub fn recorded(cx: &Context, titles: Reading) -> Lookup {
    let mut best = (0, None);
    titles.for_each(cx, |fact| match fact {
        Fact::Title { rank, text } if rank >= best.0 => best = (rank, Some(text)),
        _ => {}
    })?;
    Ok(best.1)
}

/// The first prompt that is more than a bare command such as `/clear`.
pub fn first_prompt(cx: &Context, messages: Reading) -> Lookup {
    let mut command = None;
    let prompt = messages.find(cx, |fact| {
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
