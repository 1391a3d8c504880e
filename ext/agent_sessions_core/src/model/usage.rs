use num_bigint::{BigInt, Sign};

/// No request costs this much, and no sum of smaller costs overflows.
const MAX_COST: f64 = 1e15;

/// A number of tokens. Exact at any size, as Ruby's integers are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Count {
    Small(i64),
    Big(Box<BigInt>),
}

impl From<BigInt> for Count {
    fn from(value: BigInt) -> Self {
        i64::try_from(&value).map_or_else(|_| Self::Big(Box::new(value)), Self::Small)
    }
}

impl Count {
    /// Stands for a number that is no count, such as `1e999`. Like any negative one, it ends as a warning.
    pub const IMPOSSIBLE: Self = Self::Small(-1);

    #[inline]
    fn is_impossible(&self) -> bool {
        match self {
            Self::Small(value) => *value < 0,
            Self::Big(value) => value.sign() == Sign::Minus,
        }
    }

    fn big(&self) -> BigInt {
        match self {
            Self::Small(value) => BigInt::from(*value),
            Self::Big(value) => (**value).clone(),
        }
    }

    fn plus(&self, other: &Self) -> Self {
        if let (Self::Small(a), Self::Small(b)) = (self, other)
            && let Some(sum) = a.checked_add(*b)
        {
            return Self::Small(sum);
        }
        (self.big() + other.big()).into()
    }

    /// Never below zero.
    fn minus(&self, other: &Self) -> Self {
        if let (Self::Small(a), Self::Small(b)) = (self, other)
            && let Some(rest) = a.checked_sub(*b)
        {
            return Self::Small(rest.max(0));
        }
        (self.big() - other.big()).max(BigInt::ZERO).into()
    }

    /// Good for comparing, not for reporting.
    pub fn roughly(&self) -> i128 {
        match self {
            Self::Small(value) => (*value).into(),
            Self::Big(value) => i128::try_from(&**value).unwrap_or(i128::MAX),
        }
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Small(value) => value.fmt(out),
            Self::Big(value) => value.fmt(out),
        }
    }
}

/// A price as the agent wrote it: an integer stays one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cost {
    Whole(i64),
    Fraction(f64),
}

impl Cost {
    pub fn amount(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Fraction(value) => value,
        }
    }

    fn is_impossible(self) -> bool {
        !(0.0..=MAX_COST).contains(&self.amount())
    }

    fn plus(self, other: Self) -> Self {
        let whole = if let (Self::Whole(a), Self::Whole(b)) = (self, other) { a.checked_add(b) } else { None };
        whole.map_or(Self::Fraction(self.amount() + other.amount()), Self::Whole)
    }
}

/// Tokens in disjoint buckets. `None` means not recorded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Usage {
    pub input: Option<Count>,
    pub output: Option<Count>,
    pub cache_read: Option<Count>,
    pub cache_creation: Option<Count>,
    pub reasoning: Option<Count>,
    pub cost: Option<Cost>,
    /// An impossible count or cost was taken out. The sink that gets this usage warns of it.
    pub lost_a_figure: bool,
}

impl Usage {
    pub fn from_counts([input, output, cache_read, cache_creation, reasoning]: [Option<Count>; 5]) -> Self {
        Self { input, output, cache_read, cache_creation, reasoning, ..Self::default() }
    }

    pub fn counts(&self) -> [&Option<Count>; 5] {
        [&self.input, &self.output, &self.cache_read, &self.cache_creation, &self.reasoning]
    }

    fn counts_mut(&mut self) -> [&mut Option<Count>; 5] {
        [&mut self.input, &mut self.output, &mut self.cache_read, &mut self.cache_creation, &mut self.reasoning]
    }

    /// `None` when nothing at all was recorded.
    #[inline]
    pub fn recorded(self) -> Option<Self> {
        if self.is_flawed() {
            return Some(self.without_impossible());
        }
        (self.cost.is_some() || self.counts().iter().any(|count| count.is_some())).then_some(self)
    }

    /// Whether a figure is impossible, or was.
    #[inline]
    pub fn is_flawed(&self) -> bool {
        self.lost_a_figure
            || self.cost.is_some_and(Cost::is_impossible)
            || self.counts().into_iter().flatten().any(Count::is_impossible)
    }

    #[cold]
    pub fn without_impossible(mut self) -> Self {
        self.lost_a_figure = self.is_flawed();
        self.cost.take_if(|cost| cost.is_impossible());
        for count in self.counts_mut() {
            count.take_if(|count| count.is_impossible());
        }
        self
    }

    /// For a log whose input count holds the cached tokens.
    pub fn without_cache_in_input(mut self) -> Self {
        take_out(&mut self.input, &self.cache_read);
        take_out(&mut self.input, &self.cache_creation);
        self
    }

    /// For a log whose output count holds the reasoning.
    pub fn without_reasoning_in_output(mut self) -> Self {
        take_out(&mut self.output, &self.reasoning);
        self
    }

    pub fn add(&mut self, other: &Self) {
        self.lost_a_figure |= other.is_flawed();
        for (sum, more) in self.counts_mut().into_iter().zip(other.counts()) {
            if let Some(more) = more.as_ref().filter(|more| !more.is_impossible()) {
                *sum = Some(sum.as_ref().map_or_else(|| more.clone(), |sum| sum.plus(more)));
            }
        }
        if let Some(more) = other.cost.filter(|more| !more.is_impossible()) {
            self.cost = Some(self.cost.map_or(more, |sum| sum.plus(more)));
        }
    }

    /// What this running total has gained on `earlier`.
    pub fn since(mut self, earlier: &Self) -> Self {
        for (count, before) in self.counts_mut().into_iter().zip(earlier.counts()) {
            take_out(count, before);
        }
        if let (Some(cost), Some(before)) = (self.cost, earlier.cost) {
            self.cost = Some(Cost::Fraction((cost.amount() - before.amount()).max(0.0)));
        }
        self
    }

    /// Whether no bucket of `part` is larger than this one's.
    pub fn holds(&self, part: &Self) -> bool {
        let size = |count: &Option<Count>| count.as_ref().map_or(0, Count::roughly);
        self.counts().into_iter().zip(part.counts()).all(|(whole, part)| size(whole) >= size(part))
    }

    /// Counts grow while a response streams, so of two rows of one request the larger is the later.
    pub fn supersedes(&self, other: &Self) -> bool {
        self.weight() >= other.weight()
    }

    /// All buckets together, for comparing. A flaw weighs something, so that it is not dropped as empty before its warning.
    pub fn weight(&self) -> i128 {
        let counts = self.counts().into_iter().flatten();
        counts.fold(0, |sum: i128, count| sum.saturating_add(count.roughly().max(0))).max(self.is_flawed().into())
    }

    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut total = Self::default();
        all.into_iter().for_each(|usage| total.add(usage));
        total.recorded()
    }
}

fn take_out(whole: &mut Option<Count>, share: &Option<Count>) {
    if let (Some(whole), Some(share)) = (whole, share)
        && !whole.is_impossible()
        && !share.is_impossible()
    {
        *whole = whole.minus(share);
    }
}
