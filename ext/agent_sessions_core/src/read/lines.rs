//! The pass over JSONL: pieces are decoded side by side, then folded in order.

use std::cell::Cell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Budget, Pass, Sink};
use crate::context::{lock, spin_until};
use crate::json::{Json, Parser};
use crate::model::Want;
use crate::source::lines::{Lines, Piece};
use crate::source::records::{self, Damage, Spot};
use crate::source::sieve::Sieve;
use crate::source::{file, walk};
use crate::{Cancelled, Context};

/// Small enough to still be in the processor's cache when it is parsed.
const PIECE_BYTES: usize = 128 * 1024;
/// Threads that share a batch end closer together the smaller its pieces are, but each piece costs a system call.
const SHARED_PIECE_BYTES: usize = 32 * 1024;
/// A step can be a hundred times the size of a short line, so a batch is limited in steps as well as in bytes.
const MAX_STEPS: usize = 64 * 1024;
/// A batch ends early once it has taken this much from other files.
const MAX_FETCHED_BYTES: usize = 8 * 1024 * 1024;

thread_local! {
    /// Buffers that are still in this core's cache, and the number of steps that their last piece had.
    static SPARE: Cell<(Piece, Parser, usize)> = Cell::default();
}

/// What an agent knows about the lines of its log.
pub trait LineFormat: Send + Sync + 'static {
    type Step: Send;

    /// The lines that can hold what is wanted.
    fn sieve(&self, _want: &Want) -> Sieve {
        Sieve::ALL
    }

    /// Reads one record. Records are decoded in any order, so this must not depend on what `fold` changes.
    fn decode(&self, record: Json, want: &Want) -> Option<Self::Step>;

    /// Takes the steps in the order of the log.
    fn fold(&mut self, step: Self::Step, out: &mut Sink);

    /// Called at the end of each file.
    fn end_file(&mut self, _out: &mut Sink) {}

    /// Called after the last file.
    fn finish(&mut self, _out: &mut Sink) {}
}

/// A piece's steps, each with its spot in the piece, and its number of lines.
struct Decoded<S> {
    steps: std::vec::IntoIter<(Spot, Result<S, Damage>)>,
    lines: u64,
}

/// An open file, which the threads take turns to cut pieces from.
struct Feed {
    path: PathBuf,
    lines: Lines,
    consumed: u64,
    pieces: usize,
    /// How the file ended, once it has.
    end: Option<std::io::Result<()>>,
}

pub struct LinePass<F: LineFormat> {
    format: F,
    sieve: Sieve,
    budget: Budget,
    /// The files still to open. The last is the live one.
    paths: VecDeque<PathBuf>,
    feed: Option<Feed>,
    decoded: VecDeque<Decoded<F::Step>>,
    first_line: u64,
}

impl<F: LineFormat> LinePass<F> {
    pub fn new(format: F, paths: impl IntoIterator<Item = PathBuf>, want: &Want) -> Self {
        Self {
            sieve: format.sieve(want),
            format,
            budget: Budget::new(want),
            paths: paths.into_iter().collect(),
            feed: None,
            decoded: VecDeque::new(),
            first_line: 1,
        }
    }

    pub fn boxed(format: F, paths: impl IntoIterator<Item = PathBuf>, want: &Want) -> Box<dyn Pass> {
        Box::new(Self::new(format, paths, want))
    }

    fn open_next(&mut self, out: &mut Sink) -> Option<Feed> {
        while let Some(path) = self.paths.pop_front() {
            match Lines::open(&path) {
                Ok(lines) => {
                    out.file = (!self.paths.is_empty()).then(|| walk::name_text(&path));
                    self.first_line = 1;
                    return Some(Feed { path, lines, consumed: 0, pieces: 0, end: None });
                }
                Err(error) => out.unreadable(&path, &file::cause(&error)),
            }
        }
        None
    }

