//! Bringing up to date the index files that sessions share. They are merged, never replaced.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::files::{read_whole, report_or_fail};
use super::folder::Folder;
use super::{Placed, growth};
use crate::json::Parser;
use crate::model::fingerprint;
use crate::source::{file, paths};
use crate::{Context, Error};

/// Adds to the archive's copy of an index what is new in it. The agent drops the entries of deleted sessions.
pub fn update(cx: &Context, folder: &Folder, Placed { source, place }: &Placed<PathBuf>) -> Result<(), Error> {
    let Some(stat) = file::stat(cx, source).filter(|_| !folder.is_dry_run) else { return Ok(()) };
    let (target, modified) = (folder.at(place), stat.modified().ok());
    let Some(stamp) = folder.stale_stamp(source, place, (stat.len(), modified)) else { return Ok(()) };
    let (draft, out) = folder.new_draft()?;
    let merge = if paths::has_suffix(source, ".jsonl") { merge_lines } else { merge_documents };
    let mut out = BufWriter::new(out);
    let merged = merge(source, target.exists().then_some(&target), &mut out).and_then(|()| out.flush());
    drop(out);
    if let Err(error) = merged {
        return report_or_fail(cx, source, &draft, error);
    }
    folder.publish(draft, &target, modified)?;
    folder.record(&stamp)
}

fn merge_documents(new: &Path, old: Option<&PathBuf>, out: &mut BufWriter<File>) -> io::Result<()> {
    let new = read_whole(new)?;
    out.write_all(&match old {
        Some(old) => growth::merged(new, &read_whole(old)?),
        None => new,
    })
}

/// Writes the old lines, then the new ones that they lack. A last line that is still being written is left out.
fn merge_lines(new: &Path, old: Option<&PathBuf>, out: &mut BufWriter<File>) -> io::Result<()> {
    let mut known = HashMap::<u128, usize>::default();
    for (path, is_old) in old.map(|old| (&**old, true)).into_iter().chain([(new, false)]) {
        let (mut lines, mut line) = (BufReader::new(file::open_decoded(path)?), Vec::new());
        while lines.read_until(b'\n', &mut line)? > 0 {
            let is_whole = line.pop_if(|last| *last == b'\n').is_some()
                || str::from_utf8(&line).is_ok_and(|text| Parser::default().parse(text).is_ok());
            let times = known.entry(fingerprint(&line)).or_default();
            if is_whole && (is_old || *times == 0) {
                out.write_all(&line).and_then(|()| out.write_all(b"\n"))?;
            }
            *times = if is_old { *times + 1 } else { times.saturating_sub(1) };
            line.clear();
        }
    }
    Ok(())
}
