//! Taking up a log at a stored place. What came before is checked, and only the lines that bear on the rest are parsed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use crc32fast::Hasher;
use foldhash::HashSet;
use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use crate::limits::MAX_RECORD_BYTES;
use crate::model::Place;
use crate::source::file::{self, FromOffset};
use crate::{Cancelled, Context, os};

/// Small enough to stay in the processor's cache while it is checked and searched.
const BLOCK_BYTES: u64 = 256 * 1024;
const BLOCKS_IN_A_SHARE: u64 = 16;
/// Read past a block, for a word or an id that begins in it.
const OVERLAP_BYTES: u64 = 512;
/// How many of the last lines with a word are read again.
const LATEST_LINES: usize = 16;
/// With more than this to hold, the log is simply read from its start.
const MOST_HELD_BYTES: u64 = 64 * 1024 * 1024;

/// The earlier lines that a format's `fold` has to see in order to give the right messages for later ones. It is
/// always given those from the latest message on. Words and keys are written with their quotes.
#[derive(Clone, Copy)]
pub struct Recall {
    /// The last few lines that have one of these words, such as those that name the model.
    pub latest: &'static [&'static str],
    /// The lines that have the same string under this key as a new line, such as a call for its result.
    pub same: Option<&'static str>,
}

impl Recall {
    pub const NOTHING: Self = Self { latest: &[], same: None };

    /// The lines to fold in silence. `None` if the log is not as it was, or cannot be read.
    pub(super) fn lines(self, cx: &Context, path: &Path, place: Place) -> Result<Option<Vec<u8>>, Cancelled> {
        let Ok((file, size)) = file::open(path) else { return Ok(None) };
        let fits = place.context <= place.end && place.end <= size && size - place.context <= MOST_HELD_BYTES;
        let Some(Ok(recent)) = fits.then(|| read(&file, place.context..u64::MAX)) else { return Ok(None) };
        let Some((context, new)) = recent.split_at_checked((place.end - place.context) as usize) else {
            return Ok(None);
        };
        let key = self.same.map(Finder::new);
        let ids = HashSet::from_iter(key.iter().flat_map(|key| values(key, new)).map(|(_, id)| id));
        let words = Vec::from_iter(self.latest.iter().map(Finder::new));
        let search = Search { file: &file, words, key: key.filter(|_| !ids.is_empty()), ids };

        let share_bytes = BLOCK_BYTES * BLOCKS_IN_A_SHARE;
        let starts = Vec::from_iter((0..place.end).step_by(share_bytes as usize));
        let shares = cx.map(&starts, 1, |_, start| Ok(search.run(*start..place.end.min(start + share_bytes))))?;
        let gather = || {
            let mut all = Found::new(self.latest.len());
            shares.into_iter().try_for_each(|share| share.ok().map(|share| all.add(share)))?;
            (all.checksum.clone().finalize() == place.checksum).then_some(())?;
            let mut lines = lines_at(&file, all.hits_before(place.context)).ok()?;
            lines.extend_from_slice(context);
            Some(lines)
        };
        Ok(gather())
    }
}

struct Search<'a> {
    file: &'a File,
    words: Vec<Finder<'a>>,
    key: Option<Finder<'a>>,
    ids: HashSet<&'a [u8]>,
}

/// Of some part of the log: its checksum, and the offsets of each word and of the ids.
struct Found {
    checksum: Hasher,
    words: Vec<Vec<u64>>,
    ids: Vec<u64>,
}

impl Search<'_> {
    fn run(&self, part: Range<u64>) -> io::Result<Found> {
        let (mut found, mut buffer) = (Found::new(self.words.len()), vec![0; (BLOCK_BYTES + OVERLAP_BYTES) as usize]);
        for start in part.clone().step_by(BLOCK_BYTES as usize) {
            let (own, filled) =
                (BLOCK_BYTES.min(part.end - start) as usize, os::read_at(self.file, &mut buffer, start)?);
            let block = &buffer[..filled];
            found.checksum.update(block.get(..own).ok_or(io::ErrorKind::UnexpectedEof)?);
            let offset = |at: usize| (at < own).then_some(start + at as u64);
            for (word, hits) in self.words.iter().zip(&mut found.words) {
                hits.extend(word.find_iter(block).filter_map(offset));
            }
            let known = self.key.iter().flat_map(|key| values(key, block)).filter(|(_, id)| self.ids.contains(id));
            found.ids.extend(known.filter_map(|(at, _)| offset(at)));
        }
        Ok(found)
    }
}

impl Found {
    fn new(words: usize) -> Self {
        Self { checksum: Hasher::new(), words: vec![Vec::new(); words], ids: Vec::new() }
    }

    fn add(&mut self, later: Self) {
        self.checksum.combine(&later.checksum);
        self.words.iter_mut().zip(later.words).for_each(|(hits, more)| hits.extend(more));
        self.ids.extend(later.ids);
    }

    fn hits_before(&self, end: u64) -> Vec<u64> {
        let latest = self.words.iter().flat_map(|hits| hits.iter().rev().filter(|at| **at < end).take(LATEST_LINES));
        let mut hits = Vec::from_iter(latest.chain(self.ids.iter().filter(|at| **at < end)).copied());
        hits.sort_unstable();
        hits
    }
}

/// Each string that follows `key`, with the key's offset.
fn values<'a>(key: &Finder, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
    key.find_iter(text).filter_map(move |at| {
        let rest = text[at + key.needle().len()..].trim_ascii_start().strip_prefix(b":")?;
        let value = rest.trim_ascii_start().strip_prefix(b"\"")?;
        Some((at, &value[..memchr(b'"', value)?]))
    })
}

fn read(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    FromOffset::new(file, range.start).take(range.end - range.start).read_to_end(&mut bytes).map(|_| bytes)
}

/// The lines that these offsets are in, each once.
fn lines_at(file: &File, offsets: Vec<u64>) -> io::Result<Vec<u8>> {
    let (mut lines, mut done) = (Vec::new(), 0);
    for offset in offsets {
        if offset >= done {
            let start = line_start(file, offset)?;
            let mut line = BufReader::new(FromOffset::new(file, start).take(MAX_RECORD_BYTES as u64));
            done = start + line.read_until(b'\n', &mut lines)? as u64;
        }
        if lines.len() as u64 > MOST_HELD_BYTES {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
    }
    Ok(lines)
}

fn line_start(file: &File, mut offset: u64) -> io::Result<u64> {
    while offset > 0 {
        let start = offset.saturating_sub(8 * 1024);
        if let Some(end) = memrchr(b'\n', &read(file, start..offset)?) {
            return Ok(start + end as u64 + 1);
        }
        offset = start;
    }
    Ok(0)
}
