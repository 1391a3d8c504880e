//! A sweep that gives once what forks have copied, from the session that did it first where the logs tell.
//!
//! What is marked as a copy waits for the end, and is given only if its original never came.

use foldhash::HashMap;

use super::{Examine, Finds, Member, Progress, ReadableSession, Sweep};
use crate::model::{Ownership, Timestamp};
use crate::{Cancelled, Context};

/// How something is recognised in another session.
#[derive(Debug, Clone, Copy)]
pub struct Identity {
    /// A fingerprint of all that a copy keeps, but for the time.
    pub likeness: u64,
    pub at: Option<Timestamp>,
    /// Whether nothing but a copy can have the same likeness and time. If not, only a mark makes it one.
    pub is_unique: bool,
    pub ownership: Ownership,
}

/// With the thing itself if it is wanted. An original that is not wanted still hides its copies.
pub type Identified<T> = (Identity, Option<T>);

pub struct WithoutCopies<E: Examine> {
    sweep: Sweep<E>,
    /// By likeness: the time, and the number of the session that had it first.
    seen: HashMap<u64, (u32, u32)>,
    current: Option<(Member, u32)>,
    /// The likenesses of each session's wanted copies. `None` once they have been gone through.
    postponed: Option<Vec<(Member, Vec<u64>)>>,
    copies: usize,
}

impl<T, E: Examine<Found = Identified<T>>> WithoutCopies<E> {
    pub fn new(sessions: Vec<ReadableSession>, examiner: E) -> Self {
        Self {
            sweep: Sweep::new(sessions, examiner),
            seen: HashMap::default(),
            current: None,
            postponed: Some(Vec::new()),
            copies: 0,
        }
    }

    /// How many wanted things have been left out as copies.
    pub fn copies(&self) -> usize {
        self.copies
    }

    /// As [`Sweep::step`].
    pub fn step(&mut self, cx: &Context, progress: &Progress) -> Result<Option<Finds<T>>, Cancelled> {
        if let Some(finds) = self.sweep.step(cx, progress)? {
            return Ok(Some(
                finds.into_iter().map(|(member, found)| (member.clone(), self.sift(member, found))).collect(),
            ));
        }
        let Some(postponed) = self.postponed.take() else { return Ok(None) };
        let has_lost_originals =
            |(_, copies): &(Member, Vec<u64>)| copies.iter().any(|copy| !self.seen.contains_key(copy));
        self.sweep.revisit(postponed.into_iter().filter(has_lost_originals).map(|(member, _)| member));
        self.current.iter_mut().for_each(|(_, number)| *number += 1);
        Ok(Some(Vec::new()))
    }

    fn sift(&mut self, member: Member, found: Vec<E::Found>) -> Vec<T> {
        let session = self.current.as_ref().map_or(0, |(last, number)| number + u32::from(!last.is_same(&member)));
        let (mut kept, mut marked) = (Vec::new(), Vec::new());
        for (identity, thing) in found {
            let is_wanted = usize::from(thing.is_some());
            match (identity.ownership, self.postponed.is_some()) {
                (Ownership::Own, true) if self.is_first_original(identity, session) => kept.extend(thing),
                (ownership, true) => {
                    self.copies += is_wanted;
                    marked.extend(thing.filter(|_| ownership == Ownership::Copy).map(|_| identity.likeness));
                }
                (Ownership::Copy, false) if self.seen.entry(identity.likeness).or_insert((0, session)).1 == session => {
                    self.copies = self.copies.saturating_sub(is_wanted);
                    kept.extend(thing);
                }
                (_, false) => {}
            }
        }
        match &mut self.postponed {
            Some(postponed) if !marked.is_empty() => {
                match postponed.last_mut().filter(|(last, _)| last.is_same(&member)) {
                    Some((_, earlier)) => earlier.extend(marked),
                    None => postponed.push((member.clone(), marked)),
                }
            }
            _ => {}
        }
        self.current = Some((member, session));
        kept
    }

    fn is_first_original(&mut self, identity: Identity, session: u32) -> bool {
        let time = identity.at.map_or(0, Timestamp::millis) as u32;
        let mut first = *self.seen.entry(identity.likeness).or_insert((time, session));
        if first.0 != time && identity.is_unique {
            first = *self.seen.entry(identity.likeness ^ (u64::from(time) + 1)).or_insert((time, session));
        }
        first.1 == session || !identity.is_unique
    }
}
