//! Bringing the archive's files up to date.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::folder::{Draft, Folder, cannot_write, size_and_time};
use super::{Placed, growth};
use crate::agents::PrivateValues;
use crate::limits::MAX_RECORD_BYTES;
use crate::source::{file, paths};
use crate::{Cancelled, Context, Error};

/// How much is copied, and compared, between two checks for cancellation.
const COPIED_AT_ONCE: u64 = 32 * 1024 * 1024;
const COMPARED_AT_ONCE: u64 = 256 * 1024;

/// A file that differs from its copy in the archive.
pub struct Update<'a> {
    pub place: &'a Path,
    pub bytes: u64,
    /// The copy has something that the file no longer does.
    pub loses: bool,
    modified: Option<SystemTime>,
    /// `None` in a dry run.
    draft: Option<Draft>,
}

impl<'a> Update<'a> {
    /// `None` if there is nothing to copy, or if the file cannot be read, which is reported.
    pub fn draft(
        cx: &Context,
        folder: &Folder,
        file: &'a Placed<PathBuf>,
        private: Option<PrivateValues>,
    ) -> Result<Option<Self>, Error> {
        let (Placed { source, place }, target) = (file, folder.at(&file.place));
        let Some(stat) = file::stat(cx, source) else { return Ok(None) };
        let (bytes, modified, archived) = (stat.len(), stat.modified().ok(), size_and_time(&target));
        if archived == Some((bytes, modified)) {
            return Ok(None);
        }
        let touch = || {
            let set = |time| File::options().write(true).open(&target)?.set_modified(time);
            modified.filter(|_| !folder.is_dry_run).map_or(Ok(()), set).map_err(cannot_write(&target))
        };
        if let Some(private) = private.filter(|private| (private.are_in)(source)) {
            let Some(new) = private.blanked(cx, source) else { return Ok(None) };
            let old = read_whole(&target).ok();
            if old.as_ref() == Some(&new) {
                return touch().map(|()| None);
            }
            let loses = archived.is_some() && !old.is_some_and(|old| growth::bytes_hold(&new, &old));
            let draft = if folder.is_dry_run { None } else { copy(cx, folder, source, &new[..])? };
            return Ok(Some(Self { place, bytes, loses, modified, draft }));
        }
        let Some((opened, _)) = file::if_present(cx, source, file::open(source)) else { return Ok(None) };
        // Some file systems round times, so the same file can seem to have changed on every run.
        if archived.is_some_and(|(size, _)| size == bytes) && begins_with(cx, source, &target)? {
            return touch().map(|()| None);
        }
        let mut draft = None;
        if !folder.is_dry_run {
            // What is appended from now on has a later time, and is left for the next run.
            let Some(copy) = copy(cx, folder, source, opened.take(bytes))? else { return Ok(None) };
            draft = Some(copy);
        }
        let loses = archived.is_some() && !holds(cx, draft.as_ref().map_or(source, |draft| &draft.0), &target)?;
        Ok(Some(Self { place, bytes, loses, modified, draft }))
    }

    pub fn publish(self, folder: &Folder) -> Result<(), Error> {
        self.draft.map_or(Ok(()), |draft| folder.publish(draft, &folder.at(self.place), self.modified))
    }
}

fn copy(cx: &Context, folder: &Folder, path: &Path, mut source: impl Read) -> Result<Option<Draft>, Error> {
    let (draft, mut out) = folder.new_draft()?;
    loop {
        cx.check()?;
        match io::copy(&mut source.by_ref().take(COPIED_AT_ONCE), &mut out) {
            Ok(0) => return Ok(Some(draft)),
            Ok(_) => {}
            Err(error) => return report_or_fail(cx, path, &draft, error).map(|()| None),
        }
    }
}

