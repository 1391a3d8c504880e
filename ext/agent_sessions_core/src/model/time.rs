use std::time::{SystemTime, UNIX_EPOCH};

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

/// How a log gave a time, which decides how it is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Utc,
    /// Seconds east of UTC.
    Fixed(i32),
    /// An instant, to be shown in the reader's zone.
    Local,
    /// A wall-clock time with no zone, held as if it were UTC until [`Timestamp::in_zone`].
    Unstated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanos: u32,
    pub zone: Zone,
}

/// The years 0 to 9999, in milliseconds since 1970.
const CALENDAR: std::ops::Range<f64> = -62_167_219_200_000.0..253_402_000_000_000.0;

impl Timestamp {
    /// `None` for a number that no calendar holds.
    pub fn from_millis(millis: f64, zone: Zone) -> Option<Self> {
        CALENDAR.contains(&millis).then(|| {
            let whole = millis.floor() as i64;
            let nanos = whole.rem_euclid(1000) as u32 * 1_000_000 + ((millis - millis.floor()) * 1e3) as u32 * 1000;
            Self { seconds: whole.div_euclid(1000), nanos, zone }
        })
    }

    /// From year, month, day, hour, minute and second. As in Ruby, 31 February, 24:00:00 and a leap second roll forward.
    pub fn from_fields([year, month, day, hour, minute, second]: [u32; 6], zone: Zone) -> Option<Self> {
        let midnight = (hour, minute, second) == (24, 0, 0);
        if !(1..=31).contains(&day) || (hour > 23 && !midnight) || minute > 59 || second > 60 {
            return None;
        }
        let first = Date::new(year.try_into().ok()?, month.try_into().ok()?, 1).ok()?;
        let start = first.duration_since(Date::constant(1970, 1, 1)).as_secs();
        let offset = if let Zone::Fixed(offset) = zone { offset } else { 0 };
        let seconds = start + i64::from((((day - 1) * 24 + hour) * 60 + minute) * 60 + second) - i64::from(offset);
        Some(Self { seconds, nanos: 0, zone })
    }

    /// Reads what Ruby's `Time.iso8601` reads, and SQLite's form with a space, which is UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let (fields, rest) = Self::leading_fields(text.trim_ascii().as_bytes(), b':')?;
        let (nanos, rest) = fraction(rest)?;
        let zone = match rest {
            b"Z" | b"z" | b"-00:00" => Zone::Utc,
            b"" if text.trim_ascii().contains(' ') => Zone::Utc,
            b"" => Zone::Unstated,
            [b'+', offset @ ..] => Zone::Fixed(offset_seconds(offset)?),
            [b'-', offset @ ..] => Zone::Fixed(-offset_seconds(offset)?),
            _ => return None,
        };
        Some(Self { nanos, ..Self::from_fields(fields, zone)? })
    }

    /// The six fields of a leading `YYYY-MM-DDThh:mm:ss`, with `colon` between the last three, and what follows.
    pub fn leading_fields(text: &[u8], colon: u8) -> Option<([u32; 6], &[u8])> {
        let (head, rest) = text.split_first_chunk::<19>()?;
        let shaped = [head[4], head[7], head[13], head[16]] == [b'-', b'-', colon, colon] && b"Tt ".contains(&head[10]);
        let field = |at: usize| digits(&head[at..at + 2]);
        shaped.then_some(())?;
        Some(([digits(&head[..4])?, field(5)?, field(8)?, field(11)?, field(14)?, field(17)?], rest))
    }

    pub fn millis(self) -> i64 {
        self.seconds.saturating_mul(1000).saturating_add(i64::from(self.nanos / 1_000_000))
    }

    pub fn instant(self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.seconds)
            .ok()?
            .checked_add(jiff::SignedDuration::from_nanos(self.nanos.into()))
            .ok()
    }

    /// `None` before 1970.
    pub fn system_time(self) -> Option<SystemTime> {
        UNIX_EPOCH.checked_add(std::time::Duration::new(self.seconds.try_into().ok()?, self.nanos))
    }

    /// Settles a time whose zone was not stated.
    #[inline]
    pub fn in_zone(self, zone: LocalZone) -> Self {
        if self.zone == Zone::Unstated {
            Self { seconds: zone.instant_of(self.seconds), zone: Zone::Local, ..self }
        } else {
            self
        }
    }

    pub fn newer(self, other: Self) -> Self {
        if (other.seconds, other.nanos) > (self.seconds, self.nanos) { other } else { self }
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let nanos = time
            .duration_since(UNIX_EPOCH)
            .map_or_else(|before| -(before.duration().as_nanos() as i128), |after| after.as_nanos() as i128);
        Self {
            seconds: nanos.div_euclid(1_000_000_000) as i64,
            nanos: nanos.rem_euclid(1_000_000_000) as u32,
            zone: Zone::Local,
        }
    }
}

