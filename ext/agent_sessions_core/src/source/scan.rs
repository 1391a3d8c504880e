//! Looking through a log for one thing, outside a reading of it. Damage is left for the reading to report.

use std::ops::ControlFlow;
use std::path::Path;

use super::buffers::with_buffers;
use super::file;
use super::line_filter::LineFilter;
use super::lines::Lines;
use super::records::{self, RecordPosition};
use crate::json::Json;
use crate::{Cancelled, Context};

const FIRST_PIECE_BYTES: usize = 1024;
const LARGEST_PIECE_BYTES: usize = 128 * 1024;

/// Looks through a file from its start until `look` breaks.
pub fn until<T>(
    cx: &Context,
    path: &Path,
    filter: &LineFilter,
    mut look: impl FnMut(RecordPosition, Json) -> ControlFlow<T>,
) -> Result<Option<T>, Cancelled> {
    until_with_length(cx, path, filter, |position, record, _| look(position, record))
}

/// [`until`] that also gives the length of the file's first line, if that is just this record and a line end.
pub fn until_with_length<T>(
    cx: &Context,
    path: &Path,
    filter: &LineFilter,
    look: impl FnMut(RecordPosition, Json, Option<u64>) -> ControlFlow<T>,
) -> Result<Option<T>, Cancelled> {
    in_pieces(cx, path, filter, FIRST_PIECE_BYTES, look)
}

/// Reads `target` bytes at first, and then more and more at a time.
fn in_pieces<T>(
    cx: &Context,
    path: &Path,
    filter: &LineFilter,
    mut target: usize,
    mut look: impl FnMut(RecordPosition, Json, Option<u64>) -> ControlFlow<T>,
) -> Result<Option<T>, Cancelled> {
    let Some(mut lines) = file::if_present(cx, path, Lines::open(path)) else { return Ok(None) };
    let (mut first_line, mut answer) = (1, None);
    with_buffers(|piece, parser| {
        while answer.is_none() && file::if_present(cx, path, lines.fill(piece, target)) == Some(true) {
            cx.check()?;
            first_line += records::read_piece(piece, filter, parser, |position, found| {
                if let (Ok(record), None) = (found, &answer) {
                    let (bytes, length) = (piece.bytes(), record.source().len());
                    let opens_file =
                        first_line == 1 && !lines.is_decoded() && bytes.as_ptr() == record.source().as_ptr();
                    let length = (opens_file && bytes.get(length) == Some(&b'\n')).then_some(length as u64 + 1);
                    answer = look(position.lines_on(first_line), record, length).break_value();
                }
            });
            target = (target * 4).min(LARGEST_PIECE_BYTES);
        }
        Ok(answer)
    })
}

/// The first answer among the first `limit` records of a file.
pub fn first<T>(
    cx: &Context,
    path: &Path,
    limit: usize,
    mut answer: impl FnMut(Json) -> Option<T>,
) -> Result<Option<T>, Cancelled> {
    let mut seen = 0;
    let found = until(cx, path, &LineFilter::ALL, |_, record| {
        seen += 1;
        match answer(record) {
            None if seen < limit => ControlFlow::Continue(()),
            found => ControlFlow::Break(found),
        }
    })?;
    Ok(found.flatten())
}

/// Visits every record of a file that `filter` lets through.
pub fn each(
    cx: &Context,
    path: &Path,
    filter: &LineFilter,
    mut visit: impl FnMut(RecordPosition, Json),
) -> Result<(), Cancelled> {
    in_pieces::<()>(cx, path, filter, LARGEST_PIECE_BYTES, |position, record, _| {
        visit(position, record);
        ControlFlow::Continue(())
    })
    .map(drop)
}
