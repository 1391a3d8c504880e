//! A session's own requests: its turns, without what its subagents spent or a fork copied.

use super::family::{child_ids, neighbour};
use super::turns::{self, Turn};
use crate::model::{Ownership, Request, Session, Timestamp, Usage};
use crate::read::{self, Pass};
use crate::source::document;
use crate::{Cancelled, Context};

pub fn read(session: Session) -> Box<dyn Pass> {
    read::once(move |cx, out| {
        let mut turns = turns::of(cx, &session)?;
        subtract_subagents(cx, &session, &mut turns)?;
        let summary = document::settings(cx, &session.path);
        let [forked_at, parent, model] = summary.root().pick(["forked_at", "parent_session_id", "current_model_id"]);
        let parent_exists = neighbour(cx, &session, &parent.str_or_empty())?.is_some();
        for request in turns.into_iter().flat_map(Turn::requests) {
            let is_copy = request.at.zip(forked_at.time()).is_some_and(|(at, fork)| at.millis() < fork.millis());
            let ownership =
                if is_copy && parent_exists { Ownership::CountedElsewhere } else { Ownership::copy_if(is_copy) };
            out.request(Request { ownership, model: request.model.or_else(|| model.as_shared_str()), ..request });
        }
        Ok(())
    })
}

/// A turn's figure holds its foreground subagents, which are sessions with figures of their own.
fn subtract_subagents(cx: &Context, session: &Session, own: &mut [Turn]) -> Result<(), Cancelled> {
    let mut children: indexmap::IndexSet<String> = own.iter().flat_map(|turn| turn.foreground.clone()).collect();
    children.extend(child_ids(cx, session));
    for id in children {
        let Some(child) = neighbour(cx, session, &id)?.filter(|child| child.path != session.path) else { continue };
        let details = document::settings(cx, &child.path);
        let [created, forked] =
            details.root().pick(["created_at", "forked_at"]).map(|time| time.time().map(Timestamp::millis));
        let mut theirs = cx.ignoring_damage(|| turns::of(cx, &child))?;
        theirs.retain(|turn| turn.at.zip(forked).is_none_or(|(at, forked)| at.millis() >= forked));
        let Some(spent) = Usage::sum(theirs.iter().map(|turn| &turn.usage)) else { continue };
        let ended = theirs.last().and_then(|turn| turn.at).map(Timestamp::millis);
        // Without the events, a subagent was in the foreground if it ended before the turn that it began in.
        let running_at = |time: Option<i64>| own.iter().position(|turn| turn.at.map(Timestamp::millis) >= time);
        let by_time = || running_at(created.or(ended)).filter(|turn| Some(*turn) == running_at(ended));
        let holder = own.iter().position(|turn| turn.foreground.contains(&id)).or_else(by_time);
        if let Some(turn) =
            holder.map(|index| &mut own[index]).filter(|turn| !turn.single_call && turn.usage.holds(&spent))
        {
            turn.usage = std::mem::take(&mut turn.usage).since(&spent);
        }
    }
    Ok(())
}
