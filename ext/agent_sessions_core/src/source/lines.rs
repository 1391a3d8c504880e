//! Cuts a file into pieces of whole lines, in bounded memory.
//!
//! Files are read into a reused buffer, never mapped: agents truncate them while we read.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use memchr::{memchr, memrchr};

use super::file::{self, FromOffset, Stream};
use crate::json::Parser;
use crate::limits::MAX_RECORD_BYTES;

/// Enough to tell zstd, gzip and UTF-16 from plain text.
const SNIFFED_BYTES: usize = 4;
const SKIPPED_AT_ONCE: usize = 256 * 1024;
/// A line that the first read does not hold is most often shorter than this.
const LONG_LINE_BYTES: usize = 32 * 1024;

/// A buffer that [`Lines::fill`] puts whole lines into.
#[derive(Debug, Default)]
pub struct Piece {
    buffer: Vec<u8>,
    length: usize,
    /// The piece stands for one line that is over the limit, and holds none of it.
    pub oversized: bool,
    /// In a live log that is plain text, the offset that follows the piece.
    pub end: Option<u64>,
}

impl Piece {
    /// Lines with their line ends. Only the last line of a file can lack one.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    /// Makes the piece `length` bytes long, for the caller to fill.
    pub(super) fn reset_to(&mut self, length: usize) -> &mut [u8] {
        (self.length, self.oversized, self.end) = (0, false, None);
        self.make_room(length);
        self.length = length;
        &mut self.buffer[..length]
    }

    fn make_room(&mut self, more: usize) -> &mut [u8] {
        let end = self.length + more;
        if self.buffer.len() < end {
            self.buffer.resize(end, 0);
        }
        &mut self.buffer[self.length..end]
    }
}

pub struct Lines {
    stream: Stream,
    /// What was read beyond the last piece.
    carried: Vec<u8>,
    /// The file's size when it was opened, which spares a small file a large buffer.
    size: u64,
    taken: u64,
    sniffed: bool,
    is_decoded: bool,
    /// The rest of a line that is over the limit is still to come.
    is_skipping: bool,
    ended: bool,
    failure: Option<io::Error>,
    /// For a live log, the offset at which the stream begins.
    live_from: Option<u64>,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_at(path, 0)
    }

    /// Any `offset` but 0 must be the start of a line in plain text.
    pub fn open_at(path: &Path, offset: u64) -> io::Result<Self> {
        let (file, size) = file::open(path)?;
        let lines = Self::new(Box::new(FromOffset::new(file, offset)));
        Ok(Self { size: size.saturating_sub(offset), sniffed: offset > 0, ..lines })
    }

    /// The lines from `offset` on, without a last one that is half written.
    pub fn open_live(path: &Path, offset: u64) -> io::Result<Self> {
        Ok(Self { live_from: Some(offset), ..Self::open_at(path, offset)? })
    }

    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            carried: Vec::new(),
            size: u64::MAX,
            taken: 0,
            sniffed: false,
            is_decoded: false,
            is_skipping: false,
            ended: false,
            failure: None,
            live_from: None,
        }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the lines are not the file's own bytes. Known after the first piece.
    pub fn is_decoded(&self) -> bool {
        self.is_decoded
    }

    /// Whether the file has been read to its end. When its size says so, one more read makes sure.
    pub fn is_exhausted(&mut self) -> bool {
        if !self.ended && !self.is_skipping && self.taken >= self.size && self.carried.is_empty() {
            let mut probe = Piece::default();
            self.read(&mut probe, SNIFFED_BYTES);
            self.carried.extend_from_slice(probe.bytes());
        }
        self.ended && self.carried.is_empty() && self.failure.is_none()
    }

    /// Reads about `target` bytes of whole lines. `Ok(false)` at the end. A failure comes after the lines before it.
    pub fn fill(&mut self, piece: &mut Piece, target: usize) -> io::Result<bool> {
        let filled = self.fill_bytes(piece, target);
        let start = self.live_from.filter(|_| !self.is_decoded);
        piece.end = start.map(|start| start + self.taken - self.carried.len() as u64);
        filled
    }

    fn fill_bytes(&mut self, piece: &mut Piece, target: usize) -> io::Result<bool> {
        if self.is_skipping {
            self.skip_some(piece);
            return Ok(true);
        }
        piece.reset_to(self.carried.len()).copy_from_slice(&self.carried);
        self.carried.clear();
        let mut searched = 0;
        while !self.ended {
            let (before, wanted) = (piece.length, self.next_read_bytes(piece, target, searched > 0));
            self.read(piece, wanted);
            // A short read that reaches the file's size is its end, which spares the read that would say so.
            self.ended |= self.taken >= self.size && (1..wanted).contains(&(piece.length - before));
            if !self.sniffed {
                self.sniff(piece)?;
            }
            if let Some(last) = memrchr(b'\n', &piece.bytes()[searched..]).filter(|_| self.sniffed) {
                self.carried.extend_from_slice(&piece.bytes()[searched + last + 1..]);
                piece.length = searched + last + 1;
                return Ok(true);
            }
            if piece.length > MAX_RECORD_BYTES {
                (*piece, self.is_skipping) = (Piece { oversized: true, ..Piece::default() }, true);
                return Ok(true);
            }
            searched = if self.sniffed { piece.length } else { 0 };
        }
        if self.live_from.is_some() && !is_a_record(piece.bytes()) {
            piece.length = 0;
        }
        if piece.length == 0 { self.failure.take().map_or(Ok(false), Err) } else { Ok(true) }
    }

    /// Doubling keeps a long line linear, and the cap makes an oversized one stop just past the limit.
    fn next_read_bytes(&self, piece: &Piece, target: usize, is_in_long_line: bool) -> usize {
        let target = if is_in_long_line { target.max(LONG_LINE_BYTES) } else { target };
        let usual = usize::try_from(self.size).map_or(target, |size| target.min(size.saturating_add(1).max(4096)));
        usual.max(piece.length).min((MAX_RECORD_BYTES + 1).saturating_sub(piece.length)).max(1)
    }

    fn read(&mut self, piece: &mut Piece, wanted: usize) {
        match self.stream.read(piece.make_room(wanted)) {
            Ok(0) => self.ended = true,
            Ok(count) => (piece.length, self.taken) = (piece.length + count, self.taken + count as u64),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => (self.ended, self.failure) = (true, Some(error)),
        }
    }

    fn sniff(&mut self, piece: &mut Piece) -> io::Result<()> {
        self.sniffed = piece.length >= SNIFFED_BYTES || self.ended;
        if self.sniffed && file::is_wrapped(piece.bytes()) {
            let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
            self.stream = file::decoded(piece.bytes().to_vec(), rest)?;
            (piece.length, self.ended, self.size) = (0, false, u64::MAX);
            self.is_decoded = true;
        }
        Ok(())
    }

    /// Gives an empty piece, so that the caller can be interrupted however long the line is.
    fn skip_some(&mut self, piece: &mut Piece) {
        piece.reset_to(0);
        self.read(piece, SKIPPED_AT_ONCE);
        let end = memchr(b'\n', piece.bytes());
        self.carried.extend_from_slice(end.map_or(&[], |end| &piece.bytes()[end + 1..]));
        self.is_skipping = end.is_none() && !self.ended;
        piece.reset_to(0);
    }
}

/// Some agents write a line's end only with the next line.
fn is_a_record(line: &[u8]) -> bool {
    let text = String::from_utf8_lossy(line);
    Parser::default().parse(text.trim_start_matches('\u{feff}')).is_ok_and(|record| record.is_object())
}
