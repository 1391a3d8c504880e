//! One reading of a session, from its sources to a stream of facts, a batch at a time.

pub mod blocks;
pub mod builder;
mod decoding;
pub mod documents;
pub mod growing;
mod lines;
mod recall;
mod records;
pub mod rows;
mod sink;
mod tail;

use std::collections::VecDeque;
use std::ops::ControlFlow;

pub use lines::{LineFormat, LinePass};
pub use recall::Recall;
pub use records::records;
pub use sink::{Entry, FactSink};

use crate::model::{Fact, Want};
use crate::{Cancelled, Context};

/// A document is read whole, and handed over about this much text at a time, so that the work on it can be stopped.
const BATCH_TEXT_BYTES: usize = 4 * 1024 * 1024;

pub trait Pass: Send {
    /// Adds a batch of facts, and tells whether more may follow. After [`Cancelled`] it can be called again.
    fn advance(&mut self, cx: &Context, out: &mut FactSink) -> Result<bool, Cancelled>;
}

impl<F: FnMut(&Context, &mut FactSink) -> Result<bool, Cancelled> + Send> Pass for F {
    fn advance(&mut self, cx: &Context, out: &mut FactSink) -> Result<bool, Cancelled> {
        self(cx, out)
    }
}

/// A pass of one batch, for a source that is read whole.
pub fn once(mut read: impl FnMut(&Context, &mut FactSink) -> Result<(), Cancelled> + Send + 'static) -> Box<dyn Pass> {
    Box::new(move |cx: &Context, out: &mut FactSink| read(cx, out).map(|()| false))
}

pub fn nothing() -> Box<dyn Pass> {
    once(|_, _| Ok(()))
}

/// One pass, then another.
pub fn chain(first: Box<dyn Pass>, mut second: Box<dyn Pass>) -> Box<dyn Pass> {
    let mut first = Some(first);
    Box::new(move |cx: &Context, out: &mut FactSink| {
        let Some(pass) = &mut first else { return second.advance(cx, out) };
        out.want.live.iter_mut().for_each(|live| live.resume_at = None);
        let had_sequel = std::mem::replace(&mut out.has_sequel, true);
        let has_more = pass.advance(cx, out);
        out.has_sequel = had_sequel;
        if !has_more? {
            first = None;
        }
        Ok(true)
    })
}

/// The size of the next batch of rows or small files, in bytes. Batches start small, so that taking one message stays cheap.
#[derive(Debug, Clone, Copy)]
pub struct BatchSize(usize);

impl BatchSize {
    const FIRST: usize = 32 * 1024;
    const FULL: usize = 2 * 1024 * 1024;
    /// With no work to share out, a batch that stays in the processor's cache is fastest.
    const ALONE: usize = 128 * 1024;
    /// Totals keep next to nothing of what they read, so larger batches cost them no memory.
    const SKIMMING: usize = 16 * 1024 * 1024;

    pub fn new(want: &Want) -> Self {
        Self(if want.messages && (want.containing.is_none() || want.counts_others) {
            Self::FIRST
        } else {
            Self::SKIMMING
        })
    }

    /// Each batch that Ruby asks of a database opens a connection, so the first is already large.
    pub fn for_rows(want: &Want) -> Self {
        Self(Self::new(want).0.max(Self::FULL / 2))
    }

    pub fn take(&mut self, cx: &Context) -> usize {
        let now = self.0;
        self.0 = now.max((now * 2).min(Self::FULL));
        if cx.threads() == 1 { now.min(Self::ALONE) } else { now }
    }
}

/// A pass under way. It holds its file open, and closes it at the end or when dropped.
pub struct Reading {
    pass: Option<Box<dyn Pass>>,
    /// One that has caught up with a live log.
    resting: Option<Box<dyn Pass>>,
    sink: FactSink,
    /// The rest of a batch that was too large.
    waiting: VecDeque<Fact>,
}

impl Reading {
    pub fn new(pass: Box<dyn Pass>, want: &Want) -> Self {
        Self { pass: Some(pass), resting: None, sink: FactSink::new(want.clone()), waiting: VecDeque::new() }
    }

    pub fn is_finished(&self) -> bool {
        self.pass.is_none() && self.waiting.is_empty()
    }

    /// A finished reading of a live log, to read what is added to it. `None` if it would have to start again.
    pub fn continued(mut self) -> Option<Self> {
        Some(Self { pass: Some(self.resting.take()?), ..self })
    }

    /// The next facts, possibly none of them; `None` at the end. Warnings go to the context.
    pub fn next_batch(&mut self, cx: &Context) -> Result<Option<Vec<Fact>>, Cancelled> {
        let Some(mut facts) = self.next_batch_with_warnings(cx)? else { return Ok(None) };
        for fact in facts.extract_if(.., |fact| matches!(fact, Fact::Warning(_))) {
            if let Fact::Warning(warning) = fact {
                cx.report(warning);
            }
        }
        Ok(Some(facts))
    }

    /// For a caller that may stop at any message, and should have heard only of what came before it.
    pub fn next_batch_with_warnings(&mut self, cx: &Context) -> Result<Option<Vec<Fact>>, Cancelled> {
        if self.is_finished() {
            return Ok(None);
        }
        cx.check()?;
        if let Some(pass) = self.pass.as_mut().filter(|_| self.waiting.is_empty()) {
            if !pass.advance(cx, &mut self.sink)? {
                self.resting = self.pass.take().filter(|_| std::mem::take(&mut self.sink.can_go_on));
            }
            self.waiting = self.sink.take().into();
        }
        let mut bytes = 0;
        let fills_batch = |fact: &Fact| {
            let Fact::Message(message) = fact else { return false };
            bytes += message.parts.iter().filter_map(|part| part.text.as_ref()).map(String::len).sum::<usize>();
            bytes >= BATCH_TEXT_BYTES
        };
        Ok(Some(match self.sink.want.messages.then(|| self.waiting.iter().position(fills_batch)).flatten() {
            Some(last) => self.waiting.drain(..=last).collect(),
            None => std::mem::take(&mut self.waiting).into(),
        }))
    }

    /// Visits facts until `visit` breaks.
    pub fn find<T>(
        mut self,
        cx: &Context,
        mut visit: impl FnMut(Fact) -> ControlFlow<T>,
    ) -> Result<Option<T>, Cancelled> {
        while let Some(batch) = self.next_batch(cx)? {
            if let ControlFlow::Break(found) = batch.into_iter().try_for_each(&mut visit) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    pub fn for_each(self, cx: &Context, mut visit: impl FnMut(Fact)) -> Result<(), Cancelled> {
        self.find::<()>(cx, |fact| {
            visit(fact);
            ControlFlow::Continue(())
        })
        .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::model::{Message, Part, Role};

    #[test]
    fn a_large_document_can_be_stopped_between_its_messages_and_taken_up_again() {
        let document = once(|_, out| {
            for _ in 0..5 {
                out.message(Message::new(Role::User, None, vec![Part::text("x".repeat(BATCH_TEXT_BYTES / 2))]));
            }
            Ok(())
        });
        let (cx, mut reading) = (Context::default(), Reading::new(document, &Want::messages()));
        let mut next = |stop| {
            cx.stop_signal().store(stop, Ordering::Relaxed);
            reading.next_batch(&cx).map(|batch| batch.map(|facts| facts.len()))
        };
        let batches = [false, true, false, false, false].map(&mut next);
        assert_eq!(batches, [Ok(Some(2)), Err(Cancelled), Ok(Some(2)), Ok(Some(1)), Ok(None)]);
    }
}
