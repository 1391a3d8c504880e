//! What a request is charged for, and what each of those things costs.

use crate::model::Billing;

pub const PICODOLLARS: f64 = 1e12;

/// The places in [`Quantities`] and [`Rates`].
pub const INPUT: usize = 0;
pub const CACHE_READ: usize = 1;
pub const CACHE_WRITE: usize = 2;
pub const CACHE_WRITE_1H: usize = 3;
pub const OUTPUT: usize = 4;
pub const SEARCH: usize = 5;

/// Disjoint counts. Reasoning is output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quantities(pub [u128; 6]);

impl Quantities {
    #[inline]
    pub fn of([input, output, cache_read, writes, reasoning]: [u128; 5], billing: Billing) -> Self {
        let one_hour = writes.min(billing.one_hour_writes.into());
        Self([input, cache_read, writes - one_hour, one_hour, output + reasoning, billing.web_searches.into()])
    }

    pub fn prompt_length(&self) -> u128 {
        self.0[..OUTPUT].iter().fold(0, |sum, count| count.saturating_add(sum))
    }

    pub fn tokens(&self) -> u128 {
        self.prompt_length().saturating_add(self.0[OUTPUT])
    }

    pub fn searches(&self) -> u128 {
        self.0[SEARCH]
    }
}

/// In picodollars.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rates {
    /// For one of each of the [`Quantities`]; `None` where there is no price.
    pub(super) each: [Option<u64>; 6],
    pub(super) per_request: u64,
}

impl Rates {
    pub(super) const NONE: Self = Self { each: [None; 6], per_request: 0 };

    /// From dollars for a million tokens of input, cache reads, cache writes, one-hour cache writes and output, and
    /// for a thousand searches.
    pub fn from_dollars(dollars: [Option<f64>; 6]) -> Self {
        let rate = |place: usize| Some(picodollars(dollars[place]? / if place == SEARCH { 1e3 } else { 1e6 }));
        Self { each: std::array::from_fn(rate), per_request: 0 }
    }

    /// The charge, if anything has a price, and what has none, if there is any.
    #[inline]
    pub(super) fn apply(&self, quantities: &Quantities) -> (Option<u128>, Option<Quantities>) {
        let (mut amount, mut unpriced) = (None::<u128>, None::<Quantities>);
        for (place, (count, rate)) in
            quantities.0.iter().zip(&self.each).enumerate().filter(|(_, (count, _))| **count > 0)
        {
            match rate {
                Some(rate) => {
                    let so_far = amount.unwrap_or(self.per_request.into());
                    amount = Some(so_far.saturating_add(count.saturating_mul((*rate).into())));
                }
                None => unpriced.get_or_insert_default().0[place] = *count,
            }
        }
        (amount, unpriced)
    }
}

pub fn picodollars(dollars: f64) -> u64 {
    (dollars * PICODOLLARS).round() as u64
}
