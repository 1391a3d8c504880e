//! When Claude Code deletes a transcript. Those of the desktop app have a setting of their own, and by default stay.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use memchr::memmem;

use super::layout;
use crate::agents::jobs::Retention;
use crate::source::{document, file, paths};
use crate::{Cancelled, Context};

const DESKTOP_FOLDER: &str = "local-agent-mode-sessions";
const DESKTOP_ENTRYPOINTS: [&str; 3] = ["claude-desktop", "claude-desktop-3p", "local-agent"];
const DEFAULT_DAYS: u64 = 30;
const ENTRYPOINT: &[u8] = b"\"entrypoint\":";
/// How much of each end of a transcript is searched for the key, at first and at most.
const FIRST_SEARCHED_BYTES: u64 = 8 * 1024;
const MOST_SEARCHED_BYTES: u64 = 512 * 1024;

pub struct Settings {
    pub retention: Retention,
    desktop_days: Option<u64>,
}

impl Settings {
    pub fn read(cx: &Context, base: &Path) -> Self {
        let settings = document::settings(cx, &base.join("settings.json"));
        let [days, desktop_days] = settings
            .root()
            .pick(["cleanupPeriodDays", "desktopSessionCleanupPeriodDays"])
            .map(|days| days.source().parse().ok());
        Self { retention: Retention::new(days, DEFAULT_DAYS), desktop_days: desktop_days.filter(|days| *days > 0) }
    }
}

pub fn lifetime(cx: &Context, transcript: &Path) -> Result<Option<Duration>, Cancelled> {
    let Some(base) = layout::base(transcript) else { return Ok(None) };
    let settings = cx.until_changed(&[&base.join("settings.json")], || Ok(Settings::read(cx, base)))?;
    let in_desktop_folder = base.ancestors().any(|folder| paths::name(folder) == DESKTOP_FOLDER.as_bytes());
    if in_desktop_folder || file::if_present(cx, transcript, opens_or_ends_on_desktop(transcript)) == Some(true) {
        return Ok(settings.desktop_days.map(|days| Retention::new(None, days).duration()));
    }
    Ok(Some(settings.retention.duration()))
}

/// Like Claude Code, this looks for the key in the bytes at each end.
fn opens_or_ends_on_desktop(transcript: &Path) -> std::io::Result<bool> {
    let (mut file, size) = file::open(transcript)?;
    let mut read = |start: u64, length: u64| {
        let mut bytes = Vec::with_capacity(length.min(size) as usize);
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(length).read_to_end(&mut bytes).map(|_| bytes)
    };
    for length in [FIRST_SEARCHED_BYTES, MOST_SEARCHED_BYTES] {
        let (head, tail) = (read(0, length)?, read(size.saturating_sub(length), length)?);
        let first = memmem::find(&head, ENTRYPOINT).map(|at| names_desktop(&head[at..]));
        let last = memmem::rfind(&tail, ENTRYPOINT).map(|at| names_desktop(&tail[at..]));
        if first.and(last).is_some() || length >= size || length == MOST_SEARCHED_BYTES {
            return Ok(first == Some(true) || last == Some(true));
        }
    }
    Ok(false)
}

/// `member` begins with the key.
fn names_desktop(member: &[u8]) -> bool {
    let value = member.split(|byte| *byte == b'"').nth(3);
    DESKTOP_ENTRYPOINTS.iter().any(|name| value == Some(name.as_bytes()))
}
