//! One reading of a session, from its sources to a stream of facts, a batch at a time.

pub mod blocks;
pub mod builder;
mod decoding;
pub mod documents;
pub mod growing;
mod lines;
mod records;
pub mod rows;
mod sink;

use std::ops::ControlFlow;

pub use lines::{LineFormat, LinePass};
pub use records::records;
pub use sink::{Entry, FactSink};

use crate::model::{Fact, Want};
use crate::{Cancelled, Context};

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
        if !pass.advance(cx, out)? {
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
        Self(if want.messages && want.containing.is_none() { Self::FIRST } else { Self::SKIMMING })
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
    sink: FactSink,
}

impl Reading {
    pub fn new(pass: Box<dyn Pass>, want: &Want) -> Self {
        Self { pass: Some(pass), sink: FactSink::new(want.clone()) }
    }

    pub fn is_finished(&self) -> bool {
        self.pass.is_none()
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
        let Some(pass) = &mut self.pass else { return Ok(None) };
        cx.check()?;
        if !pass.advance(cx, &mut self.sink)? {
            self.pass = None;
        }
        Ok(Some(self.sink.take()))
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
