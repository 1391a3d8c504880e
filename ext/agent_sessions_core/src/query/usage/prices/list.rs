//! List prices, from the `genai-prices` crate. `rake prices` writes the part of its data that is built in.
//!
//! The crate prices one request at a time, in microseconds, and does not show its rates. So they are worked out from a
//! few made-up requests, once for each model, tier and day, and then applied to the real ones.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use foldhash::HashMap;
use genai_prices::{Calculator, PriceCalculation, PriceRequest, Usage, UsageKey};

use super::names;
use super::rates::{CACHE_READ, CACHE_WRITE, CACHE_WRITE_1H, INPUT, OUTPUT, Quantities, Rates, SEARCH, picodollars};
use crate::model::Tier;
use crate::runtime::{executor, lock};

/// The last day on which the crate's data says that a price was verified.
pub const DATE: &str = include_str!("extract/date.txt").trim_ascii();
const PROVIDERS: &str = include_str!("extract/providers.json");

const HALF_HOUR: i64 = 30 * 60;
const DAY: i64 = 24 * 60 * 60;
/// 3000-01-01, after any change of price that the list knows.
const FAR_FUTURE: i64 = 32_503_680_000;
/// Longer than any prompt, so at the dearest rate.
const LONGEST_PROMPT: u128 = 1 << 26;
const LONGEST_NAME: usize = 200;
/// A bit of everything, in amounts such that different rates do not come to the same price.
const SAMPLE: Quantities = Quantities([101, 307, 211, 173, 1009, 7]);

/// The crate has `LazyLock`s, on which a second thread would park. It waits here instead.
static CALCULATOR: Mutex<Option<Calculator>> = Mutex::new(None);

fn with_calculator<T>(work: impl FnOnce(&Calculator) -> T) -> T {
    work(lock(&CALCULATOR).get_or_insert_with(|| Calculator::from_json(PROVIDERS).expect("a test decodes it")))
}

/// Has a worker decode the list, if one is free, while the caller finds the sessions.
pub fn load_ahead() {
    static HAS_BEEN_ASKED: AtomicBool = AtomicBool::new(false);
    if !HAS_BEEN_ASKED.swap(true, Ordering::Relaxed) {
        executor::start(|| with_calculator(|_| ()));
    }
}

/// A model as the list knows it, at one tier.
#[derive(Clone)]
struct Listing {
    provider: Option<String>,
    name: String,
    context: Option<(&'static str, &'static str)>,
}

impl Listing {
    fn new(provider: Option<&str>, name: &str) -> Self {
        Self { provider: provider.map(String::from), name: name.into(), context: None }
    }

    /// The maker's own listing of a model, and its id there.
    fn find(model: &str) -> Option<(Self, String)> {
        let name = (model.len() <= LONGEST_NAME).then(|| names::plain(model))?;
        // The list tells a maker by the start of a name, and does not know all of OpenAI's.
        let matched = [None, Some("openai")].into_iter().find_map(|provider| Self::new(provider, &name).matched());
        // Many of its rules take any name that begins a certain way, which a different model's may.
        let is_sure = |(provider, id): &(String, String)| {
            let takes_any_ending =
                Self::new(Some(provider), &format!("{name}-x0x")).matched().is_some_and(|other| other.1 == *id);
            !takes_any_ending || names::are_releases_of_one(&name, &id.to_lowercase())
        };
        match matched.filter(is_sure) {
            Some((provider, id)) => Some((Self::new(Some(&provider), &name), id)),
            None => Self::spelt_otherwise("anthropic", &name),
        }
    }

    fn spelt_otherwise(provider: &str, name: &str) -> Option<(Self, String)> {
        let id = with_calculator(|calculator| {
            let mut ids = calculator.find_provider(Some(provider), None).ok()??.models().map(|model| model.id());
            ids.find(|id| names::are_the_same(&names::plain(id), name)).map(String::from)
        })?;
        Some((Self::new(Some(provider), &id), id))
            .filter(|(listing, id)| listing.matched().is_some_and(|found| found.1 == *id))
    }

    /// The ids of the provider and the model.
    fn matched(&self) -> Option<(String, String)> {
        self.quote(0, SAMPLE).map(|price| (price.provider_id, price.model_id))
    }

    fn quote(&self, seconds: i64, quantities: Quantities) -> Option<PriceCalculation> {
        with_calculator(|calculator| self.quote_by(calculator, seconds, quantities))
    }

