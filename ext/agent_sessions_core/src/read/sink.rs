//! Where a pass puts its facts.

use std::path::Path;

use crate::json::Document;
use crate::model::{Compaction, Fact, Link, Message, Request, Want, Warning, WarningKind};
use crate::source::document::Loaded;
use crate::source::file;
use crate::source::records::{Damage, Spot};
use crate::{Cancelled, Error};

/// All that one record can say.
#[derive(Debug, Default)]
pub struct Entry {
    pub message: Option<Message>,
    pub request: Option<Request>,
    pub compaction: Option<Compaction>,
    pub link: Option<Link>,
    pub title: Option<(u8, String)>,
}

/// Keeps the facts that are wanted, and words warnings with the position of the current record.
#[derive(Debug)]
pub struct Sink {
    pub want: Want,
    /// The current record's line, or its place in a list, from 1.
    pub position: u64,
    /// In a log of lines, what to compare with a spot that a scan found.
    pub spot: Spot,
    /// What `position` counts.
    pub unit: &'static str,
    /// The file that `position` is in, when it is not the session's live one.
    pub file: Option<String>,
    /// Bytes that this batch has taken from other files.
    pub fetched: usize,
    facts: Vec<Fact>,
}

impl Sink {
    pub fn new(want: Want) -> Self {
        Self { want, position: 0, spot: Spot::default(), unit: "line", file: None, fetched: 0, facts: Vec::new() }
    }

    pub fn take(&mut self) -> Vec<Fact> {
        self.fetched = 0;
        std::mem::take(&mut self.facts)
    }

    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.take()
            .into_iter()
            .filter_map(|fact| if let Fact::Warning(warning) = fact { Some(warning) } else { None })
            .collect()
    }

    pub fn reserve(&mut self, facts: usize) {
        self.facts.reserve(facts);
    }

    /// Moves on to the message at `index` of a list.
    pub fn at_message(&mut self, index: usize) {
        (self.unit, self.position) = ("message", index as u64 + 1);
    }

    pub fn place(&self) -> String {
        let file = self.file.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
        format!("{} {}{file}", self.unit, self.position)
    }

    pub fn fact(&mut self, fact: Fact) {
        match fact {
            Fact::Message(message) => self.message(message),
            Fact::Request(request) => self.request(request),
            Fact::Compaction(compaction) => self.compaction(compaction),
            other => self.facts.push(other),
        }
    }

    #[inline(always)]
    pub fn entry(&mut self, mut entry: Entry) {
        if let Some(link) = entry.link.filter(|_| self.want.links) {
            entry.message.iter_mut().for_each(|message| self.voice_doubts(message));
            self.facts.push(Fact::Link(Link { has_message: entry.message.is_some(), ..link }));
        }
        if let Some(message) = entry.message {
            self.message(message);
        }
        if let Some(request) = entry.request {
            self.request(request);
        }
        if let Some(compaction) = entry.compaction {
            self.compaction(compaction);
        }
        if let Some((rank, text)) = entry.title {
            self.title(rank, text);
        }
    }

    #[inline]
    pub fn message(&mut self, mut message: Message) {
        if self.want.messages {
            self.voice_doubts(&mut message);
            self.facts.push(Fact::Message(message));
        }
    }

    #[inline]
    pub fn voice_doubts(&mut self, message: &mut Message) {
        for doubt in std::mem::take(&mut message.doubts) {
            self.warn(WarningKind::Unrecognized, format!("{}: {doubt}", self.place()));
        }
    }

    #[inline(always)]
    pub fn request(&mut self, request: Request) {
        if self.want.requests {
            self.facts.push(Fact::Request(request));
        }
    }

    pub fn compaction(&mut self, compaction: Compaction) {
        if self.want.compactions {
            self.facts.push(Fact::Compaction(compaction));
        }
    }

    pub fn title(&mut self, rank: u8, text: String) {
        if self.want.titles {
            self.facts.push(Fact::Title { rank, text });
        }
    }

    pub fn warn(&mut self, kind: WarningKind, text: String) {
        self.warning(Warning { kind, text });
    }

    pub fn warning(&mut self, warning: Warning) {
        self.facts.push(Fact::Warning(warning));
    }

    /// Reports damage to the current record.
    pub fn damage(&mut self, damage: Damage) {
        self.warning(damage.warning(&self.place()));
    }

    pub fn unreadable(&mut self, path: &Path, cause: &str) {
        self.warn(WarningKind::Unreadable, file::unreadable(path, cause));
    }

    /// The rows of a query, or a warning in their place.
    pub fn rows<T>(&mut self, result: Result<T, Error>) -> Result<Option<T>, Cancelled> {
        match result.map_err(Error::unless_cancelled) {
            Ok(rows) => return Ok(Some(rows)),
            Err(failure) => match failure? {
                Error::UnreadableStore { path, cause } => self.unreadable(&path, &cause),
                other => self.warn(WarningKind::Unreadable, other.to_string()),
            },
        }
        Ok(None)
    }

    /// The object in a database cell or a small file, after a warning that calls it `label` if it is damaged.
    pub fn object(&mut self, loaded: Loaded, label: impl FnOnce() -> String) -> Option<Document> {
        match loaded.damage {
            Some(Damage::Invalid) => {
                self.warn(WarningKind::Damaged, format!("{} does not hold valid JSON; skipped", label()))
            }
            Some(damage) => self.warning(damage.warning(&label())),
            None => {}
        }
        Some(loaded.document).filter(|document| document.root().is_object())
    }
}
