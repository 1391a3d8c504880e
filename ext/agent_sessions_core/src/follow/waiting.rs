//! Holding back a message that may still change, and all that comes after it.

use std::collections::VecDeque;
use std::time::Duration;

use crate::model::{Message, Role, Settling};

/// After this long with no write, a message that looks whole is taken to be.
pub const PAUSE: Duration = Duration::from_secs(30);
/// After this long with no write, the agent is taken to have died in the middle of its message.
const SILENCE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Waiting {
    messages: VecDeque<Message>,
    /// How many are before the last prompt among them.
    before_prompt: usize,
    /// How many will never be finished, since a later prompt has been answered.
    abandoned: usize,
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn push(&mut self, message: Message) {
        if message.role == Role::Assistant {
            self.abandoned = self.before_prompt;
        } else if !self.is_empty() && message.asked().is_some() {
            self.before_prompt = self.messages.len();
        }
        self.messages.push_back(message);
    }

    /// How long the session has to be left alone for the first message to count as settled.
    pub fn patience(&self) -> Option<Duration> {
        Some(match self.messages.front()?.settling {
            Settling::Unfinished if self.abandoned == 0 => SILENCE,
            Settling::MayContinue if self.messages.len() == 1 => PAUSE,
            _ => Duration::ZERO,
        })
    }

    /// The first message, if it is settled in a session that has been left alone for so long.
    pub fn pop(&mut self, age: Duration) -> Option<Message> {
        self.patience().filter(|patience| *patience <= age)?;
        (self.before_prompt, self.abandoned) = (self.before_prompt.saturating_sub(1), self.abandoned.saturating_sub(1));
        self.messages.pop_front()
    }
}