    fn quote_by(&self, calculator: &Calculator, seconds: i64, quantities: Quantities) -> Option<PriceCalculation> {
        let counts = quantities.0.map(|count| count as f64);
        let usage = Usage::from([
            (UsageKey::INPUT_TOKENS, quantities.prompt_length() as f64),
            (UsageKey::CACHE_READ_TOKENS, counts[CACHE_READ]),
            (UsageKey::CACHE_WRITE_TOKENS, counts[CACHE_WRITE] + counts[CACHE_WRITE_1H]),
            (UsageKey::CACHE_WRITE_1H_TOKENS, counts[CACHE_WRITE_1H]),
            (UsageKey::OUTPUT_TOKENS, counts[OUTPUT]),
            (UsageKey::WEB_SEARCHES, counts[SEARCH]),
        ]);
        let mut request = PriceRequest::new(&self.name, &usage);
        request.provider_id = self.provider.as_deref();
        request.timestamp = Some(UNIX_EPOCH + Duration::from_secs(seconds.clamp(0, FAR_FUTURE + DAY) as u64));
        request.price_context.extend(self.context);
        calculator.calculate(&request).ok()
    }

    /// The same at two times if the rates are: the prices of a short request and of a long one.
    fn signature(&self, seconds: i64) -> Option<[u64; 2]> {
        let price =
            |times: u128| Some(self.quote(seconds, Quantities(SAMPLE.0.map(|count| count * times)))?.total_price);
        Some([price(1)?.to_bits(), price(LONGEST_PROMPT / 512)?.to_bits()])
    }

    fn changes_by_the_hour(&self) -> bool {
        let price = |seconds| self.quote(seconds, SAMPLE).map(|price| price.total_price);
        [0, FAR_FUTURE].into_iter().any(|midnight| {
            let at_midnight = price(midnight);
            (1..DAY / HALF_HOUR).any(|step| price(midnight + step * HALF_HOUR) != at_midnight)
        })
    }

    /// For a prompt of `length` tokens, at least 1.
    fn rates(&self, seconds: i64, length: u128) -> Option<Rates> {
        let quote = |prompt: usize, more: Option<usize>| {
            let mut quantities = Quantities::default();
            quantities.0[prompt] = length;
            more.into_iter().for_each(|place| quantities.0[place] = 1);
            self.quote(seconds, quantities)
        };
        let fees = |price: &PriceCalculation| picodollars(price.total_price - price.input_price - price.output_price);
        let (plain, mut each) = (quote(INPUT, Some(OUTPUT))?, [None; 6]);
        for place in [INPUT, CACHE_READ, CACHE_WRITE, CACHE_WRITE_1H] {
            each[place] = Some(picodollars(quote(place, None)?.input_price / length as f64));
        }
        each[OUTPUT] = Some(picodollars(plain.output_price));
        // The crate charges nothing for searches that it has no price for.
        each[SEARCH] = Some(fees(&quote(INPUT, Some(SEARCH))?).saturating_sub(fees(&plain))).filter(|fee| *fee > 0);
        Some(Rates { each, per_request: fees(&plain) })
    }

    /// Finds by halving where a longer prompt gets other rates.
    fn bands(&self, seconds: i64) -> Option<Bands> {
        let (mut bands, dearest) = (vec![(0, self.rates(seconds, 1)?)], self.rates(seconds, LONGEST_PROMPT)?);
        while let Some((start, rates)) =
            bands.last().copied().filter(|(_, rates)| rates.each[..SEARCH] != dearest.each[..SEARCH])
        {
            let (mut inside, mut beyond) = (start.max(1), LONGEST_PROMPT);
            while beyond - inside > 1 {
                let middle = inside.midpoint(beyond);
                let is_inside = self.rates(seconds, middle)?.each[..SEARCH] == rates.each[..SEARCH];
                (inside, beyond) = if is_inside { (middle, beyond) } else { (inside, middle) };
            }
            bands.push((beyond, self.rates(seconds, beyond)?));
        }
        Some(bands)
    }
}

/// The rates from each length of prompt on, the shortest first.
type Bands = Vec<(u128, Rates)>;

/// A model's rates at one tier, at any time.
pub struct Schedule {
    standard: Listing,
    /// For any tier but the standard one.
    tiered: Option<Listing>,
    /// For how many seconds the rates are sure to stay the same.
    slot_length: i64,
    /// Indexes of `all_bands`; `None` where there is no price.
    by_slot: HashMap<i64, Option<usize>>,
    all_bands: Vec<([u64; 2], Bands)>,
    /// The milliseconds of the slot that was asked for last, and its bands.
    last: (std::ops::Range<i64>, Option<usize>),
}

impl Schedule {
    pub fn of(model: &str, tier: Tier) -> Option<Self> {
        let (standard, id) = Listing::find(model)?;
        let with = |context| Listing { context: Some(context), ..standard.clone() };
        let tiered = match tier {
            Tier::Standard => None,
            // The list has Claude's fast mode only as OpenRouter passes it on, as a model of its own.
            Tier::Fast if standard.provider.as_deref() == Some("anthropic") => {
                Some(Listing::spelt_otherwise("openrouter", &format!("{id}-fast"))?.0)
            }
            Tier::Fast | Tier::Priority | Tier::Flex => Some(with(("service_tier", tier.into()))),
            Tier::Batch => Some(with(("processing", "batch"))),
            Tier::Other => return None,
        };
        let slot_length = if standard.changes_by_the_hour() { HALF_HOUR } else { DAY };
        Some(Self {
            standard,
            tiered,
            slot_length,
            by_slot: HashMap::default(),
            all_bands: Vec::new(),
            last: (0..0, None),
        })
    }

