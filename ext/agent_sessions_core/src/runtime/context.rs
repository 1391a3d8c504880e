//! What one call into the core may use: its threads, its stop signal, its diagnostics and the files that it shares.

use std::any::Any;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::{Diagnostics, SharedFiles, executor, fork, lock};
use crate::model::Warning;
use crate::{Cancelled, Error};

/// Belongs to one thread. Each thread that helps with a call has a context of its own.
#[derive(Default)]
pub struct Context {
    /// Cuts files into pieces of this size, so that tests can move the boundaries.
    pub piece_bytes: Option<usize>,
    pub(super) shared_files: SharedFiles,
    stop: Arc<AtomicBool>,
    is_alone: bool,
    diagnostics: RefCell<Diagnostics>,
    resources: RefCell<Vec<Box<dyn Any>>>,
}

impl Context {
    /// Work ends with [`Cancelled`] soon after `stop` is set.
    pub fn new(stop: Arc<AtomicBool>, shared_files: SharedFiles) -> Self {
        Self { stop, shared_files, ..Self::default() }
    }

    /// A context that asks no other thread for help.
    pub fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    pub fn threads(&self) -> usize {
        if self.is_alone { 1 } else { executor::threads() }
    }

    /// Long work calls this often, and never while it holds a lock.
    pub fn check(&self) -> Result<(), Cancelled> {
        fork::pause_point();
        if self.is_stopped() { Err(Cancelled) } else { Ok(()) }
    }

    /// For a loop that ends early with what it has, and leaves the failing to the next [`Self::check`].
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn stop_signal(&self) -> &Arc<AtomicBool> {
        &self.stop
    }

    /// Lends something that this thread keeps for the length of the call, such as a database connection.
    pub fn with_resource<R: Any + Default, T>(&self, work: impl FnOnce(&mut R) -> T) -> T {
        let kept = self.resources.borrow_mut().extract_if(.., |kept| kept.is::<R>()).next();
        let mut resource: Box<R> = kept.and_then(|kept| kept.downcast().ok()).unwrap_or_default();
        let result = work(&mut resource);
        self.resources.borrow_mut().push(resource);
        result
    }
}

/// The one sink for what could not be read. Whoever made the context takes it from there to the user.
impl Context {
    pub fn report(&self, warning: Warning) {
        self.diagnostics.borrow_mut().push(warning);
    }

    pub fn report_all(&self, diagnostics: Diagnostics) {
        if !diagnostics.is_empty() {
            self.diagnostics.borrow_mut().append(diagnostics);
        }
    }

    /// The value, or else `None` once the failure has been reported.
    pub fn or_report<T>(&self, result: Result<T, Error>) -> Result<Option<T>, Cancelled> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) => {
                self.report(error.into_warning()?);
                Ok(None)
            }
        }
    }

    pub fn take_diagnostics(&self) -> Diagnostics {
        self.diagnostics.take()
    }

    /// Runs `work`, and hands over what it reported instead of keeping it.
    pub fn capture<T>(&self, work: impl FnOnce() -> T) -> (T, Diagnostics) {
        let earlier = self.diagnostics.take();
        let result = work();
        (result, self.diagnostics.replace(earlier))
    }

    /// Runs `work`, and names `owner` in what it reports.
    pub fn about<T>(&self, owner: impl FnOnce() -> String, work: impl FnOnce() -> T) -> T {
        let (result, mut met) = self.capture(work);
        if !met.is_empty() {
            met.assign_to(&owner().into());
            self.report_all(met);
        }
        result
    }

    /// For a look at a log that is not the reading of it. Only what is unreadable is reported.
    pub fn ignoring_damage<T>(&self, work: impl FnOnce() -> T) -> T {
        let (result, met) = self.capture(work);
        self.report_all(met.only_unreadable());
        result
    }
}

impl Context {
    /// Runs `work` on up to `wanted` threads, this one among them, and gathers what each returns.
    pub fn spread<T: Send>(&self, wanted: usize, work: impl Fn(&Context) -> T + Sync) -> Vec<T> {
        let helpers = wanted.min(self.threads()).saturating_sub(1);
        if helpers == 0 {
            return vec![work(self)];
        }
        let (stop, shared_files, piece_bytes) = (&self.stop, &self.shared_files, self.piece_bytes);
        let outcomes = Mutex::new(Vec::new());
        executor::together(helpers, || {
            let cx = Self { piece_bytes, ..Self::new(stop.clone(), shared_files.clone()).alone() };
            let result = work(&cx);
            lock(&outcomes).push((result, cx.take_diagnostics()));
        });
        let (results, diagnostics): (Vec<_>, Vec<_>) = lock(&outcomes).drain(..).unzip();
        diagnostics.into_iter().for_each(|met| self.report_all(met));
        results
    }

    /// Maps `items`, with a thread for every `per_thread` of them. Results and diagnostics are in the items' order.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        per_thread: usize,
        each: impl Fn(&Context, &T) -> Result<R, Cancelled> + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        self.map_in_turn(items, items.len() / per_thread.max(1), |turn| turn, each)
    }

    /// [`Self::map`] for items of very different sizes, so that no thread is left alone with a large one at the end.
    pub fn map_largest_first<T: Sync, R: Send>(
        &self,
        items: &[T],
        size: impl Fn(&T) -> u64,
        each: impl Fn(&Context, &T) -> Result<R, Cancelled> + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        let mut order = Vec::from_iter(0..items.len());
        order.sort_by_key(|index| Reverse(size(&items[*index])));
        self.map_in_turn(items, items.len(), |turn| order.get(turn).copied().unwrap_or(turn), each)
    }

    fn map_in_turn<T: Sync, R: Send>(
        &self,
        items: &[T],
        threads: usize,
        index_at: impl Fn(usize) -> usize + Sync,
        each: impl Fn(&Context, &T) -> Result<R, Cancelled> + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        let next = AtomicUsize::new(0);
        let shares = self.spread(threads, |cx| {
            let (mut results, mut diagnostics) = (Vec::new(), Vec::new());
            loop {
                let index = index_at(next.fetch_add(1, Ordering::Relaxed));
                let Some(item) = items.get(index) else { return Ok((results, diagnostics)) };
                cx.check()?;
                let (result, met) = cx.capture(|| each(cx, item));
                results.push((index, result?));
                if !met.is_empty() {
                    diagnostics.push((index, met));
                }
            }
        });
        let mut ordered: Vec<Option<R>> = std::iter::repeat_with(|| None).take(items.len()).collect();
        let mut all_met = Vec::new();
        for share in shares {
            let (results, diagnostics) = share?;
            results.into_iter().for_each(|(index, result)| ordered[index] = Some(result));
            all_met.extend(diagnostics);
        }
        all_met.sort_by_key(|(index, _)| *index);
        all_met.into_iter().for_each(|(_, met)| self.report_all(met));
        Ok(ordered.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::WarningKind;

    #[test]
    fn what_workers_report_arrives_in_order_and_with_its_owner() {
        let (cx, numbers) = (Context::default(), Vec::from_iter(0..500));
        let doubled = cx.map(&numbers, 1, |cx, number| {
            cx.about(|| format!("s{number}"), || cx.report(Warning::new(WarningKind::Damaged, "bad".into())));
            Ok(number * 2)
        });
        assert_eq!(doubled, Ok(numbers.iter().map(|number| number * 2).collect()));
        let owners = Vec::from_iter(cx.take_diagnostics().iter().map(|met| met.owner.as_deref().unwrap().to_owned()));
        assert_eq!(owners, Vec::from_iter(numbers.iter().map(|number| format!("s{number}"))));
    }
}
