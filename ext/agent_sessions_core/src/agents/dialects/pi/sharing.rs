//! Folders that two agents both write to. Each file in them goes to exactly one.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::agents::jobs::Locate;
use crate::source::glob;
use crate::store::Store;
use crate::{Cancelled, Context};

const FILES_PER_THREAD: usize = 64;

/// `files` of `store`, without those that `rival` finds too and that fail `is_own`. No other file is opened.
pub fn own_files(
    cx: &Context,
    store: &Store,
    files: Vec<PathBuf>,
    rival: &dyn Locate,
    is_own: impl Fn(&Context, &Path) -> Result<bool, Cancelled> + Sync,
) -> Result<Vec<PathBuf>, Cancelled> {
    // What is wrong with the rival's store is for its own listing to report.
    let shared = if files.is_empty() { HashSet::default() } else { cx.capture(|| rivals_folders(cx, store, rival)).0 };
    if shared.is_empty() {
        return Ok(files);
    }
    let is_shared = |file: &Path| file.parent().and_then(canonical).is_some_and(|folder| shared.contains(&folder));
    let kept = cx.map(&files, FILES_PER_THREAD, |cx, file| Ok(!is_shared(file) || is_own(cx, file)?))?;
    Ok(files.into_iter().zip(kept).filter_map(|(file, is_kept)| is_kept.then_some(file)).collect())
}

/// The folders in which the rival looks for sessions, where its store meets this one.
fn rivals_folders(cx: &Context, store: &Store, rival: &dyn Locate) -> HashSet<PathBuf> {
    let Ok(theirs) = rival.locate(cx, &store.env) else { return HashSet::default() };
    let roots = Vec::from_iter(store.session_globs().filter_map(|(root, _)| canonical(root)));
    let meets = |root: PathBuf| roots.iter().any(|own| own.starts_with(&root) || root.starts_with(own));
    let met = theirs.session_globs().filter(|(root, _)| canonical(root).is_some_and(meets));
    met.flat_map(|(root, pattern)| glob::folders(cx, root, pattern)).filter_map(|folder| canonical(&folder)).collect()
}

fn canonical(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}
