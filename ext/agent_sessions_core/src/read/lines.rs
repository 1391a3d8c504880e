//! The pass over JSONL: each record is decoded by itself, and the steps are folded in order.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::decoding::{Decoded, Decoding, Input};
use super::{FactSink, Pass};
use crate::json::Json;
use crate::model::{Want, Warning};
use crate::source::excerpts::{Excerpt, Excerpts};
use crate::source::line_filter::LineFilter;
use crate::source::lines::Lines;
use crate::source::paths;
use crate::{Cancelled, Context};

/// A batch is the pieces that are ready, up to about this much memory.
const BATCH_BYTES: usize = 2 * 1024 * 1024;
/// A batch ends early once it has taken this much from other files.
const MAX_FETCHED_BYTES: usize = 8 * 1024 * 1024;

/// What an agent knows about the lines of its log.
pub trait LineFormat: Send + 'static {
    type Step: Send;

    /// The lines that can hold what is wanted.
    fn filter(_want: &Want) -> LineFilter {
        LineFilter::ALL
    }

    /// Reads one record. Records are decoded on several threads and in any order, so this has no state.
    fn decode(record: Json, want: &Want) -> Option<Self::Step>;

    /// Takes the steps in the order of the log.
    fn fold(&mut self, step: Self::Step, out: &mut FactSink);

    /// Called at the end of each file.
    fn end_file(&mut self, _out: &mut FactSink) {}

    /// Called after the last file.
    fn finish(&mut self, _out: &mut FactSink) {}
}

pub struct LinePass<F: LineFormat> {
    format: F,
    /// The files still to open. The last is the live one.
    paths: VecDeque<PathBuf>,
    excerpts: Option<Vec<Excerpt>>,
    open: Option<(PathBuf, Decoding<F>)>,
    /// A piece in the middle of which the last batch ended.
    unfinished: Option<Decoded<F::Step>>,
    first_line: u64,
}

impl<F: LineFormat> LinePass<F> {
    pub fn new(format: F, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { format, paths: paths.into_iter().collect(), excerpts: None, open: None, unfinished: None, first_line: 1 }
    }

    pub fn boxed(format: F, paths: impl IntoIterator<Item = PathBuf>) -> Box<dyn Pass> {
        Box::new(Self::new(format, paths))
    }

    /// Reads only these lines of the first file; with `None`, all of them.
    pub fn only(self, excerpts: Option<Vec<Excerpt>>) -> Self {
        Self { excerpts, ..self }
    }

    /// The format with all that it has folded.
    pub fn into_format(self) -> F {
        self.format
    }

    fn open_next(&mut self, cx: &Context, out: &mut FactSink) {
        while self.open.is_none()
            && let Some(path) = self.paths.pop_front()
        {
            let input = match self.excerpts.take() {
                Some(lines) => Excerpts::open(&path, lines).map(Input::Excerpts),
                None => Lines::open(&path).map(Input::WholeFile),
            };
            match input {
                Ok(input) => {
                    out.file = (!self.paths.is_empty()).then(|| paths::name_text(&path));
                    self.first_line = 1;
                    self.open = Some((path, Decoding::new(cx, input, &out.want)));
                }
                Err(error) => out.warning(Warning::of_io(&path, &error)),
            }
        }
    }

    fn fold_ready(&mut self, cx: &Context, decoding: &Decoding<F>, out: &mut FactSink) {
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(mut piece) = self.unfinished.take().or_else(|| decoding.take())
        {
            self.first_line = piece.first_line.unwrap_or(self.first_line);
            out.reserve(piece.steps.len());
            while let Some((position, step)) = piece.steps.next() {
                out.at_record(position.lines_on(self.first_line));
                match step {
                    Ok(step) => self.format.fold(step, out),
                    Err(damage) => out.damage(damage),
                }
                if out.fetched > MAX_FETCHED_BYTES || cx.is_stopped() {
                    self.unfinished = Some(piece);
                    return;
                }
            }
            self.first_line += piece.lines;
            bytes += piece.bytes;
        }
    }
}

impl<F: LineFormat> Pass for LinePass<F> {
    fn advance(&mut self, cx: &Context, out: &mut FactSink) -> Result<bool, Cancelled> {
        self.open_next(cx, out);
        if let Some((_, decoding)) = self.open.as_ref().filter(|_| self.unfinished.is_none()) {
            decoding.keep_ahead(cx);
            decoding.wait(cx)?;
        }
        if let Some((path, decoding)) = self.open.take() {
            self.fold_ready(cx, &decoding, out);
            let Some(end) = self.unfinished.is_none().then(|| decoding.take_end()).flatten() else {
                decoding.keep_ahead(cx);
                self.open = Some((path, decoding));
                return Ok(true);
            };
            self.format.end_file(out);
            if let Err(error) = end {
                out.warning(Warning::of_io(&path, &error));
            }
        }
        if self.paths.is_empty() {
            self.format.finish(out);
        }
        Ok(!self.paths.is_empty())
    }
}