/// The reader's zone: its seconds east of UTC at any instant. The host supplies it, so that the two agree on when a
/// day begins.
#[derive(Debug, Clone, Copy)]
pub struct LocalZone(pub fn(i64) -> i64);

impl LocalZone {
    pub const UTC: Self = Self(|_| 0);

    /// What the clock on the wall showed, `seconds` after 1970.
    pub fn clock_at(self, seconds: i64) -> Option<DateTime> {
        let shifted = jiff::Timestamp::from_second(seconds.checked_add(self.0(seconds))?).ok()?;
        Some(Offset::UTC.to_datetime(shifted))
    }

    /// An hour that the clocks skip or repeat is read by the offset from before the change.
    fn instant_of(self, wall_clock: i64) -> i64 {
        const DAY: i64 = 86_400;
        let before = self.0(wall_clock - DAY);
        let holds = |offset: i64| self.0(wall_clock - offset) == offset;
        if holds(before) {
            return wall_clock - before;
        }
        wall_clock - Some(self.0(wall_clock + DAY)).filter(|after| holds(*after)).unwrap_or(before)
    }
}

fn digits(text: &[u8]) -> Option<u32> {
    text.iter().try_fold(0, |sum, byte| Some(sum * 10 + char::from(*byte).to_digit(10)?))
}

fn fraction(text: &[u8]) -> Option<(u32, &[u8])> {
    let Some(text) = text.strip_prefix(b".") else { return Some((0, text)) };
    let (all, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let kept = all.len().min(9);
    (kept > 0).then_some((digits(&all[..kept])? * 10u32.pow(9 - kept as u32), rest))
}

fn offset_seconds(text: &[u8]) -> Option<i32> {
    let (hours, minutes) = match *text {
        [a, b] => (digits(&[a, b])?, 0),
        [a, b, c, d] | [a, b, b':', c, d] => (digits(&[a, b])?, digits(&[c, d])?),
        _ => return None,
    };
    (hours < 24 && minutes < 60).then_some((hours * 3600 + minutes * 60) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Option<(i64, u32, Zone)> {
        Timestamp::parse(text).map(|time| (time.seconds, time.nanos, time.zone))
    }

    #[test]
    fn reads_each_way_of_giving_a_zone() {
        assert_eq!(parsed("1970-01-02T00:00:00.25Z"), Some((86_400, 250_000_000, Zone::Utc)));
        assert_eq!(parsed("1970-01-02T02:00:00+0200"), Some((86_400, 0, Zone::Fixed(7200))));
        assert_eq!(parsed("1970-01-02 00:00:00"), Some((86_400, 0, Zone::Utc)));
        assert_eq!(parsed("1970-01-02T00:00:00"), Some((86_400, 0, Zone::Unstated)));
    }

    #[test]
    fn rolls_forward_as_ruby_does_and_refuses_the_rest() {
        assert_eq!(parsed("2026-02-30T24:00:00Z"), parsed("2026-03-03T00:00:00Z"));
        for text in ["2026-13-01T00:00:00Z", "2026-01-01", "2026-01-01T00:00:00.Z", "2026-01-01T00:00:00+25:00"] {
            assert_eq!(parsed(text), None, "{text}");
        }
        assert_eq!(Timestamp::from_millis(1e300, Zone::Utc), None);
    }

    #[test]
    fn an_unstated_zone_follows_daylight_saving() {
        // New York, whose clocks went forward at 07:00 UTC on 8 March 2026.
        let zone = LocalZone(|seconds| if seconds < 1_772_953_200 { -5 * 3600 } else { -4 * 3600 });
        let settled = |text| Timestamp::parse(text).map(|time| time.in_zone(zone).seconds);
        assert_eq!(settled("2026-01-10T12:00:00"), settled("2026-01-10T17:00:00Z"));
        assert_eq!(settled("2026-07-10T12:00:00"), settled("2026-07-10T16:00:00Z"));
        assert_eq!(settled("2026-03-08T02:30:00"), settled("2026-03-08T07:30:00Z"));
        assert_eq!(settled("2026-03-08T09:00:00"), settled("2026-03-08T13:00:00Z"));
    }
}
