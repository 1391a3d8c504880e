//! Reading counts, costs and times out of JSON.

use std::time::Duration;

use num_bigint::BigInt;

use super::{Cost, Count, Timestamp, Usage, Zone};
use crate::json::{Json, Kind};

/// No count is this long, and converting one takes time in the square of its length.
const MAX_COUNT_DIGITS: usize = 1000;

impl Json<'_> {
    #[inline(always)]
    pub fn count(self) -> Option<Count> {
        match self.short_integer() {
            Some(count) => Some(Count::Small(count)),
            None if self.exists() => self.any_count(),
            None => None,
        }
    }

    fn any_count(self) -> Option<Count> {
        let is_big = self.kind() == Kind::Integer && self.source().len() <= MAX_COUNT_DIGITS;
        let big = || is_big.then(|| self.source().parse::<BigInt>().ok())?;
        let impossible = matches!(self.kind(), Kind::Integer | Kind::Float).then_some(Count::IMPOSSIBLE);
        self.integer().map(Count::Small).or_else(|| big().map(Count::from)).or(impossible)
    }

    /// A count that only refines a price. What is no count is 0, and what is too large is `most`.
    #[inline]
    pub fn count_up_to<T: TryFrom<i64>>(self, most: T) -> T {
        if self.exists() { self.integer().unwrap_or(0).max(0) } else { 0 }.try_into().unwrap_or(most)
    }

    pub fn cost(self) -> Option<Cost> {
        let whole = self.integer().filter(|_| self.kind() == Kind::Integer);
        whole.map(Cost::Whole).or_else(|| self.number().map(Cost::Fraction))
    }

    /// An ISO 8601 string.
    pub fn time(self) -> Option<Timestamp> {
        Timestamp::parse(&self.as_str()?)
    }

    /// An ISO 8601 string, or seconds or milliseconds since 1970. A number too small to be either is no time.
    pub fn any_time(self, zone: Zone) -> Option<Timestamp> {
        match self.number() {
            Some(1e11..) => self.millis(zone),
            Some(seconds @ 1e8..) => Timestamp::from_millis(seconds * 1000.0, zone),
            _ => self.time(),
        }
    }

    /// A length of time that is given in seconds.
    pub fn duration_in_seconds(self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.number()?).ok()
    }

    pub fn duration_in_millis(self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.number()? / 1000.0).ok()
    }

    /// Milliseconds since 1970.
    pub fn millis(self, zone: Zone) -> Option<Timestamp> {
        Timestamp::from_millis(self.number()?, zone)
    }
}

impl Usage {
    /// The counts under five keys of `object`: input, output, cache reads, cache writes and reasoning.
    #[inline(always)]
    pub fn under_keys(object: Json, keys: [&str; 5]) -> Self {
        Self::from_json(object.pick(keys))
    }

    /// `map` would not be inlined, and this runs for every request.
    #[inline(always)]
    pub fn from_json([input, output, cache_read, cache_creation, reasoning]: [Json; 5]) -> Self {
        Self::from_counts([
            input.count(),
            output.count(),
            cache_read.count(),
            cache_creation.count(),
            reasoning.count(),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    #[test]
    fn a_count_of_any_length_is_read_exactly() {
        let mut random = fastrand::Rng::with_seed(5);
        let edges = (0..19).flat_map(|power| [10i64.pow(power) - 1, 10i64.pow(power), -(10i64.pow(power))]);
        for number in edges.chain((0..5000).map(|index| random.i64(0..) >> (index % 63))) {
            for after in ["]", ",\"\u{10ffff}\u{10ffff}\"]", ",999999999]"] {
                let document = Document::parse(format!("[{number}{after}")).unwrap();
                assert_eq!(document.root().items().next().unwrap().count(), Some(Count::Small(number)));
            }
        }
    }
}