    fn decode_batch(&mut self, cx: &Context, feed: &mut Feed, want: &Want) {
        let budget = cx.piece_bytes.map_or_else(|| self.budget.take(cx), |piece| piece * 3);
        let stop_at = feed.consumed + budget as u64;
        let expected = feed.lines.size().saturating_sub(feed.consumed).min(budget as u64) as usize;
        let usual = if cx.is_alone() { PIECE_BYTES } else { (expected / 8).clamp(SHARED_PIECE_BYTES, PIECE_BYTES) };
        let target = cx.piece_bytes.unwrap_or(usual).min(budget);
        let (format, sieve, feed) = (&self.format, &self.sieve, Mutex::new(feed));
        let (held, pieces) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let cut = |piece: &mut Piece| {
            spin_until(|| feed.try_lock().is_ok());
            lock(&feed).cut(piece, target, stop_at)
        };
        cx.share(expected, || {
            let (mut piece, mut parser, mut usual_steps) = SPARE.take();
            let mut share = Vec::new();
            while let Some(order) = cut(&mut piece) {
                let mut steps = Vec::with_capacity(usual_steps + usual_steps / 2);
                let lines = records::read_piece(&piece, sieve, &mut parser, |spot, found| match found {
                    Ok(record) => {
                        if let Some(step) = format.decode(record, want) {
                            steps.push((spot, Ok(step)));
                        }
                    }
                    Err(damage) => steps.push((spot, Err(damage))),
                });
                usual_steps = steps.len();
                let is_full = held.fetch_add(steps.len(), Ordering::Relaxed) + steps.len() >= MAX_STEPS;
                share.push((order, Decoded { steps: steps.into_iter(), lines }));
                if is_full {
                    break;
                }
            }
            // A buffer that one huge line has grown is not worth keeping.
            if piece.capacity() <= 8 * PIECE_BYTES {
                SPARE.set((piece, parser, usual_steps));
            }
            lock(&pieces).append(&mut share);
        });
        let mut pieces = std::mem::take(&mut *lock(&pieces));
        pieces.sort_unstable_by_key(|(order, _)| *order);
        self.decoded.extend(pieces.into_iter().map(|(_, decoded)| decoded));
    }

    fn fold_batch(&mut self, out: &mut Sink) {
        out.reserve(self.decoded.iter().map(|piece| piece.steps.len()).sum());
        while let Some(piece) = self.decoded.front_mut() {
            for (spot, step) in &mut piece.steps {
                out.spot = spot.lines_on(self.first_line);
                (out.unit, out.position) = ("line", out.spot.line());
                match step {
                    Ok(step) => self.format.fold(step, out),
                    Err(damage) => out.damage(damage),
                }
                if out.fetched > MAX_FETCHED_BYTES {
                    return;
                }
            }
            self.first_line += piece.lines;
            self.decoded.pop_front();
        }
    }
}

impl<F: LineFormat> Pass for LinePass<F> {
    fn advance(&mut self, cx: &Context, out: &mut Sink) -> Result<bool, Cancelled> {
        if let Some(mut feed) = self.feed.take().or_else(|| self.open_next(out)) {
            if self.decoded.is_empty() {
                self.decode_batch(cx, &mut feed, &out.want);
            }
            self.fold_batch(out);
            let Some(end) = feed.end.take_if(|_| self.decoded.is_empty()) else {
                self.feed = Some(feed);
                return Ok(true);
            };
            self.format.end_file(out);
            if let Err(error) = end {
                out.unreadable(&feed.path, &file::cause(&error));
            }
        }
        if self.paths.is_empty() {
            self.format.finish(out);
        }
        Ok(!self.paths.is_empty())
    }

    fn can_run_ahead(&self) -> bool {
        true
    }
}

impl Feed {
    /// Fills `piece` and tells its place in the file, until the batch is full or the file ends.
    fn cut(&mut self, piece: &mut Piece, target: usize, stop_at: u64) -> Option<usize> {
        if self.end.is_some() || self.consumed >= stop_at {
            return None;
        }
        match self.lines.fill(piece, target) {
            Ok(true) => {
                // Knowing the end with the last piece spares a small file a second batch.
                if self.lines.is_exhausted() {
                    self.end = Some(Ok(()));
                }
                self.consumed +=
                    if piece.oversized { crate::limits::MAX_RECORD_BYTES } else { piece.bytes().len() } as u64;
                self.pieces += 1;
                Some(self.pieces)
            }
            end => {
                self.end = Some(end.map(drop));
                None
            }
        }
    }
}