    #[inline]
    pub fn rates(&mut self, millis: i64, prompt_length: u128) -> Option<&Rates> {
        if !self.last.0.contains(&millis) {
            self.move_to(millis.div_euclid(self.slot_length * 1000));
        }
        let (_, bands) = self.all_bands.get(self.last.1?)?;
        bands.iter().rfind(|(start, _)| prompt_length >= *start).map(|(_, rates)| rates)
    }

    fn move_to(&mut self, slot: i64) {
        let seconds = slot * self.slot_length;
        let bands = self.by_slot.get(&slot).copied().unwrap_or_else(|| self.bands_at(seconds));
        self.by_slot.insert(slot, bands);
        self.last = (seconds.saturating_mul(1000)..(seconds + self.slot_length).saturating_mul(1000), bands);
    }

    fn bands_at(&mut self, seconds: i64) -> Option<usize> {
        let listing = self.tiered.as_ref().unwrap_or(&self.standard);
        let signature = listing.signature(seconds)?;
        // For a tier that it has no price for, or none that early, the crate gives the standard price.
        if self.tiered.is_some() && Some(signature) == self.standard.signature(seconds) {
            return None;
        }
        if let Some(known) = self.all_bands.iter().position(|(known, _)| *known == signature) {
            return Some(known);
        }
        let mut bands = listing.bands(seconds)?;
        if listing.provider != self.standard.provider {
            let standard = self.standard.rates(seconds, 1)?;
            bands.iter_mut().for_each(|(_, rates)| complete(rates, &standard));
        }
        self.all_bands.push((signature, bands));
        Some(self.all_bands.len() - 1)
    }
}

/// A reseller's listing leaves out searches, which cost the same in any mode, and one-hour writes, which cost the same
/// multiple of input.
fn complete(rates: &mut Rates, standard: &Rates) {
    let one_hour =
        || standard.each[CACHE_WRITE_1H]?.checked_mul(rates.each[INPUT]?)?.checked_div(standard.each[INPUT]?);
    (rates.each[CACHE_WRITE_1H], rates.each[SEARCH]) = (one_hour(), standard.each[SEARCH]);
}

#[cfg(test)]
mod tests {
    use super::*;

    const STALE: &str = "after an update of the crate, run `rake prices`";

    fn ids(calculator: &Calculator, provider: &str) -> Vec<String> {
        let models = calculator.find_provider(Some(provider), None).unwrap().unwrap().models();
        models
            .map(|model| model.id().to_owned())
            .filter(|id| provider != "google" || !id.starts_with("claude"))
            .collect()
    }

    fn makers() -> Vec<String> {
        let all = with_calculator(|ours| Vec::from_iter(ours.providers().map(|provider| provider.id().to_owned())));
        all.into_iter().filter(|provider| provider != "openrouter").collect()
    }

    #[test]
    fn the_extract_has_every_model_of_its_makers() {
        for maker in makers() {
            assert_eq!(with_calculator(|ours| ids(ours, &maker)), ids(Calculator::bundled(), &maker), "{STALE}");
        }
    }

    #[test]
    fn the_rates_give_what_the_whole_crate_gives_at_any_time_tier_and_length() {
        let (mut random, mut compared) = (fastrand::Rng::with_seed(15), 0);
        let models = Vec::from_iter(makers().iter().flat_map(|maker| ids(Calculator::bundled(), maker)));
        let at_each_tier = |id| [Tier::Standard, Tier::Priority, Tier::Batch].map(|tier| Schedule::of(id, tier));
        for mut schedule in models.iter().map(String::as_str).flat_map(at_each_tier).flatten() {
            let listing = schedule.tiered.clone().unwrap_or_else(|| schedule.standard.clone());
            for length in [1, 32_000, 32_001, 128_001, 199_999, 200_000, 200_001, 272_000, 272_001, 600_000] {
                // From 2025 on, with one time after every change.
                let seconds = if length == 1 { FAR_FUTURE } else { random.i64(1_735_689_600..1_830_000_000) };
                let [read, written, kept] = [0; 3].map(|_| random.u128(..=length / 3));
                let used = Quantities([length - read - written - kept, read, written, kept, random.u128(1..9000), 2]);
                let theirs = listing.quote_by(Calculator::bundled(), seconds, used).unwrap().total_price;
                let Some(rates) = schedule.rates(seconds * 1000, length) else {
                    assert!(listing.context.is_some(), "{} has no standard price", listing.name);
                    continue;
                };
                let ours = rates.apply(&used).0.unwrap() as f64 / 1e12;
                assert!((ours - theirs).abs() < 1e-6, "{}: {ours} for {theirs} at {length}; {STALE}", listing.name);
                compared += 1;
            }
        }
        assert!(compared > 2500, "{compared}");
    }
}
