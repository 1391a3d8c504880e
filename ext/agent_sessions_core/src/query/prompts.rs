//! What the person typed, across sessions.

use super::{Examine, Identified, Identity, Member, Period};
use crate::model::{Fact, Timestamp, Want, fingerprint};
use crate::read::Reading;
use crate::{Cancelled, Context};

const STEP_BYTES: u64 = 256 * 1024 * 1024;

pub struct Prompt {
    /// Its message's place among the session's.
    pub index: usize,
    pub at: Option<Timestamp>,
    pub text: String,
}

/// Those of one reading.
pub fn in_reading(cx: &Context, reading: Reading) -> Result<Vec<Prompt>, Cancelled> {
    let (mut all, mut index) = (Vec::new(), 0);
    reading.for_each(cx, |fact| {
        if let Fact::Message(message) = fact {
            all.extend(message.prompt().map(|text| Prompt { index, at: message.at, text: text.into_owned() }));
            index += 1;
        }
    })?;
    Ok(all)
}

pub struct Prompts(pub Period);

impl Examine for Prompts {
    /// With the number of messages so far.
    type Open = (Reading, usize);
    type Found = Identified<Prompt>;

    fn step_bytes(&self) -> u64 {
        STEP_BYTES
    }

    fn open(&self, cx: &Context, member: &Member) -> Result<Self::Open, Cancelled> {
        // The details tell which messages are copies.
        Ok((member.readable.read(cx, &Want { tool_details: true, ..Want::dialogue() })?, 0))
    }

    fn next(
        &self,
        cx: &Context,
        member: &Member,
        (reading, messages): &mut Self::Open,
    ) -> Result<Option<Vec<Self::Found>>, Cancelled> {
        let Some(facts) = reading.next_batch(cx)? else { return Ok(None) };
        let prompt_in = |fact| {
            let Fact::Message(message) = fact else { return None };
            let (index, at) = (std::mem::replace(messages, *messages + 1), message.at);
            let text = message.prompt()?;
            let likeness = fingerprint((&member.readable.agent, &text)) as u64;
            let identity = Identity { likeness, at, is_unique: at.is_some(), ownership: message.ownership };
            let is_wanted = self.0.covers(at.or(member.readable.session.updated_at));
            Some((identity, is_wanted.then(|| Prompt { index, at, text: text.into_owned() })))
        };
        Ok(Some(facts.into_iter().filter_map(prompt_in).collect()))
    }
}
