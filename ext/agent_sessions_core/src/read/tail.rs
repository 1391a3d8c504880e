//! How far a live log has been read, and whether that part is still the same.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crc32fast::Hasher;

use crate::model::{Place, fingerprint};
use crate::source::file::{self, FromOffset};
use crate::source::lines::{Lines, Piece};

/// A log that has grown is taken to be the same one if this much at each end of the old part is.
const EDGE_BYTES: u64 = 32 * 1024;

/// The bytes of one piece.
pub(super) struct Extent {
    end: u64,
    checksum: Hasher,
    /// Its last line has no line end yet.
    is_open: bool,
}

impl Extent {
    pub fn of(piece: &Piece) -> Option<Self> {
        let (end, mut checksum) = (piece.end?, Hasher::new());
        checksum.update(piece.bytes());
        Some(Self { end, checksum, is_open: piece.bytes().last().is_some_and(|last| *last != b'\n') })
    }
}

pub(super) struct Tail {
    pub path: PathBuf,
    place: Place,
    /// The first line and the offset of each piece from the one with the latest message on.
    pieces: VecDeque<(u64, u64)>,
    /// Offsets mean nothing in a file that is compressed.
    is_plain: bool,
    /// The file's size and time when it was last opened.
    version: Option<(u64, SystemTime)>,
    edges: Option<u128>,
}

impl Tail {
    pub fn new(path: &Path, from: Option<Place>) -> Self {
        let place = from.unwrap_or(Place { line: 1, ..Place::default() });
        Self { path: path.to_owned(), place, pieces: VecDeque::new(), is_plain: true, version: None, edges: None }
    }

    pub fn next_line(&self) -> u64 {
        self.place.line
    }

    /// The lines that have not been read; `None` if the file has changed in another way than by growing.
    pub fn open(&mut self) -> io::Result<Option<Lines>> {
        let now = self.path.metadata().and_then(|stat| Ok((stat.len(), stat.modified()?)))?;
        let is_same = |before: (u64, _)| before == now || (now.0 > before.0 && self.edges == self.read_edges().ok());
        if !self.version.is_none_or(is_same) {
            return Ok(None);
        }
        self.version = Some(now);
        Lines::open_live(&self.path, self.place.end).map(Some)
    }

    /// Notes a piece of so many `lines` that has been folded, and the line of the latest message so far.
    pub fn add(&mut self, extent: Option<&Extent>, lines: u64, latest_message: u64) {
        let Some(extent) = extent else { return self.is_plain = false };
        self.pieces.push_back((self.place.line, self.place.end));
        while let Some((_, offset)) = self.pieces.front().filter(|(line, _)| *line < latest_message) {
            self.place.context = *offset;
            self.pieces.pop_front();
        }
        let mut checksum = Hasher::new_with_initial_len(self.place.checksum, self.place.end);
        checksum.combine(&extent.checksum);
        let line = self.place.line + lines - u64::from(extent.is_open);
        self.place = Place { end: extent.end, checksum: checksum.finalize(), line, ..self.place };
    }

    /// Where the log ends for now.
    pub fn rest(&mut self) -> Option<Place> {
        self.edges = self.read_edges().ok();
        self.is_plain.then_some(self.place)
    }

    fn read_edges(&self) -> io::Result<u128> {
        let (file, length, mut bytes) = (file::open(&self.path)?.0, self.place.end.min(EDGE_BYTES), Vec::new());
        for start in [0, self.place.end - length] {
            FromOffset::new(&file, start).take(length).read_to_end(&mut bytes)?;
        }
        Ok(fingerprint(bytes))
    }
}
