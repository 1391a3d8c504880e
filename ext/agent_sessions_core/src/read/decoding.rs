//! Decoding a log's pieces side by side, and handing them over in order.
//!
//! Workers decode ahead of the reader, also between its calls, and stop when they are far enough ahead. When the reader
//! finds no piece ready, it decodes one itself. So an abandoned reading holds no thread, and a forked child can go on.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use std::{io, thread};

use super::LineFormat;
use super::tail::Extent;
use crate::json::Parser;
use crate::model::Want;
use crate::runtime::{executor, fork, lock};
use crate::source::buffers::with_buffers;
use crate::source::excerpts::Excerpts;
use crate::source::line_filter::LineFilter;
use crate::source::lines::{Lines, Piece};
use crate::source::records::{self, Damage, Found, RecordPosition};
use crate::{Cancelled, Context};

/// Small enough to still be in the processor's cache when it is parsed.
const LARGEST_PIECE_BYTES: usize = 128 * 1024;
/// Threads that share a file end closer together the smaller its pieces are, but each piece costs a system call.
const SMALLEST_PIECE_BYTES: usize = 32 * 1024;
const PIECES_IN_A_SHARED_FILE: u64 = 16;
const GLANCE_BYTES: usize = 4 * 1024;
/// How far ahead the workers get. They start again at half of this.
const AHEAD_BYTES: usize = 4 * 1024 * 1024;
/// What a step takes besides its text, which for a short line is a hundred times the line.
const STEP_BYTES: usize = 256;
const POLL: Duration = Duration::from_millis(10);

thread_local! {
    /// The number of steps in this thread's last piece, which the next has room for.
    static USUAL_STEPS: Cell<usize> = const { Cell::new(0) };
}

pub(super) enum Input {
    WholeFile(Lines),
    Excerpts(Excerpts),
}

pub(super) struct Decoded<S> {
    /// Each with its position in the piece.
    pub steps: std::vec::IntoIter<(RecordPosition, Result<S, Damage>)>,
    /// The number of the piece's first line, unless it follows on from the piece before.
    pub first_line: Option<u64>,
    pub lines: u64,
    /// Roughly the memory that it takes.
    pub bytes: usize,
    pub extent: Option<Extent>,
}

/// Closes the file when it is dropped.
pub(super) struct Decoding<F: LineFormat>(Arc<Shared<F>>);

struct Shared<F: LineFormat> {
    filter: LineFilter,
    want: Want,
    piece_bytes: usize,
    /// `None` once the file has ended. Whoever locks both locks this first.
    input: Mutex<Option<Input>>,
    queue: Mutex<Queue<F::Step>>,
    piece_decoded: Condvar,
}

struct Queue<S> {
    /// In the order of the file. `None` holds the place of a piece that is being decoded.
    pieces: VecDeque<Option<thread::Result<Decoded<S>>>>,
    handed_over: usize,
    bytes: usize,
    unread_bytes: u64,
    workers: usize,
    /// Waking nobody would still cost a system call for each piece.
    reader_is_asleep: bool,
    /// How the file ended, once it has.
    end: Option<io::Result<()>>,
}

impl<F: LineFormat> Decoding<F> {
    pub fn new(cx: &Context, input: Input, want: &Want) -> Self {
        let unread_bytes = if let Input::WholeFile(lines) = &input { lines.size() } else { 0 };
        let share = usize::try_from(unread_bytes / PIECES_IN_A_SHARED_FILE).unwrap_or(usize::MAX);
        let usual = match cx.threads() {
            _ if want.is_glance => GLANCE_BYTES,
            1 => LARGEST_PIECE_BYTES,
            _ => share.clamp(SMALLEST_PIECE_BYTES, LARGEST_PIECE_BYTES),
        };
        let queue = Queue {
            pieces: VecDeque::new(),
            handed_over: 0,
            bytes: 0,
            unread_bytes,
            workers: 0,
            reader_is_asleep: false,
            end: None,
        };
        Self(Arc::new(Shared {
            filter: F::filter(want),
            want: want.clone(),
            piece_bytes: cx.piece_bytes.unwrap_or(usual),
            input: Mutex::new(Some(input)),
            queue: Mutex::new(queue),
            piece_decoded: Condvar::new(),
        }))
    }

    /// Sets as many workers going as the rest of the file deserves.
    pub fn keep_ahead(&self, cx: &Context) {
        let mut queue = lock(&self.0.queue);
        let pieces_left = usize::try_from(queue.unread_bytes / self.0.piece_bytes as u64).unwrap_or(usize::MAX);
        let wanted = if self.0.want.is_glance { 0 } else { (cx.threads() - 1).min(pieces_left / 2) };
        while queue.workers < wanted && queue.bytes <= AHEAD_BYTES / 2 && queue.end.is_none() {
            let shared = self.0.clone();
            if !executor::start(move || shared.decode_ahead()) {
                return;
            }
            queue.workers += 1;
        }
    }

