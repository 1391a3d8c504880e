//! Finding text in messages.

mod matcher;
mod session;

use std::sync::Arc;

use strum::{EnumString, IntoStaticStr};

pub use self::matcher::{Excerpt, Matcher};
use self::session::SessionSearch;
use super::{Examine, Member, Period};
use crate::model::{Clues, Message, Part, PartKind, Role, Timestamp, Want};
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

impl Place {
    fn is_dialogue(self) -> bool {
        matches!(self, Self::Prompts | Self::Replies)
    }
}

/// One line of a message.
#[derive(Clone)]
pub struct Quote {
    /// The message's place among the session's. It means nothing in a match that has an `ordinal`.
    pub index: usize,
    pub at: Option<Timestamp>,
    pub role: Role,
    pub place: Place,
    pub excerpt: Excerpt,
}

/// One matching message, with the beginnings of those around it.
pub struct Match {
    pub quote: Quote,
    pub before: Vec<Quote>,
    pub after: Vec<Quote>,
    /// Its place among the session's matches, if the messages were not counted.
    pub ordinal: Option<usize>,
    /// How many of the terms it holds.
    terms: usize,
}

pub struct Criteria {
    /// A session must hold every one, though not in one message.
    terms: Vec<Matcher>,
    places: Vec<Place>,
    period: Period,
    /// What a line of JSON must hold to have any term.
    prefilter: Option<Arc<Clues>>,
    /// How many messages to quote on each side of a match.
    pub neighbours: usize,
    /// One match for each session is enough.
    pub only_sessions: bool,
    /// Messages are counted even where that takes a second reading.
    pub indexed: bool,
}

impl Examine for Arc<Criteria> {
    type Open = SessionSearch;
    type Found = Match;

    fn step_bytes(&self) -> u64 {
        STEP_BYTES
    }

    fn sparse_step_bytes(&self) -> u64 {
        8 * STEP_BYTES
    }

    fn open(&self, cx: &Context, member: &Member) -> Result<SessionSearch, Cancelled> {
        SessionSearch::open(cx, self, &member.readable)
    }

    fn next(&self, cx: &Context, member: &Member, search: &mut SessionSearch) -> Result<Option<Vec<Match>>, Cancelled> {
        search.next(cx, self, &member.readable)
    }
}

impl Criteria {
    pub fn new(terms: Vec<Matcher>, places: Vec<Place>, period: Period) -> Self {
        // A tool's text may be put together from several blocks, or be in another file.
        let prefilter = Matcher::prefilter_for(&terms).filter(|_| !places.contains(&Place::Tools)).map(Arc::new);
        Self { terms, places, period, prefilter, neighbours: 0, only_sessions: false, indexed: false }
    }

    fn every_message(&self) -> Want {
        let tools = self.places.contains(&Place::Tools);
        Want { tool_text: tools, spills: tools, ..Want::dialogue() }
    }

    fn likely_messages(&self) -> Want {
        Want { containing: self.prefilter.clone(), ..self.every_message() }
    }

    fn for_indexes(&self) -> Want {
        if self.neighbours > 0 { self.every_message() } else { Want { counts_others: true, ..self.likely_messages() } }
    }

    /// Marks in `seen` the terms that a message holds, and quotes the first of them.
    fn examine(
        &self,
        message: &Message,
        index: usize,
        fallback: Option<Timestamp>,
        seen: &mut [bool],
    ) -> Option<Match> {
        if message.parts.is_empty() || !self.period.covers(message.at.or(fallback)) {
            return None;
        }
        let mut finds = self.terms.iter().zip(seen).filter_map(|(term, seen)| {
            let found = texts(message).filter(|(place, _)| self.places.contains(place)).find_map(|(place, text)| {
                Some((place, if place == Place::Tools { term.find_in_payload(text) } else { term.find(text) }?))
            });
            found.inspect(|_| *seen = true)
        });
        let (place, excerpt) = finds.next()?;
        let quote = Quote { index, at: message.at, role: message.role, place, excerpt };
        Some(Match { quote, before: Vec::new(), after: Vec::new(), ordinal: None, terms: 1 + finds.count() })
    }

    /// `None` for a message with no prompt, no reply and nothing in a place that is searched.
    fn as_neighbour(&self, message: &Message, index: usize) -> Option<Quote> {
        let is_shown = |place: Place| place.is_dialogue() || self.places.contains(&place);
        let (place, text) = texts(message).find(|(place, text)| is_shown(*place) && !text.trim().is_empty())?;
        Some(Quote { index, at: message.at, role: message.role, place, excerpt: Excerpt::opening(text) })
    }
}

fn texts(message: &Message) -> impl Iterator<Item = (Place, &str)> {
    let both = message.parts.iter().flat_map(|part| texts_of(message.role, part));
    both.filter_map(|(place, text)| Some((place, text?)))
}

fn texts_of(role: Role, part: &Part) -> [(Place, Option<&str>); 2] {
    let (text, none) = (part.text.as_deref(), (Place::Context, None));
    match (part.kind, role) {
        (PartKind::ToolUse | PartKind::ToolResult, _) | (PartKind::Text, Role::Tool) => {
            [(Place::Tools, text), (Place::Tools, part.name.as_deref())]
        }
        (PartKind::Thinking, _) => [(Place::Thinking, text), none],
        (PartKind::Text, Role::Assistant) => [(Place::Replies, text), none],
        (PartKind::Text, Role::User) => {
            [(Place::Prompts, part.asked()), (Place::Context, text.filter(|text| Some(*text) != part.asked()))]
        }
        _ => [(Place::Context, text), none],
    }
}
