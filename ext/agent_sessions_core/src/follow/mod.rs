//! The messages of a session that are new since a cursor, each once.
//!
//! One rule holds for every agent: the messages that were given must be the first of a whole reading, or else it is a
//! reset. A pass that has stayed open, or can resume at a stored place, only saves the work of reading them again.

mod cursor;
mod stamp;
mod waiting;

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

pub use self::cursor::Cursor;
use self::cursor::Tally;
use self::stamp::{Stamp, seconds};
use self::waiting::{PAUSE, Waiting};
use crate::model::{Fact, Live, Message, Place, Signal, Want, Warning, WarningKind};
use crate::query::ReadableSession;
use crate::read::Reading;
use crate::{Cancelled, Context};

pub enum News {
    Message(Box<Message>),
    Warning(Warning),
    /// What was given no longer holds, and the messages begin again.
    Reset,
}

pub struct Follower {
    want: Want,
    /// It will be asked again and again, and so keeps its pass.
    stays: bool,
    cursor: Cursor,
    resting: Option<Resting>,
    stamp: Stamp,
    round: Option<Round>,
}

/// A pass that reached the end, and can go on when more is written.
struct Resting {
    reading: Reading,
    /// The messages that it will not give again.
    seen: Tally,
    /// The files that it was opened for.
    files: Vec<PathBuf>,
}

/// One reading, up to where the session ends for now.
#[derive(Default)]
struct Round {
    reading: Option<Reading>,
    /// It did not begin with the first message.
    took_a_shortcut: bool,
    seen: Tally,
    waiting: Waiting,
    /// The latest place before which every message has been given.
    reached: Option<(Option<Place>, Tally)>,
    /// Something could not be read, and no message has come since.
    is_cut_short: bool,
    is_outdated: bool,
}

/// Why a round cannot go on.
enum Halt {
    /// The log does not begin with the messages that were given, or a shortcut into it is no longer valid.
    DoesNotFit,
    /// The agent is in the middle of a write, so a later round has to try again.
    NotNow,
}

impl Follower {
    pub fn new(cursor: Cursor, want: Want, stays: bool) -> Self {
        Self { want, stays, cursor, resting: None, stamp: Stamp::of(Vec::new()), round: None }
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// Begins a round, unless `files` show that there is nothing new. With no `files`, it always begins one.
    pub fn look(&mut self, files: Vec<PathBuf>) -> bool {
        let is_due = files.is_empty() || (1..=seconds(SystemTime::now())).contains(&self.cursor.due);
        self.stamp = Stamp::of(files);
        if self.stamp.hash == self.cursor.stamp && !is_due {
            return false;
        }
        self.stamp.outwait_the_clock();
        let resting = self.resting.take().filter(|resting| resting.files == self.stamp.files);
        let go_on = |Resting { reading, seen, .. }| Round {
            reading: Some(reading),
            took_a_shortcut: true,
            seen,
            ..Round::default()
        };
        self.round = Some(resting.map(go_on).unwrap_or_default());
        true
    }

    /// The round's next news, possibly none; `None` at its end. After [`Cancelled`] it can be called again.
    pub fn step(&mut self, cx: &Context, session: &ReadableSession) -> Result<Option<Vec<News>>, Cancelled> {
        let Some(round) = &mut self.round else { return Ok(None) };
        let live = Live { resume_at: self.cursor.shortcut.map(|(place, _)| place), stays: self.stays };
        let (facts, met) = cx.capture(|| match &mut round.reading {
            Some(reading) => reading.next_batch_with_warnings(cx),
            unopened => unopened
                .insert(session.read(cx, &Want { live: Some(live), ..self.want.clone() })?)
                .next_batch_with_warnings(cx),
        });
        let (facts, mut news, age) = (facts?.unwrap_or_default(), Vec::new(), self.stamp.age());
        // Damage that was reported to the context is in a side file, which may name the session's model or its
        // parent. The agent may still be writing that file.
        let damage = (met.count(WarningKind::Damaged) > 0).then_some(Fact::Signal(Signal::HalfWritten));
        let reported = met.iter().map(|diagnostic| Fact::Warning(diagnostic.warning.clone()));
        let mut facts = damage.into_iter().chain(facts).chain(reported);
        let outcome = facts.try_for_each(|fact| round.take(fact, &mut self.cursor, age, &mut news));
        match outcome {
            Ok(()) if round.reading.as_ref().is_some_and(|reading| !reading.is_finished()) => {}
            Ok(()) if round.is_cut_short => self.round = None,
            Ok(()) if round.seen == self.cursor.given => self.finish(),
            Err(Halt::NotNow) => self.round = None,
            _ if round.took_a_shortcut => (self.cursor.shortcut, *round) = (None, Round::default()),
            _ => {
                (self.cursor, *round) = (self.cursor.restarted(), Round::default());
                news.push(News::Reset);
            }
        }
        Ok(Some(news))
    }

    fn finish(&mut self) {
        let Some(round) = self.round.take() else { return };
        let settles = round.waiting.patience().map_or(0, |patience| seconds(self.stamp.modified + patience) + 1);
        // 1 is a time long past, so the next look reads again.
        self.cursor.due = if self.stamp.is_early { 1 } else { settles };
        self.cursor.stamp = self.stamp.hash;
        let reached = round.reached.filter(|_| !round.is_outdated);
        self.cursor.shortcut = reached.and_then(|(place, before)| Some((place?, before)));
        // A pass that saw no message is not kept: what it read on opening, such as a header, may have been incomplete.
        let reading = round.reading.and_then(Reading::continued).filter(|_| round.seen.count > 0);
        self.resting =
            reading.zip(reached).map(|(reading, (_, seen))| Resting { reading, seen, files: self.stamp.files.clone() });
    }
}

impl Round {
    fn take(&mut self, fact: Fact, cursor: &mut Cursor, age: Duration, news: &mut Vec<News>) -> Result<(), Halt> {
        let is_behind = self.seen.count < cursor.given.count;
        match fact {
            Fact::Message(message) if is_behind => {
                self.is_cut_short = false;
                self.seen.add(&message);
                if self.seen.count == cursor.given.count && self.seen != cursor.given {
                    return Err(Halt::DoesNotFit);
                }
            }
            Fact::Message(message) => {
                self.is_cut_short = false;
                self.waiting.push(message);
                while let Some(message) = self.waiting.pop(age) {
                    self.seen.add(&message);
                    cursor.given = self.seen;
                    news.push(News::Message(Box::new(message)));
                }
            }
            Fact::Warning(warning) => {
                let is_unreadable = warning.kind == WarningKind::Unreadable;
                self.is_cut_short |= is_unreadable;
                news.extend((is_unreadable || !is_behind).then_some(News::Warning(warning)));
            }
            Fact::Signal(signal) => return self.heed(signal, cursor, age),
            _ => {}
        }
        Ok(())
    }

    fn heed(&mut self, signal: Signal, cursor: &Cursor, age: Duration) -> Result<(), Halt> {
        match signal {
            Signal::Resumed => {
                self.reached = cursor.shortcut.map(|(place, before)| (Some(place), before));
                (self.seen, self.took_a_shortcut) = (self.reached.unwrap_or_default().1, true);
            }
            Signal::Reached(place) if self.waiting.is_empty() => self.reached = Some((place, self.seen)),
            Signal::Outdated if self.took_a_shortcut => return Err(Halt::DoesNotFit),
            Signal::Outdated => self.is_outdated = true,
            Signal::HalfWritten if age < PAUSE => return Err(Halt::NotNow),
            Signal::Reached(_) | Signal::HalfWritten => {}
        }
        Ok(())
    }
}