    /// Returns once there is a piece to take, or an end.
    pub fn wait(&self, cx: &Context) -> Result<(), Cancelled> {
        let has_news = || lock(&self.0.queue).has_news();
        while !has_news() {
            cx.check()?;
            if !self.0.decode_a_piece() {
                executor::spin_until(has_news);
                let goes_on_sleeping = |queue: &mut Queue<F::Step>| {
                    queue.reader_is_asleep = !queue.has_news();
                    queue.reader_is_asleep
                };
                drop(self.0.piece_decoded.wait_timeout_while(lock(&self.0.queue), POLL, goes_on_sleeping));
            }
        }
        Ok(())
    }

    /// The next piece, if it is ready.
    pub fn take(&self) -> Option<Decoded<F::Step>> {
        let mut queue = lock(&self.0.queue);
        let outcome = queue.pieces.front_mut()?.take()?;
        queue.pieces.pop_front();
        let piece = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        queue.handed_over += 1;
        queue.bytes -= piece.bytes;
        Some(piece)
    }

    /// How the file ended, once every piece has been taken.
    pub fn take_end(&self) -> Option<io::Result<()>> {
        let mut queue = lock(&self.0.queue);
        if queue.pieces.is_empty() { queue.end.take() } else { None }
    }
}

impl<F: LineFormat> Drop for Decoding<F> {
    fn drop(&mut self) {
        *lock(&self.0.input) = None;
    }
}

impl<S> Queue<S> {
    fn has_news(&self) -> bool {
        self.pieces.front().map_or(self.end.is_some(), Option::is_some)
    }
}

impl<F: LineFormat> Shared<F> {
    fn decode_ahead(&self) {
        while !fork::is_waiting() && self.decode_a_piece() {}
        lock(&self.queue).workers -= 1;
    }

    /// `false` at the end of the file, or when enough is waiting to be taken.
    fn decode_a_piece(&self) -> bool {
        with_buffers(|piece, parser| {
            let Some((number, first_line)) = self.cut(piece) else { return false };
            let outcome = catch_unwind(AssertUnwindSafe(|| self.decode(piece, first_line, parser)));
            let mut queue = lock(&self.queue);
            queue.bytes += outcome.as_ref().map_or(0, |decoded| decoded.bytes);
            let place = number - queue.handed_over;
            queue.pieces[place] = Some(outcome);
            if queue.reader_is_asleep {
                drop(queue);
                self.piece_decoded.notify_one();
            }
            true
        })
    }

    /// Fills `piece` and holds a place for it. Tells its number in the file, and its first line if that is known.
    fn cut(&self, piece: &mut Piece) -> Option<(usize, Option<u64>)> {
        executor::spin_until(|| self.input.try_lock().is_ok());
        let mut input = lock(&self.input);
        if lock(&self.queue).bytes > AHEAD_BYTES {
            return None;
        }
        let (filled, is_last) = match input.as_mut()? {
            // Knowing the end with the last piece spares a small file a second batch.
            Input::WholeFile(lines) => {
                (lines.fill(piece, self.piece_bytes).map(|more| more.then_some(None)), lines.is_exhausted())
            }
            Input::Excerpts(excerpts) => (excerpts.fill(piece).map(|line| line.map(Some)), false),
        };
        let mut queue = lock(&self.queue);
        let first_line = filled.as_ref().ok().copied().flatten();
        if is_last || first_line.is_none() {
            (*input, queue.end) = (None, Some(filled.map(drop)));
        }
        let cut = (queue.handed_over + queue.pieces.len(), first_line?);
        queue.unread_bytes = queue.unread_bytes.saturating_sub(piece.bytes().len() as u64);
        queue.pieces.push_back(None);
        Some(cut)
    }

    fn decode(&self, piece: &Piece, first_line: Option<u64>, parser: &mut Parser) -> Decoded<F::Step> {
        let mut steps = Vec::with_capacity(USUAL_STEPS.get() * 3 / 2);
        let only_counts = Want { only_counts: true, ..self.want.clone() };
        let mut take = |position, found: Found, want| match found {
            Ok(record) => {
                if let Some(step) = F::decode(record, want) {
                    steps.push((position, Ok(step)));
                }
            }
            Err(damage) => steps.push((position, Err(damage))),
        };
        let lines = if self.want.counts_others {
            records::read_every_line(piece, &self.filter, parser, |position, found, is_wanted| {
                take(position, found, if is_wanted { &self.want } else { &only_counts });
            })
        } else {
            records::read_piece(piece, &self.filter, parser, |position, found| take(position, found, &self.want))
        };
        USUAL_STEPS.set(steps.len());
        let bytes = piece.bytes().len() + steps.len() * STEP_BYTES;
        Decoded { steps: steps.into_iter(), first_line, lines, bytes, extent: Extent::of(piece) }
    }
}
