//! The pass over JSONL: each record is decoded by itself, and the steps are folded in order.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

use super::decoding::{Decoded, Decoding, Input};
use super::tail::Tail;
use super::{FactSink, Pass, Recall};
use crate::json::{Json, Parser};
use crate::model::{Live, Place, Signal, Want, Warning};
use crate::source::excerpts::{Excerpt, Excerpts};
use crate::source::line_filter::LineFilter;
use crate::source::lines::Lines;
use crate::source::paths;
use crate::source::records::{self, RecordPosition};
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

    /// Called in place of those two where a live log ends for now. It gives copies of the messages that `finish` would,
    /// each with its [`Settling`](crate::model::Settling).
    fn preview(&self, _out: &mut FactSink) {}

    /// `None` if the fold has to see the whole log, which makes resuming from a cursor as slow as reading it.
    fn recall(&self) -> Option<Recall> {
        None
    }
}

pub struct LinePass<F: LineFormat> {
    format: F,
    /// The files still to open. The last is the live one.
    paths: VecDeque<PathBuf>,
    excerpts: Option<Vec<Excerpt>>,
    header_length: Option<u64>,
    open: Option<(PathBuf, Decoding<F>)>,
    /// A piece in the middle of which the last batch ended.
    unfinished: Option<Decoded<F::Step>>,
    first_line: u64,
    /// Set once the last file of a live session is being read.
    tail: Option<Tail>,
    /// The fold has seen only what it needs for the lines that are there now.
    is_resumed: bool,
}

impl<F: LineFormat> LinePass<F> {
    pub fn new(format: F, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let paths = paths.into_iter().collect();
        Self {
            format,
            paths,
            excerpts: None,
            header_length: None,
            open: None,
            unfinished: None,
            first_line: 1,
            tail: None,
            is_resumed: false,
        }
    }

    pub fn boxed(format: F, paths: impl IntoIterator<Item = PathBuf>) -> Box<dyn Pass> {
        Box::new(Self::new(format, paths))
    }

    /// Reads only these lines of the first file; with `None`, all of them.
    pub fn only(self, excerpts: Option<Vec<Excerpt>>) -> Self {
        Self { excerpts, ..self }
    }

    /// Passes over the first line of the first file, if it has this length. The caller has read it already.
    pub fn after_header(self, header_length: Option<u64>) -> Self {
        Self { header_length, ..self }
    }

    /// The format with all that it has folded.
    pub fn into_format(self) -> F {
        self.format
    }

    fn open_next(&mut self, cx: &Context, out: &mut FactSink) -> Result<(), Cancelled> {
        while self.open.is_none()
            && let Some(path) = self.paths.front().cloned()
        {
            if let Some(live) = live(out).filter(|_| self.paths.len() == 1 && self.excerpts.is_none()) {
                let place = live.resume_at.filter(|_| !live.stays && out.file.is_none());
                let place = place.map(|place| self.resume(cx, &path, place, out)).transpose()?.flatten();
                (self.tail, self.is_resumed, out.latest_message) = (Some(Tail::new(&path, place)), place.is_some(), 0);
                self.paths.clear();
                break;
            }
            self.paths.pop_front();
            let skipped = self.header_length.take();
            let input = match self.excerpts.take() {
                Some(lines) => Excerpts::open(&path, lines).map(Input::Excerpts),
                None => Lines::open_at(&path, skipped.unwrap_or(0)).map(Input::WholeFile),
            };
            self.start(cx, path, input, if skipped.is_some() { 2 } else { 1 }, out);
        }
        if let Some(tail) = self.tail.as_mut().filter(|_| self.open.is_none()) {
            let (path, first_line) = (tail.path.clone(), tail.next_line());
            match tail.open().transpose() {
                Some(lines) => self.start(cx, path, lines.map(Input::WholeFile), first_line, out),
                None => out.signal(Signal::Outdated),
            }
        }
        Ok(())
    }

    fn start(&mut self, cx: &Context, path: PathBuf, input: io::Result<Input>, first_line: u64, out: &mut FactSink) {
        match input {
            Ok(input) => {
                out.file = (!self.paths.is_empty()).then(|| paths::name_text(&path));
                self.first_line = first_line;
                self.open = Some((path, Decoding::new(cx, input, &out.want)));
            }
            Err(error) => out.warning(Warning::of_io(&path, &error)),
        }
    }

    /// Brings the fold to where it was at `place`, if that can be done.
    fn resume(
        &mut self,
        cx: &Context,
        path: &Path,
        place: Place,
        out: &mut FactSink,
    ) -> Result<Option<Place>, Cancelled> {
        let recalled = self.format.recall().map(|recall| recall.lines(cx, path, place)).transpose()?;
        let Some(lines) = recalled.flatten() else { return Ok(None) };
        let (mut silent, mut parser) = (FactSink::new(out.want.clone()), Parser::default());
        silent.at_record(RecordPosition::default().lines_on(place.line.saturating_sub(1)));
        for line in lines.split_inclusive(|byte| *byte == b'\n') {
            records::read_line(line, &mut parser, &mut |found| {
                let step = found.ok().and_then(|record| F::decode(record, &out.want));
                step.into_iter().for_each(|step| self.format.fold(step, &mut silent));
            });
            silent.take();
        }
        out.signal(Signal::Resumed);
        Ok(Some(place))
    }

    /// The end of a live log, for now.
    fn rest(&mut self, live: Live, out: &mut FactSink) {
        if let Some(place) = self.tail.as_mut().and_then(Tail::rest) {
            out.signal(Signal::Reached(self.format.recall().map(|_| place)));
            out.can_go_on = live.stays && !self.is_resumed;
        }
        let latest_message = out.latest_message;
        self.format.preview(out);
        out.latest_message = latest_message;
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
            self.tail.iter_mut().for_each(|tail| tail.add(piece.extent.as_ref(), piece.lines, out.latest_message));
            bytes += piece.bytes;
        }
    }
}

impl<F: LineFormat> Pass for LinePass<F> {
    fn advance(&mut self, cx: &Context, out: &mut FactSink) -> Result<bool, Cancelled> {
        self.open_next(cx, out)?;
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
            match live(out).filter(|_| self.paths.is_empty()) {
                Some(live) if end.is_ok() => self.rest(live, out),
                Some(_) => {}
                None => self.format.end_file(out),
            }
            if let Err(error) = end {
                out.warning(Warning::of_io(&path, &error));
            }
        }
        if self.paths.is_empty() && live(out).is_none() {
            self.format.finish(out);
        }
        Ok(!self.paths.is_empty())
    }
}

fn live(out: &FactSink) -> Option<Live> {
    out.want.live.filter(|_| !out.has_sequel)
}
