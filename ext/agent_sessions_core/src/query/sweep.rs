//! Going through many sessions a step at a time, on all cores, so that the first finds come before the last is opened.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{LARGE_BYTES, Progress, ReadableSession};
use crate::{Cancelled, Context};

const FIRST_STEP_BYTES: u64 = 2 * 1024 * 1024;
/// What a session counts for at least, and when its size is not known.
const SESSION_BYTES: u64 = 64 * 1024;
const FEW_FINDS: usize = 200;

/// A listed session, or a subagent under one.
#[derive(Clone)]
pub struct Member {
    /// The index of the listed session.
    pub index: usize,
    pub readable: Arc<ReadableSession>,
    /// For a subagent, the listed session.
    pub listed: Option<Arc<ReadableSession>>,
}

/// What a sweep does with each session.
pub trait Examine: Sync {
    type Open: Send;
    type Found: Send;

    /// How much one step reads at most. All that it finds there is in memory at once.
    fn step_bytes(&self) -> u64;

    /// The same after a step that found little. A core idles at the end of each step, so fewer are faster.
    fn sparse_step_bytes(&self) -> u64 {
        self.step_bytes()
    }

    fn open(&self, cx: &Context, member: &Member) -> Result<Self::Open, Cancelled>;

    /// What is in the next batch; `None` at the end. After [`Cancelled`] it can be called again.
    fn next(&self, cx: &Context, member: &Member, open: &mut Self::Open)
    -> Result<Option<Vec<Self::Found>>, Cancelled>;
}

/// What one step found, by session.
pub type Finds<T> = Vec<(Member, Vec<T>)>;

pub struct Sweep<E: Examine> {
    examiner: E,
    waiting: VecDeque<Member>,
    /// A large session that is being read a batch at a time.
    open: Option<(Member, E::Open)>,
    step_bytes: u64,
    /// The sessions have been read once, so their subagents, their progress and their damage are known.
    is_second_round: bool,
}

impl<E: Examine> Sweep<E> {
    pub fn new(sessions: Vec<ReadableSession>, examiner: E) -> Self {
        let repeats = ReadableSession::repeats(&sessions);
        let distinct = sessions.into_iter().enumerate().filter(|(index, _)| !repeats[*index]);
        let waiting =
            distinct.map(|(index, readable)| Member { index, readable: Arc::new(readable), listed: None }).collect();
        Self { examiner, waiting, open: None, step_bytes: FIRST_STEP_BYTES, is_second_round: false }
    }

    /// Goes through some sessions again, once it has ended.
    pub fn revisit(&mut self, members: impl IntoIterator<Item = Member>) {
        self.waiting.extend(members);
        self.is_second_round = true;
    }

    /// The next finds, in the order of the sessions; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn step(&mut self, cx: &Context, progress: &Progress) -> Result<Option<Finds<E::Found>>, Cancelled> {
        if self.is_second_round {
            cx.ignoring_damage(|| self.advance(cx, &Progress::default()))
        } else {
            self.advance(cx, progress)
        }
    }

    fn advance(&mut self, cx: &Context, progress: &Progress) -> Result<Option<Finds<E::Found>>, Cancelled> {
        let (examiner, with_subagents) = (&self.examiner, !self.is_second_round);
        if let Some(member) = self.waiting.front().filter(|member| self.open.is_none() && member.is_large()).cloned() {
            let open = || Ok((member.subagents(cx, with_subagents)?, examiner.open(cx, &member)?));
            let (subagents, open) = cx.about(|| member.readable.uid(), open)?;
            self.waiting.pop_front();
            subagents.into_iter().rev().for_each(|subagent| self.waiting.push_front(subagent));
            progress.advance(usize::from(member.listed.is_none()));
            self.open = Some((member, open));
        }
        if let Some((member, open)) = &mut self.open {
            let found = cx.about(|| member.readable.uid(), || examiner.next(cx, member, open))?;
            let finds = Vec::from_iter(found.map(|found| (member.clone(), found)));
            self.open.take_if(|_| finds.is_empty());
            return Ok(Some(finds));
        }
        let mut bytes = 0;
        let fits = |member: &&Member| {
            let before = bytes;
            bytes += member.bytes();
            !member.is_large() && before < self.step_bytes
        };
        let members = Vec::from_iter(self.waiting.iter().take_while(fits));
        let size = |member: &&Member| member.bytes();
        let finds =
            cx.map_largest_first(&members, size, |cx, member| examine_family(cx, examiner, member, with_subagents))?;
        progress.advance(self.waiting.drain(..finds.len()).filter(|member| member.listed.is_none()).count());
        let is_sparse = finds.iter().flatten().map(|(_, found)| found.len()).sum::<usize>() <= FEW_FINDS;
        let most = if is_sparse { examiner.sparse_step_bytes() } else { examiner.step_bytes() };
        self.step_bytes = (self.step_bytes * 4).min(most);
        Ok((!finds.is_empty()).then(|| finds.into_iter().flatten().collect()))
    }
}

fn examine_family<E: Examine>(
    cx: &Context,
    examiner: &E,
    listed: &Member,
    with_subagents: bool,
) -> Result<Finds<E::Found>, Cancelled> {
    let mut finds = Vec::new();
    for member in
        std::iter::once(listed).chain(&cx.about(|| listed.readable.uid(), || listed.subagents(cx, with_subagents))?)
    {
        let read = || {
            let (mut open, mut found) = (examiner.open(cx, member)?, Vec::new());
            while let Some(more) = examiner.next(cx, member, &mut open)? {
                found.extend(more);
            }
            Ok(found)
        };
        let found = cx.about(|| member.readable.uid(), read)?;
        finds.extend((!found.is_empty()).then(|| (member.clone(), found)));
    }
    Ok(finds)
}

impl Member {
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.readable, &other.readable)
    }

    fn bytes(&self) -> u64 {
        self.readable.session.bytes.unwrap_or(0).max(SESSION_BYTES)
    }

    fn is_large(&self) -> bool {
        self.bytes() >= LARGE_BYTES
    }

    fn subagents(&self, cx: &Context, wanted: bool) -> Result<Vec<Self>, Cancelled> {
        let all = if wanted && self.listed.is_none() { self.readable.unlisted_descendants(cx)? } else { Vec::new() };
        let member =
            |readable| Self { index: self.index, readable: Arc::new(readable), listed: Some(self.readable.clone()) };
        Ok(all.into_iter().map(member).collect())
    }
}
