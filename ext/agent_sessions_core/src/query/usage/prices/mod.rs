//! What requests cost: the agent's own figure where it wrote one, else the user's price, else the list's.

mod list;
mod names;
mod rates;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
pub use list::{DATE, load_ahead};
pub use rates::Rates;

use self::list::Schedule;
use self::rates::{PICODOLLARS, Quantities};
use crate::model::{Basis, Tier};
use crate::query::ledger::Line;

const NO_MODEL: &str = "(unknown)";

/// The cost of some requests, and what is missing from it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Estimate {
    /// Whole numbers add up to the same in any order. `None` if nothing had a price.
    picodollars: Option<u128>,
    /// Tokens for which the agent wrote no cost above zero.
    pub uncosted_tokens: u128,
    /// Those of them for which there is no price either.
    pub unpriced_tokens: u128,
    pub unpriced_searches: u128,
    /// Each as a user's price would name it.
    pub unpriced_models: BTreeSet<Arc<str>>,
}

impl Estimate {
    pub fn dollars(&self) -> Option<f64> {
        self.picodollars.map(|amount| amount as f64 / PICODOLLARS)
    }

    pub fn add(&mut self, other: &Self) {
        other.picodollars.into_iter().for_each(|amount| self.charge(amount));
        self.uncosted_tokens = self.uncosted_tokens.saturating_add(other.uncosted_tokens);
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(other.unpriced_tokens);
        self.unpriced_searches += other.unpriced_searches;
        self.unpriced_models.extend(other.unpriced_models.iter().cloned());
    }

    fn charge(&mut self, picodollars: u128) {
        self.picodollars = Some(self.picodollars.unwrap_or(0).saturating_add(picodollars));
    }
}

/// Prices by a model's name, followed by a tier in brackets for any but the standard one.
#[derive(Debug, Clone, Default)]
pub struct UserPrices(pub Vec<(String, Rates)>);

impl UserPrices {
    fn find(&self, model: &str, tier: &str) -> Option<Rates> {
        let at_tier = || self.0.iter().filter_map(|(name, rates)| Some((name.strip_suffix(tier)?, *rates)));
        let exact = at_tier().find(|(name, _)| *name == model);
        exact.or_else(|| at_tier().find(|(name, _)| names::stands_for(name, model))).map(|(_, rates)| rates)
    }
}

enum Source {
    User(Rates),
    List(Schedule),
    Unknown,
}

/// A model and a tier.
type Product = (Option<Arc<str>>, Tier);

/// Prices requests one at a time. It looks each model up once.
pub struct Pricer<'a> {
    user_prices: &'a UserPrices,
    products: IndexMap<Product, (Arc<str>, Source), RandomState>,
    last: usize,
}

impl<'a> Pricer<'a> {
    pub fn new(user_prices: &'a UserPrices) -> Self {
        Self { user_prices, products: IndexMap::default(), last: 0 }
    }

    #[inline]
    pub(in crate::query) fn add(&mut self, sum: &mut Estimate, model: Option<&Arc<str>>, line: &Line) {
        let ((counts, cost), millis, billing) = (line.figures(), line.millis, line.billing);
        if let Some(dollars) = cost.filter(|dollars| *dollars > 0.0) {
            return sum.charge((dollars * PICODOLLARS).round() as u128);
        }
        if billing.basis == Basis::CostedApart {
            return sum.charge(0);
        }
        let quantities = Quantities::of(counts, billing);
        let length = if billing.basis == Basis::OneCall { quantities.prompt_length() } else { 0 };
        let (name, source) = self.product(model, billing.tier);
        let rates = match source {
            Source::User(rates) => Some(&*rates),
            Source::List(schedule) => schedule.rates(millis, length),
            Source::Unknown => None,
        };
        let (amount, unpriced) = rates.unwrap_or(&Rates::NONE).apply(&quantities);
        amount.into_iter().for_each(|amount| sum.charge(amount));
        sum.uncosted_tokens = sum.uncosted_tokens.saturating_add(quantities.tokens());
        if let Some(unpriced) = unpriced {
            sum.unpriced_tokens = sum.unpriced_tokens.saturating_add(unpriced.tokens());
            sum.unpriced_searches += unpriced.searches();
            if !sum.unpriced_models.contains(name) {
                sum.unpriced_models.insert(name.clone());
            }
        }
    }

    #[inline]
    fn product(&mut self, model: Option<&Arc<str>>, tier: Tier) -> &mut (Arc<str>, Source) {
        if !self.products.get_index(self.last).is_some_and(|(known, _)| known.1 == tier && known.0.as_ref() == model) {
            let entry = self.products.entry((model.cloned(), tier));
            self.last = entry.index();
            entry.or_insert_with(|| look_up(self.user_prices, model.map_or(NO_MODEL, |model| model), tier));
        }
        &mut self.products[self.last]
    }
}

fn look_up(user_prices: &UserPrices, model: &str, tier: Tier) -> (Arc<str>, Source) {
    let suffix = if tier == Tier::Standard { String::new() } else { format!(" ({})", <&str>::from(tier)) };
    let listed = || Schedule::of(model, tier).map_or(Source::Unknown, Source::List);
    (format!("{model}{suffix}").into(), user_prices.find(model, &suffix).map_or_else(listed, Source::User))
}
