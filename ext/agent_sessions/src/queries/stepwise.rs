//! A query that Ruby takes a step at a time. Its steps share their files and their diagnostics.

use agent_sessions_core::runtime::{Diagnostics, SharedFiles};
use agent_sessions_core::{Context, Error as CoreError};
use magnus::{Error, Ruby};

use crate::gvl;
use crate::slot::Slot;

pub struct Stepwise<Q>(Slot<(Q, SharedFiles, Diagnostics)>);

impl<Q: Send> Stepwise<Q> {
    pub fn new(query: Q) -> Self {
        Self(Slot::new((query, SharedFiles::default(), Diagnostics::default())))
    }

    pub fn start<E: Into<CoreError>>(
        ruby: &Ruby,
        open: impl FnMut(&Context) -> Result<Q, E> + Send,
    ) -> Result<Self, Error> {
        let shared_files = SharedFiles::default();
        let (query, met) = gvl::release(ruby, &shared_files, open)?;
        Ok(Self(Slot::new((query, shared_files, met))))
    }

    /// `None` at the end.
    pub fn step<T: Send, E: Into<CoreError>>(
        &self,
        ruby: &Ruby,
        step: impl Fn(&mut Q, &Context) -> Result<Option<T>, E> + Sync,
    ) -> Result<Option<T>, Error> {
        self.0.with(ruby, |(query, shared_files, all_met)| {
            let (found, met) = gvl::release(ruby, shared_files, |cx| step(query, cx))?;
            all_met.append(met);
            Ok(found)
        })
    }

    /// Hands over what has gone wrong since the last account. `None` once it is closed.
    pub fn account<T>(
        &self,
        ruby: &Ruby,
        give: impl FnOnce(&Q, Diagnostics) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.0.with(ruby, |(query, _, met)| give(query, met.take_news()).map(Some))
    }

    pub fn close(&self) {
        self.0.close();
    }
}