/// A failure to write ends the run. A source that cannot be read does not.
pub fn report_or_fail(cx: &Context, source: &Path, draft: &Draft, error: io::Error) -> Result<(), Error> {
    // The error of a copy does not say which side failed, so the source is read once more.
    let source_reads = || file::open(source).and_then(|(mut file, _)| io::copy(&mut file, &mut io::sink())).is_ok();
    if error.raw_os_error().is_some() && source_reads() {
        return Err(cannot_write(&draft.0)(error));
    }
    file::if_present::<()>(cx, source, Err(error));
    Ok(())
}

/// Whether the file `new` has all that `old` has. What cannot be compared counts as lost.
fn holds(cx: &Context, new: &Path, old: &Path) -> Result<bool, Cancelled> {
    let compare = match old.extension().and_then(|extension| extension.to_str()) {
        Some("json") => growth::bytes_hold,
        Some("yaml") => growth::settings_hold,
        _ => return begins_with(cx, new, old),
    };
    Ok(read_whole(new).ok().zip(read_whole(old).ok()).is_some_and(|(new, old)| compare(&new, &old)))
}

pub fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    file::read_decoded(path, MAX_RECORD_BYTES)?.map_err(|_| io::Error::other("too large"))
}

fn begins_with(cx: &Context, new: &Path, old: &Path) -> Result<bool, Cancelled> {
    let (Ok(mut new), Ok(mut old)) = (file::open_decoded(new), file::open_decoded(old)) else { return Ok(false) };
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    loop {
        cx.check()?;
        let read = old.by_ref().take(COMPARED_AT_ONCE).read_to_end(&mut expected);
        match read.and_then(|count| new.by_ref().take(count as u64).read_to_end(&mut found)) {
            Ok(_) if expected != found => return Ok(false),
            Ok(0) => return Ok(true),
            Ok(_) => [&mut expected, &mut found].into_iter().for_each(Vec::clear),
            Err(_) => return Ok(false),
        }
    }
}

/// Renames what the agent has moved or compressed, so that no stale copy stays under the old name. `vacated` are the
/// session's paths that no source leads to any more. Gives the pairs of an old and a new name that both exist.
pub fn follow_moves<'a>(
    folder: &Folder,
    vacated: impl Iterator<Item = &'a PathBuf> + Clone,
    targets: &[PathBuf],
) -> Result<Vec<[PathBuf; 2]>, Error> {
    let plain_name = |path: &Path| {
        let is_packed = [".zst", ".gz"].iter().any(|suffix| paths::has_suffix(path, suffix));
        if is_packed { paths::stem(path) } else { paths::name(path) }.to_vec()
    };
    let mut twins = Vec::new();
    for target in targets.iter().filter(|_| !folder.is_dry_run) {
        for old in vacated.clone().filter(|old| !targets.contains(old) && plain_name(old) == plain_name(target)) {
            match (old.exists(), target.exists()) {
                (true, false) => folder.rename(old, target)?,
                (true, true) => twins.push([old.clone(), target.clone()]),
                (false, _) => {}
            }
        }
    }
    Ok(twins)
}

/// Deletes the old file of each pair from [`follow_moves`], if the new one has all of it.
pub fn drop_twins(cx: &Context, folder: &Folder, twins: &[[PathBuf; 2]]) -> Result<(), Error> {
    for [old, new] in twins.iter().filter(|_| !folder.is_dry_run) {
        if begins_with(cx, new, old)? {
            fs::remove_file(old).map_err(cannot_write(old))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_copy_is_blamed_on_the_source_only_if_that_cannot_be_read() {
        let (cx, folder) = (Context::default(), tempfile::tempdir().unwrap());
        let (log, draft) = (folder.path().join("log"), Draft(folder.path().join("draft")));
        let device_error = || io::Error::from_raw_os_error(5);
        fs::write(&log, "{}").unwrap();

        let failure = report_or_fail(&cx, &log, &draft, device_error());
        assert!(matches!(failure, Err(Error::CannotWrite { path, .. }) if path == draft.0));
        assert!(cx.take_diagnostics().is_empty());

        assert!(report_or_fail(&cx, folder.path(), &draft, device_error()).is_ok());
        assert_eq!(cx.take_diagnostics().count(crate::model::WarningKind::Unreadable), 1);
    }
}
