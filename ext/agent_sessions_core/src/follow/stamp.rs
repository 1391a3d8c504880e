//! Telling by `stat` alone that a session has not changed.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::source::paths;

/// Two writes this close together can leave the same modification time.
const CLOCK_TICK: Duration = Duration::from_millis(11);
/// SQLite writes a commit to the `-wal` first, and shows it to readers only once that is on disk.
const COMMIT: Duration = Duration::from_secs(1);

pub struct Stamp {
    /// Of the files' sizes and times.
    pub hash: u64,
    /// The files that exist and are not empty.
    pub files: Vec<PathBuf>,
    pub modified: SystemTime,
    /// What has been written may not be readable yet.
    pub is_early: bool,
}

impl Stamp {
    pub fn of(files: Vec<PathBuf>) -> Self {
        let mut stamp = Self { hash: 1, files: Vec::new(), modified: UNIX_EPOCH, is_early: false };
        for file in files {
            let stat = file.metadata().and_then(|stat| Ok((stat.len(), stat.modified()?)));
            // A document is empty for a moment while it is rewritten. A mere reader may leave an empty `-wal`.
            let is_written = |(size, _): &(u64, SystemTime)| *size > 0 || !paths::has_suffix(&file, "-wal");
            let (size, modified) = stat.ok().filter(is_written).unwrap_or((0, UNIX_EPOCH));
            let nanos = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
            stamp.hash = xxh3_64_with_seed([size, nanos].map(u64::to_le_bytes).as_flattened(), stamp.hash);
            stamp.modified = stamp.modified.max(modified);
            stamp.is_early |= paths::has_suffix(&file, "-wal") && modified.elapsed().is_ok_and(|age| age < COMMIT);
            stamp.files.extend((size > 0).then_some(file));
        }
        stamp
    }

    pub fn age(&self) -> Duration {
        self.modified.elapsed().unwrap_or_default()
    }

    /// Sleeps until the clock has moved on from the last write, so that any later write changes the stamp.
    pub fn outwait_the_clock(&self) {
        std::thread::sleep(CLOCK_TICK.saturating_sub(self.modified.elapsed().unwrap_or(CLOCK_TICK)));
    }
}

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
