//! What decides the price of a request, besides its model, its time and its counts.

use strum::IntoStaticStr;

/// How fast the provider was asked to answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    #[default]
    Standard,
    Fast,
    Priority,
    Flex,
    Batch,
    #[strum(serialize = "other tier")]
    Other,
}

impl Tier {
    #[inline]
    pub fn named(name: &str) -> Self {
        match name {
            "" | "standard" | "default" | "auto" => Self::Standard,
            "fast" => Self::Fast,
            "priority" => Self::Priority,
            "flex" => Self::Flex,
            "batch" => Self::Batch,
            _ => Self::Other,
        }
    }
}

/// What a request's counts stand for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    #[default]
    OneCall,
    /// Their input together is not the length of any prompt.
    SeveralCalls,
    /// Tokens whose cost the agent wrote in another request.
    CostedApart,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Billing {
    /// At most this many of the cache writes are kept for an hour.
    pub one_hour_writes: u32,
    pub web_searches: u16,
    pub tier: Tier,
    pub basis: Basis,
}

impl Billing {
    pub fn of(basis: Basis) -> Self {
        Self { basis, ..Self::default() }
    }

    /// What two rows of one request say together, in either order.
    pub fn merged(self, other: Self) -> Self {
        Self {
            one_hour_writes: self.one_hour_writes.max(other.one_hour_writes),
            web_searches: self.web_searches.max(other.web_searches),
            tier: self.tier.max(other.tier),
            basis: self.basis.max(other.basis),
        }
    }
}
