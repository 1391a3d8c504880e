//! From messages to what a reader sees: turns by speaker, each tool call with its result, and round trips.
//!
//! Every view of a session is a rendering of this, so that no two can disagree.

mod pairing;
mod round_trips;
pub mod tools;
mod turns;

use std::sync::Arc;

use self::pairing::Pairing;
pub use self::round_trips::{RoundTrip, RoundTrips, TripUsage};
use self::tools::Exchange;
pub use self::turns::Speaker;
use self::turns::Turns;
use crate::model::{Message, Ownership, Part, PartKind, Role, Timestamp};

/// One thing to show, in the order of the log. A tool's result stands with its call.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub item: Item,
    /// Whose turn it is in.
    pub speaker: Speaker,
    pub opens_turn: bool,
    /// The place of its message among those given, from 0.
    pub index: usize,
    /// For a call, the place of the message that has its result.
    pub result_index: Option<usize>,
    pub role: Role,
    pub at: Option<Timestamp>,
    pub model: Option<Arc<str>>,
    pub ownership: Ownership,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    /// Text, thinking, a picture or something unknown.
    Part(Part),
    Tool(Exchange),
}

/// Takes messages, and gives entries as soon as they are complete. It holds little at a time.
#[derive(Default)]
pub struct Conversation {
    turns: Turns,
    pairing: Pairing,
    messages: usize,
}

impl Conversation {
    pub fn push(&mut self, message: Message) {
        let Message { role, at, model, parts, ownership, .. } = message;
        for part in parts {
            let Some(part) = self.pairing.unless_awaited(part, self.messages, at) else { continue };
            let (speaker, opens_turn) = self.turns.place(self.messages, role, &part);
            let item = match part.kind {
                PartKind::ToolUse => Item::Tool(Exchange { call: Some(part), result: None, answered_at: None }),
                PartKind::ToolResult => Item::Tool(Exchange { call: None, result: Some(part), answered_at: at }),
                _ => Item::Part(part),
            };
            self.pairing.push(Entry {
                item,
                speaker,
                opens_turn,
                index: self.messages,
                result_index: None,
                role,
                at,
                model: model.clone(),
                ownership,
            });
        }
        self.messages += 1;
    }

    /// How many messages it has been given.
    pub fn messages(&self) -> usize {
        self.messages
    }

    /// The entries that no later message can change.
    pub fn settled(&mut self) -> impl Iterator<Item = Entry> {
        std::iter::from_fn(|| self.pairing.pop_settled())
    }

    /// All the entries that are left, once the log has ended.
    pub fn rest(&mut self) -> impl Iterator<Item = Entry> {
        std::iter::from_fn(|| self.pairing.pop())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(id: Option<&str>, input: &str) -> Message {
        Message::new(Role::Assistant, None, vec![Part::tool_use(None, id.map(String::from), input.into())])
    }

    fn result(id: Option<&str>, output: &str) -> Message {
        Message::new(Role::User, None, vec![Part::tool_result(id.map(String::from), output.into(), false)])
    }

    fn say(role: Role, text: &str) -> Message {
        Message::new(role, None, vec![Part::text(text.into())])
    }

    fn entries(messages: impl IntoIterator<Item = Message>) -> Vec<Entry> {
        let (mut conversation, mut all) = (Conversation::default(), Vec::new());
        for message in messages {
            conversation.push(message);
            all.extend(conversation.settled());
        }
        all.extend(conversation.rest());
        all
    }

    fn shown(messages: impl IntoIterator<Item = Message>) -> Vec<String> {
        let text = |part: Option<Part>| part.and_then(|part| part.text).unwrap_or_default();
        let line = |entry: Entry| match entry.item {
            Item::Part(part) => text(Some(part)),
            Item::Tool(Exchange { call, result, .. }) => format!("{}>{}", text(call), text(result)),
        };
        entries(messages).into_iter().map(line).collect()
    }

    #[test]
    fn a_result_finds_its_call_across_text_and_other_calls() {
        let (a, b) = (Some("a"), Some("b"));
        let messages = [call(a, "A"), call(b, "B"), say(Role::Assistant, "wait"), result(b, "2"), result(a, "1")];
        assert_eq!(shown(messages), ["A>1", "B>2", "wait"]);
    }

    #[test]
    fn a_call_that_was_never_answered_does_not_take_a_later_ones_result() {
        for id in [Some("a"), None] {
            let messages = [call(id, "A"), say(Role::User, "stop"), call(id, "B"), result(id, "2"), result(id, "3")];
            assert_eq!(shown(messages), ["A>", "stop", "B>2", ">3"]);
        }
    }

    #[test]
    fn calls_with_no_ids_are_answered_in_order() {
        assert_eq!(shown([call(None, "A"), call(None, "B"), result(None, "1"), result(None, "2")]), ["A>1", "B>2"]);
    }

    #[test]
    fn an_unanswered_call_holds_back_only_so_much() {
        let mut conversation = Conversation::default();
        conversation.push(call(Some("a"), "A"));
        let mut settled = 0;
        for _ in 0..100 {
            conversation.push(say(Role::Assistant, &"x".repeat(1 << 20)));
            settled += conversation.settled().count();
        }
        assert_eq!(settled, 101);
        conversation.push(result(Some("a"), "late"));
        assert!(matches!(
            conversation.rest().next().unwrap().item,
            Item::Tool(Exchange { call: None, result: Some(_), .. })
        ));
    }

    #[test]
    fn each_prompt_is_a_turn_and_all_the_steps_of_a_reply_are_one() {
        let a = Some("a");
        let messages =
            [say(Role::User, "1"), say(Role::User, "2"), call(a, ""), result(a, ""), say(Role::Assistant, "3")];
        let turns = Vec::from_iter(entries(messages).iter().map(|entry| (entry.speaker, entry.opens_turn)));
        assert_eq!(
            turns,
            [(Speaker::User, true), (Speaker::User, true), (Speaker::Assistant, true), (Speaker::Assistant, false)]
        );
    }
}
