//! Finding text in messages.

use std::sync::Arc;

use strum::{EnumString, IntoStaticStr};

pub use super::matcher::{Excerpt, Matcher};

use super::{Examine, Member, Period};
use crate::model::{Fact, Part, PartKind, Role, Timestamp, Want};
use crate::read::Reading;
use crate::{Cancelled, Context};

const STEP_BYTES: u64 = 64 * 1024 * 1024;

/// The kinds of text that a search can look in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Place {
    Prompts,
    Replies,
    Thinking,
    Tools,
    /// What the agent injected, and system messages.
    Context,
}

/// One matching message.
pub struct Match {
    pub at: Option<Timestamp>,
    pub role: Role,
    pub place: Place,
    pub excerpt: Excerpt,
}

pub struct Criteria {
    pub matcher: Matcher,
    pub places: Vec<Place>,
    pub period: Period,
}

impl Examine for Arc<Criteria> {
    type Open = Reading;
    type Found = Match;

    fn step_bytes(&self) -> u64 {
        STEP_BYTES
    }

    fn open(&self, cx: &Context, member: &Member) -> Result<Reading, Cancelled> {
        let tools = self.places.contains(&Place::Tools);
        // A tool's text may be put together from several blocks, or be in another file.
        let containing = self.matcher.prefilter.clone().filter(|_| !tools);
        member.readable.read(cx, &Want { tool_text: tools, spills: tools, containing, ..Want::dialogue() })
    }

    fn next(&self, cx: &Context, member: &Member, reading: &mut Reading) -> Result<Option<Vec<Match>>, Cancelled> {
        Ok(reading
            .next_batch(cx)?
            .map(|facts| facts.into_iter().filter_map(|fact| self.examine(member, fact)).collect()))
    }
}

impl Criteria {
    fn examine(&self, member: &Member, fact: Fact) -> Option<Match> {
        let Fact::Message(message) = fact else { return None };
        if !self.period.covers(message.at.or(member.readable.session.updated_at)) {
            return None;
        }
        let (place, excerpt) = message.parts.iter().find_map(|part| self.find(message.role, part))?;
        Some(Match { at: message.at, role: message.role, place, excerpt })
    }

    fn find(&self, role: Role, part: &Part) -> Option<(Place, Excerpt)> {
        let look = |place: Place, text: Option<&str>| {
            let text = text.filter(|_| self.places.contains(&place))?;
            Some((
                place,
                if place == Place::Tools { self.matcher.find_in_payload(text) } else { self.matcher.find(text) }?,
            ))
        };
        let text = part.text.as_deref();
        match (part.kind, role) {
            (PartKind::ToolUse | PartKind::ToolResult, _) | (PartKind::Text, Role::Tool) => {
                look(Place::Tools, text).or_else(|| look(Place::Tools, part.name.as_deref()))
            }
            (PartKind::Thinking, _) => look(Place::Thinking, text),
            (PartKind::Text, Role::Assistant) => look(Place::Replies, text),
            (PartKind::Text, Role::User) => look(Place::Prompts, part.asked())
                .or_else(|| look(Place::Context, text.filter(|text| Some(*text) != part.asked()))),
            _ => look(Place::Context, text),
        }
    }
}
