//! Reading only some lines of a log, such as those of a subagent that lie among its parent's.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use super::file::{self, FromOffset};
use super::line_filter::LineFilter;
use super::lines::{Lines, Piece};
use super::records::{self, Found, RecordPosition};
use crate::json::Parser;
use crate::{Cancelled, Context};

const PIECE_BYTES: usize = 128 * 1024;

/// Whole lines of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    pub first_line: u64,
    bytes: Range<u64>,
}

/// Visits each record that `filter` lets through, and each damaged line, with the line as an excerpt.
/// Tells whether the excerpts can be used, which they cannot if the file is compressed or a line is over the limit.
pub fn scan(
    cx: &Context,
    path: &Path,
    filter: &LineFilter,
    mut visit: impl FnMut(&Excerpt, RecordPosition, Found),
) -> Result<bool, Cancelled> {
    let Some(mut lines) = file::if_present(cx, path, Lines::open(path)) else { return Ok(false) };
    let (mut piece, mut parser) = (Piece::default(), Parser::default());
    let (mut line, mut is_whole) = (Excerpt { first_line: 0, bytes: 0..0 }, true);
    loop {
        match file::if_present(cx, path, lines.fill(&mut piece, PIECE_BYTES)) {
            Some(true) => cx.check()?,
            Some(false) => return Ok(is_whole && !lines.is_decoded()),
            None => return Ok(false),
        }
        is_whole &= !piece.oversized;
        line.first_line += u64::from(piece.oversized);
        for (text, is_wanted) in filter.lines(piece.bytes()) {
            line =
                Excerpt { first_line: line.first_line + 1, bytes: line.bytes.end..line.bytes.end + text.len() as u64 };
            if is_wanted {
                let start = RecordPosition::default().lines_on(line.first_line);
                records::read_line_at(start, text, &mut parser, &mut |position, found| visit(&line, position, found));
            }
        }
    }
}

/// An open file, and the excerpts of it that are still to be read.
pub struct Excerpts {
    file: File,
    rest: VecDeque<Excerpt>,
}

impl Excerpts {
    /// `lines` may be in any order, and may repeat.
    pub fn open(path: &Path, mut lines: Vec<Excerpt>) -> io::Result<Self> {
        lines.sort_unstable_by_key(|line| line.first_line);
        lines.dedup();
        let mut rest = VecDeque::<Excerpt>::new();
        for line in lines {
            let can_grow = |last: &&mut Excerpt| {
                last.bytes.end == line.bytes.start && last.bytes.end - last.bytes.start < PIECE_BYTES as u64
            };
            match rest.back_mut().filter(can_grow) {
                Some(last) => last.bytes.end = line.bytes.end,
                None => rest.push_back(line),
            }
        }
        Ok(Self { file: file::open(path)?.0, rest })
    }

    /// Reads the next run of lines, and tells the number of the first. `None` at the end.
    pub fn fill(&mut self, piece: &mut Piece) -> io::Result<Option<u64>> {
        let Some(Excerpt { first_line, bytes }) = self.rest.pop_front() else { return Ok(None) };
        let room = piece.reset_to((bytes.end - bytes.start) as usize);
        FromOffset::new(&self.file, bytes.start).read_exact(room)?;
        Ok(Some(first_line))
    }
}
