//! Rollout files: what their names say, and which of them make one thread.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::agents::files::BySession;
use crate::agents::names::{UUID_LENGTH, is_uuid};
use crate::model::{Format, Session, Timestamp, Zone};
use crate::source::{glob, paths};
use crate::store::{Layer, LayerSpec};
use crate::{Cancelled, Context};

const LOGS: &str = "rollout-*.jsonl{,.zst}";
pub const LIVE: LayerSpec = LayerSpec::sessions(
    "sessions",
    "sessions",
    "{*/*/*/rollout-*.jsonl{,.zst},rollout-*.{json,jsonl,jsonl.zst}}",
    Format::Jsonl,
);
pub const ARCHIVED: LayerSpec = LayerSpec::sessions("archived", "archived_sessions", LOGS, Format::Jsonl).optional();

/// `rollout-<time>-<thread id>[_<rollout id>]`, as far as a name fits that.
struct Name<'a> {
    /// The name without its extensions.
    stem: &'a [u8],
    started_at: Option<Timestamp>,
    thread: Option<&'a [u8]>,
    /// Set on the file in which a thread continues after a revert.
    continuation: Option<&'a [u8]>,
}

impl<'a> Name<'a> {
    fn of(path: &'a Path) -> Self {
        let name = paths::name(path);
        let stem = name
            .strip_suffix(b".jsonl")
            .or_else(|| name.strip_suffix(b".jsonl.zst"))
            .unwrap_or_else(|| paths::stem(path));
        let parts = || {
            let rest = stem.strip_prefix(b"rollout-")?;
            let (started_at, ids) = match Timestamp::leading_fields(rest, b'-') {
                Some((fields, ids)) => (Timestamp::from_fields(fields, Zone::Unstated), ids),
                None => (None, rest.get("YYYY-MM-DD".len()..).filter(|_| name.ends_with(b".json"))?),
            };
            let (thread, more) = ids.strip_prefix(b"-")?.split_at_checked(UUID_LENGTH)?;
            let continuation = more.strip_prefix(b"_").filter(|id| is_uuid(id));
            (is_uuid(thread) && (more.is_empty() || continuation.is_some())).then_some((
                started_at,
                Some(thread),
                continuation,
            ))
        };
        let (started_at, thread, continuation) = parts().unwrap_or_default();
        Self { stem, started_at, thread, continuation }
    }

    /// Rollout ids are UUIDv7, which sort by time.
    fn order(&self) -> (Option<&'a [u8]>, &'a [u8]) {
        (self.continuation, self.stem)
    }
}

pub fn session_at(path: PathBuf) -> Session {
    let name = Name::of(&path);
    let (id, started_at) = (name.thread.unwrap_or(name.stem).to_vec(), name.started_at);
    let format = if paths::has_suffix(&path, ".json") { Format::Json } else { Format::Jsonl };
    Session { started_at, ..Session::new(id, path, format) }
}

/// One session for each thread. Its path is its latest file, and plain rather than compressed.
pub fn threads(paths: Vec<PathBuf>) -> Vec<Session> {
    let mut threads: IndexMap<Vec<u8>, Session, foldhash::fast::RandomState> =
        IndexMap::with_capacity_and_hasher(paths.len(), <_>::default());
    for session in paths.into_iter().map(session_at) {
        let key = if is_uuid(&session.id) {
            session.id.clone()
        } else {
            crate::os::bytes(&session.path.with_file_name(crate::os::path(&session.id))).to_vec()
        };
        let Some(thread) = threads.get_mut(&key) else {
            threads.insert(key, session);
            continue;
        };
        let rank = |path| (Name::of(path).order(), !paths::has_suffix(path, ".zst"));
        let mut other = session.path;
        if rank(&other) > rank(&thread.path) {
            std::mem::swap(&mut thread.path, &mut other);
        }
        thread.started_at = [thread.started_at, session.started_at].into_iter().flatten().min_by_key(|at| at.seconds);
        thread.companions.push(other);
    }
    threads.into_values().collect()
}

/// The files to read, oldest first, without those that are a second copy of one.
pub fn in_order(cx: &Context, session: &Session) -> Result<Vec<PathBuf>, Cancelled> {
    let live = Name::of(&session.path);
    let mut files = match live.thread {
        Some(thread) if live.continuation.is_some() && session.companions.is_empty() => {
            of_thread(cx, &session.path, &String::from_utf8_lossy(thread))?
        }
        _ => session.companions.clone(),
    };
    files.retain(|path| Name::of(path).stem != live.stem);
    files.sort_by(|a, b| (Name::of(a).order(), a).cmp(&(Name::of(b).order(), b)));
    files.dedup_by(|a, b| Name::of(a).stem == Name::of(b).stem);
    files.push(session.path.clone());
    Ok(files)
}

/// The directory that holds `sessions/` and `archived_sessions/`.
pub fn base(rollout: &Path) -> Option<&Path> {
    rollout
        .ancestors()
        .take(5)
        .find(|folder| matches!(paths::name(folder), b"sessions" | b"archived_sessions"))?
        .parent()
}

pub fn in_store(cx: &Context, base: &Path) -> Vec<PathBuf> {
    [LIVE, ARCHIVED].into_iter().flat_map(|spec| Layer { spec, path: base.join(spec.relative) }.files(cx)).collect()
}

/// The rollouts in a store, or in one of its folders.
struct ByThread(BySession<PathBuf>);

impl ByThread {
    fn new(files: Vec<PathBuf>) -> Self {
        let with_id = |path: PathBuf| Some((String::from_utf8_lossy(Name::of(&path).thread?).into_owned(), path));
        Self(files.into_iter().filter_map(with_id).collect())
    }
}

/// The files of one thread, in the store that `near` is in.
fn of_thread(cx: &Context, near: &Path, thread: &str) -> Result<Vec<PathBuf>, Cancelled> {
    let Some(base) = base(near) else { return Ok(Vec::new()) };
    Ok(cx.once_per_query(base, || Ok(ByThread::new(in_store(cx, base))))?.0.of(thread).to_vec())
}

/// [`of_thread`] for the source of a fork, which is most often from the same day.
pub fn of_source(cx: &Context, fork: &Path, thread: &str) -> Result<Vec<PathBuf>, Cancelled> {
    let day = fork.parent().unwrap_or(fork);
    let same_day = cx.once_per_query(day, || Ok(ByThread::new(glob::find(cx, day, LOGS))))?.0.of(thread).to_vec();
    if same_day.is_empty() { of_thread(cx, fork, thread) } else { Ok(same_day) }
}

/// The earliest time that the name of one of this thread's subagents can have.
pub fn earliest_child(cx: &Context, session: &Session) -> Result<i64, Cancelled> {
    // Names are in local time, which goes back when the clocks change or the laptop travels.
    const SLACK_SECONDS: i64 = 86_400;
    let start = in_order(cx, session)?.first().and_then(|first| Name::of(first).started_at);
    Ok(start.map_or(i64::MIN, |at| at.seconds - SLACK_SECONDS))
}
