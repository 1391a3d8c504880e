use std::hash::{Hash, Hasher};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Billing, Timestamp, Usage};

/// How a request is recognised when it turns up again, in this file or another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// Rows with the same id are one request.
    Id(u128),
    /// What a copy shares with its original. Two originals that happen to be alike both count.
    Likeness(u128),
    None,
}

impl Key {
    pub fn id(value: impl Hash) -> Self {
        Self::Id(fingerprint(value))
    }

    /// The key for an id that the log may have left out.
    pub fn optional(value: Option<impl Hash>) -> Self {
        value.map_or(Self::None, Self::id)
    }
}

/// Whose a request or a message is. The better claim sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    Own,
    /// Another session's. Across sessions it counts only if no original is found.
    Copy,
    /// Another session's, where it is known to be counted.
    CountedElsewhere,
}

impl Ownership {
    pub fn copy_if(copied: bool) -> Self {
        if copied { Self::Copy } else { Self::Own }
    }
}

/// One call to a model.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub key: Key,
    pub at: Option<Timestamp>,
    pub model: Option<Arc<str>>,
    pub usage: Usage,
    pub ownership: Ownership,
    pub billing: Billing,
    /// The git branch at the time, where the log follows it. Filled only for [`Want::branches`](super::Want).
    pub branch: Option<Arc<str>>,
}

impl Request {
    pub fn new(key: Key, at: Option<Timestamp>, model: Option<Arc<str>>, usage: Usage) -> Self {
        Self { key, at, model, usage, ownership: Ownership::Own, billing: Billing::default(), branch: None }
    }
}

/// A hash wide enough that two different values never share one in practice.
pub fn fingerprint(value: impl Hash) -> u128 {
    let mut hasher = Fingerprint(0);
    value.hash(&mut hasher);
    hasher.0
}

/// Chains one-shot hashes, which on short fields is several times faster than a streaming state.
struct Fingerprint(u128);

impl Hasher for Fingerprint {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = self.0.rotate_left(64) ^ xxh3_128_with_seed(bytes, self.0 as u64);
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}
