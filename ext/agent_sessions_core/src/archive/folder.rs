//! The archive on disk. Only its owner can read it, and a file appears whole or not at all.

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use crate::model::{fingerprint, io_cause};
use crate::{Error, os};

/// The caller holds the archive's lock, and has emptied `drafts`.
pub struct Folder {
    root: PathBuf,
    /// The folder for our own files: drafts, stamps and earlier states.
    pub(super) own: PathBuf,
    /// Nothing may be written.
    pub(super) is_dry_run: bool,
    drafts_made: AtomicUsize,
}

/// A file on its way into the archive. It is deleted unless it is published.
pub struct Draft(pub PathBuf);

impl Drop for Draft {
    fn drop(&mut self) {
        fs::remove_file(&self.0).ok();
    }
}

/// What a source was like when it was last archived. Indexes and databases need one, because their copies are merged
/// and so cannot be compared with the source by size and time.
pub struct Stamp {
    path: PathBuf,
    text: String,
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::CannotWrite { path: path.to_owned(), cause: io_cause(&error) }
}

/// `None` if the file is not there.
pub fn size_and_time(path: &Path) -> Option<(u64, Option<SystemTime>)> {
    path.metadata().ok().map(|stat| (stat.len(), stat.modified().ok()))
}

impl Folder {
    pub fn new(root: PathBuf, own: PathBuf, is_dry_run: bool) -> Self {
        Self { root, own, is_dry_run, drafts_made: 0.into() }
    }

    pub(super) fn at(&self, place: &Path) -> PathBuf {
        self.root.join(place)
    }

    pub(super) fn place_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(&self.root).ok()
    }

    fn name_draft(&self) -> Draft {
        Draft(self.own.join(format!("drafts/{}", self.drafts_made.fetch_add(1, Ordering::Relaxed))))
    }

    pub(super) fn new_draft(&self) -> Result<(Draft, File), Error> {
        let draft = self.name_draft();
        let file = os::create_private_file(&draft.0).map_err(cannot_write(&draft.0))?;
        Ok((draft, file))
    }

    /// A draft that begins as a file of the archive, or empty if there is none. Many file systems share the blocks.
    pub(super) fn draft_from(&self, path: &Path) -> Result<Draft, Error> {
        if !path.exists() {
            return Ok(self.new_draft()?.0);
        }
        let draft = self.name_draft();
        fs::copy(path, &draft.0).map_err(cannot_write(&draft.0))?;
        Ok(draft)
    }

    pub(super) fn publish(&self, draft: Draft, target: &Path, modified: Option<SystemTime>) -> Result<(), Error> {
        let finish = || {
            let file = File::options().write(true).open(&draft.0)?;
            modified.map_or(Ok(()), |time| file.set_modified(time))?;
            // After a power cut, a new file is merely copied again, but one that was replaced would be gone.
            if target.exists() { file.sync_all() } else { Ok(()) }
        };
        finish().map_err(cannot_write(target))?;
        self.rename(&draft.0, target)
    }

    pub(super) fn rename(&self, from: &Path, to: &Path) -> Result<(), Error> {
        to.parent()
            .map_or(Ok(()), os::create_private_folders)
            .and_then(|()| fs::rename(from, to))
            .map_err(cannot_write(to))
    }

    /// Files here are replaced and never changed, so a link is as good as a copy. Not every file system has links.
    pub(super) fn duplicate(&self, from: &Path, to: &Path) -> Result<(), Error> {
        let Some((_, modified)) = size_and_time(from).filter(|own| Some(*own) != size_and_time(to)) else {
            return Ok(());
        };
        let link = self.name_draft();
        match fs::hard_link(from, &link.0) {
            Ok(()) => self.rename(&link.0, to),
            Err(_) => self.publish(self.draft_from(from)?, to, modified),
        }
    }

    /// `None` if `source` was last archived to `place` in this very `state`.
    pub(super) fn stale_stamp(&self, source: &Path, place: &Path, state: impl Hash) -> Option<Stamp> {
        let path = self.own.join(format!("stamps/{:032x}", fingerprint((source, place))));
        let text = format!("{:032x}\n", fingerprint(state));
        let is_current = self.at(place).exists() && fs::read_to_string(&path).is_ok_and(|known| known == text);
        (!is_current).then_some(Stamp { path, text })
    }

    pub(super) fn record(&self, stamp: &Stamp) -> Result<(), Error> {
        let (draft, mut file) = self.new_draft()?;
        file.write_all(stamp.text.as_bytes()).map_err(cannot_write(&stamp.path))?;
        drop(file);
        self.rename(&draft.0, &stamp.path)
    }
}
