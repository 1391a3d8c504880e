//! Rollout files: what their names say, and which of them make one thread.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::agents::shared::names::{UUID_LENGTH, is_uuid};
use crate::model::{Format, Session, Timestamp, Zone};
use crate::source::walk::{self, Walk};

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
        let name = walk::name(path);
        let stem = name
            .strip_suffix(b".jsonl")
            .or_else(|| name.strip_suffix(b".jsonl.zst"))
            .unwrap_or_else(|| walk::stem(path));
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

fn is_rollout(path: &Path) -> bool {
    walk::has_suffix(path, ".jsonl") || walk::has_suffix(path, ".jsonl.zst")
}

pub fn find<'a>(
    walk: &mut Walk,
    live: impl Iterator<Item = &'a Path>,
    archived: impl Iterator<Item = &'a Path>,
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for root in live {
        paths.extend(walk.glob(root, "*/*/*/rollout-*").into_iter().filter(|path| is_rollout(path)));
        paths.extend(
            walk::glob(root, "rollout-*")
                .into_iter()
                .filter(|path| is_rollout(path) || walk::has_suffix(path, ".json")),
        );
    }
    for root in archived {
        paths.extend(walk.glob(root, "rollout-*").into_iter().filter(|path| is_rollout(path)));
    }
    paths
}

pub fn session_at(path: PathBuf) -> Session {
    let name = Name::of(&path);
    let (id, started_at) = (name.thread.unwrap_or(name.stem).to_vec(), name.started_at);
    let format = if walk::has_suffix(&path, ".json") { Format::Json } else { Format::Jsonl };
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
        let rank = |path| (Name::of(path).order(), !walk::has_suffix(path, ".zst"));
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
pub fn in_order(session: &Session) -> Vec<PathBuf> {
    let live = Name::of(&session.path);
    let mut files = match live.thread {
        Some(thread) if live.continuation.is_some() && session.companions.is_empty() => {
            of_thread(&session.path, thread)
        }
        _ => session.companions.clone(),
    };
    files.retain(|path| Name::of(path).stem != live.stem);
    files.sort_by(|a, b| (Name::of(a).order(), a).cmp(&(Name::of(b).order(), b)));
    files.dedup_by(|a, b| Name::of(a).stem == Name::of(b).stem);
    files.push(session.path.clone());
    files
}

/// The directory that holds `sessions/` and `archived_sessions/`.
pub fn base(rollout: &Path) -> Option<&Path> {
    rollout
        .ancestors()
        .take(5)
        .find(|folder| matches!(walk::name(folder), b"sessions" | b"archived_sessions"))?
        .parent()
}

fn all_beside(rollout: &Path) -> Vec<PathBuf> {
    let roots = |name| base(rollout).map(|base| base.join(name));
    find(
        &mut Walk::default(),
        roots("sessions").as_deref().into_iter(),
        roots("archived_sessions").as_deref().into_iter(),
    )
}

/// The files of one thread, in the store that `near` is in.
fn of_thread(near: &Path, thread: &[u8]) -> Vec<PathBuf> {
    let mut files = all_beside(near);
    files.retain(|path| Name::of(path).thread == Some(thread));
    files
}

/// [`of_thread`] for the source of a fork, which is most often from the same day.
pub fn of_source(fork: &Path, thread: &[u8]) -> Vec<PathBuf> {
    let mut same_day = fork.parent().map(|folder| walk::glob(folder, "rollout-*")).unwrap_or_default();
    same_day.retain(|path| Name::of(path).thread == Some(thread));
    if same_day.is_empty() { of_thread(fork, thread) } else { same_day }
}

/// The other threads that are not older than this one.
pub fn started_since(session: &Session) -> Vec<Session> {
    // Names are in local time, which goes back when the clocks change or the laptop travels.
    const SLACK_SECONDS: i64 = 86_400;
    let start = in_order(session)
        .first()
        .and_then(|first| Name::of(first).started_at)
        .map_or(i64::MIN, |at| at.seconds - SLACK_SECONDS);
    let mut others = threads(all_beside(&session.path));
    others.retain(|other| other.id != session.id && other.started_at.is_none_or(|at| at.seconds >= start));
    others
}
