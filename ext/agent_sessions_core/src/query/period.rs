use crate::model::{LocalZone, Timestamp};

/// From `since` up to but not including `until`, in milliseconds.
#[derive(Debug, Clone)]
pub struct Period {
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub zone: LocalZone,
}

impl Default for Period {
    fn default() -> Self {
        Self { since: None, until: None, zone: LocalZone::UTC }
    }
}

impl Period {
    pub fn millis(&self, time: Timestamp) -> i64 {
        time.in_zone(self.zone).millis()
    }

    pub fn is_bounded(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// Whether `time` is not before the start.
    pub fn reaches(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| self.millis(time) >= since)
    }

    /// What has no time at all is in every period.
    pub fn covers(&self, time: Option<Timestamp>) -> bool {
        time.is_none_or(|time| self.contains(self.millis(time)))
    }

    pub fn contains(&self, millis: i64) -> bool {
        self.since.is_none_or(|since| millis >= since) && self.until.is_none_or(|until| millis < until)
    }
}
