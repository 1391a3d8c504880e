//! Sessions out, as Markdown, HTML or JSON.

mod blocks;
mod heading;
mod html;
mod markdown;
mod printable;
mod prose;
mod rows;
mod selection;
mod shield;
pub mod text;
mod tool_input;
mod totals;
mod transcript;

use std::borrow::Cow;

use foldhash::HashSet;
use strum::EnumString;

use self::blocks::Blocks;
use self::heading::{Heading, inherit_branches, left_out};
pub use self::selection::Selection;
pub use self::shield::Shield;
use self::transcript::Transcript;
use crate::agents::Toolbox;
use crate::model::{Fact, Message, Timestamp, Want};
use crate::query::usage::prices::UserPrices;
use crate::query::{Period, ReadableSession};
use crate::read::Reading;
use crate::redact::{Redactor, Rules};
use crate::{Cancelled, Context, Error};

const SESSIONS_PER_THREAD: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    Markdown,
    Html,
    Json,
    Jsonl,
}

impl Format {
    pub fn named(name: &str) -> Result<Self, Error> {
        name.parse()
            .map_err(|_| Error::InvalidArgument(format!("unknown format {name:?} (use markdown, html, json or jsonl)")))
    }

    fn renderer(self, toolbox: &'static Toolbox) -> Box<dyn Renderer> {
        match self {
            Self::Markdown => Box::new(Blocks::new(markdown::Markdown::default(), toolbox)),
            Self::Html => Box::new(Blocks::new(html::Html::default(), toolbox)),
            Self::Json => Box::new(rows::Rows::array()),
            Self::Jsonl => Box::new(rows::Rows::lines()),
        }
    }
}

/// Each of `chosen`, followed by those of its descendants that are not among them.
fn with_subagents(cx: &Context, chosen: &[ReadableSession]) -> Result<Vec<ReadableSession>, Cancelled> {
    let uids = HashSet::from_iter(chosen.iter().map(ReadableSession::uid));
    let (mut all, mut seen) = (Vec::new(), HashSet::default());
    let distinct = chosen.iter().zip(ReadableSession::repeats(chosen)).filter(|(_, is_repeat)| !is_repeat);
    let mut pending = Vec::from_iter(distinct.map(|(one, _)| one.clone()).rev());
    while let Some(next) = pending.pop() {
        // A damaged store can make a session its own descendant.
        if seen.insert((next.session.id.clone(), next.session.path.clone())) {
            let children = cx.about(|| next.uid(), || next.subagents(cx))?;
            pending.extend(children.into_iter().rev().filter(|child| !uids.contains(&child.uid())));
            all.push(next);
        }
    }
    Ok(all)
}

/// Writes text that has already been redacted. The redactor is for what it puts together from that.
trait Renderer: Send {
    fn session(&mut self, heading: &Heading, redactor: &mut Redactor, out: &mut String);
    fn message(&mut self, message: Message, redactor: &mut Redactor, out: &mut String);
    /// In place of `message`, for one before the part that is written.
    fn skip(&mut self) {}
    fn finish(&mut self, redactor: &mut Redactor, out: &mut String);
}

pub struct Options {
    pub format: Format,
    pub selection: Selection,
    pub rules: Rules,
    pub subagents: bool,
    /// What the agent is called.
    pub label: String,
    /// The home folder that the store is in.
    pub home: Option<String>,
    /// The index of the first message to write of the session itself. Its subagents are whole.
    pub first_message: usize,
    pub prices: UserPrices,
    /// Only its time zone is used, for the estimate.
    pub period: Period,
}

/// An export under way. It is taken a step at a time, so no more than a batch is ever in memory.
pub struct Export {
    transcript: Transcript,
    sessions: Vec<(ReadableSession, Heading)>,
    /// The index of the session to open next.
    next: usize,
    reading: Option<Reading>,
    is_finished: bool,
}

impl Export {
    /// Several sessions can be written only as JSON or JSONL. A secret that one gives away is hidden in all.
    pub fn new(cx: &Context, chosen: &[ReadableSession], options: &Options) -> Result<Self, Cancelled> {
        let all = if options.subagents { with_subagents(cx, chosen)? } else { chosen.to_vec() };
        let heading = |cx: &Context, one: &ReadableSession| cx.about(|| one.uid(), || Heading::of(cx, one, options));
        let mut headings = cx.map(&all, SESSIONS_PER_THREAD, heading)?;
        inherit_branches(&mut headings);
        for (index, heading) in headings.iter_mut().enumerate() {
            heading.first_message = if index == 0 { options.first_message } else { 0 };
            heading.notes.extend(left_out(heading, options).map(|what| ("Left out", what.into())));
        }
        let sessions = all.into_iter().zip(headings).collect();
        let transcript = Transcript::new(
            options.format,
            chosen.first().map_or(&Toolbox::EMPTY, ReadableSession::toolbox),
            options.selection,
            options.rules.clone(),
            options.home.as_deref(),
        );
        Ok(Self { transcript, sessions, next: 0, reading: None, is_finished: false })
    }

    /// The next whole lines of output, possibly none; `None` at the end. After [`Cancelled`] it can be called again.
    pub fn step(&mut self, cx: &Context) -> Result<Option<String>, Error> {
        let mut out = String::new();
        if let Some(reading) = &mut self.reading {
            let uid = || self.sessions.get(self.next - 1).map(|(readable, _)| readable.uid()).unwrap_or_default();
            let mut read = || cx.about(uid, || reading.next_batch(cx));
            // The second pass meets the same damage.
            let facts = if self.transcript.is_surveying() { cx.ignoring_damage(read) } else { read() }?;
            let is_over = reading.is_finished();
            for fact in facts.into_iter().flatten() {
                if let Fact::Message(message) = fact {
                    self.transcript.message(message, &mut out);
                }
            }
            self.reading.take_if(|_| is_over || self.transcript.has_caught_up());
        } else if let Some((readable, heading)) = self.sessions.get(self.next) {
            let want = Want { images: !self.transcript.is_surveying(), ..Want::messages() };
            self.reading = Some(cx.about(|| readable.uid(), || readable.read(cx, &want))?);
            self.transcript.session(heading, &mut out);
            self.next += 1;
        } else if self.transcript.is_surveying() {
            self.transcript.start_writing()?;
            self.next = 0;
        } else if std::mem::replace(&mut self.is_finished, true) {
            return Ok(None);
        } else {
            self.transcript.finish(&mut out);
        }
        Ok(Some(out))
    }

    /// How many distinct values of each kind have been hidden.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        self.transcript.counts()
    }
}

/// Applies `change` in place, with no copy if it changes nothing.
fn replace(text: &mut String, change: impl for<'a> FnOnce(&'a str) -> Cow<'a, str>) {
    if let Cow::Owned(changed) = change(text) {
        *text = changed;
    }
}

/// The start of `text` without its line breaks. Only ever applied after redaction.
fn one_line(text: &str, characters: usize) -> String {
    let text = printable::printable(text);
    let mut spaced = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let line: String = spaced.by_ref().take(characters).collect();
    if spaced.next().is_some() { line + "…" } else { line }
}

/// In UTC, so that an export does not depend on where it was made.
fn utc(at: Option<Timestamp>, format: &str) -> Option<String> {
    Some(at?.instant()?.strftime(format).to_string())
}
