//! Where a pass puts its facts.

use crate::Context;
use crate::json::Document;
use crate::model::{
    Compaction, Fact, Link, Message, Request, Role, Settling, Signal, Usage, Want, Warning, WarningKind,
};
use crate::source::document::Loaded;
use crate::source::records::{Damage, RecordPosition};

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
pub struct FactSink {
    pub want: Want,
    /// The current record's line, or its place in a list, from 1.
    pub position: u64,
    /// In a log of lines, what to compare with a position that a scan found.
    pub record: RecordPosition,
    /// What `position` counts.
    unit: &'static str,
    /// The file that `position` is in, when it is not the session's live one.
    pub file: Option<String>,
    /// Bytes that this batch has taken from other files.
    pub fetched: usize,
    /// The position of the latest message.
    pub(super) latest_message: u64,
    /// Another pass follows this one, so its source is not the end of the session.
    pub(super) has_sequel: bool,
    /// The pass has caught up with a live log, and can be asked again.
    pub(super) can_go_on: bool,
    facts: Vec<Fact>,
}

impl FactSink {
    pub fn new(want: Want) -> Self {
        Self {
            want,
            position: 0,
            record: RecordPosition::default(),
            unit: "line",
            file: None,
            fetched: 0,
            latest_message: 0,
            has_sequel: false,
            can_go_on: false,
            facts: Vec::new(),
        }
    }

    pub fn take(&mut self) -> Vec<Fact> {
        self.fetched = 0;
        std::mem::take(&mut self.facts)
    }

    /// For a sink that is not a reading's: hands its warnings to the context, and drops the rest.
    pub fn report_warnings(&mut self, cx: &Context) {
        for fact in self.take() {
            if let Fact::Warning(warning) = fact {
                cx.report(warning);
            }
        }
    }

    pub fn reserve(&mut self, facts: usize) {
        self.facts.reserve(facts);
    }

    /// Moves on to a record of a log of lines.
    #[inline]
    pub fn at_record(&mut self, record: RecordPosition) {
        (self.record, self.unit, self.position) = (record, "line", record.line());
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
            entry.message.iter_mut().for_each(|message| self.warn_of_unrecognized(message));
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
            self.warn_of_unrecognized(&mut message);
            if std::mem::take(&mut message.is_cut) {
                self.damage(Damage::TooManyParts);
            }
            if message.usage.as_ref().is_some_and(Usage::is_flawed) {
                message.usage = message.usage.and_then(|usage| self.mended(usage));
            }
            if self.want.without_tools {
                if super::builder::is_only_tools(message.role, &message.parts) {
                    return;
                }
                message.parts.retain(|part| !part.is_tool());
            }
            self.latest_message = self.position;
            self.facts.push(Fact::Message(message));
        }
    }

    #[inline]
    pub fn warn_of_unrecognized(&mut self, message: &mut Message) {
        for cause in std::mem::take(&mut message.unrecognized) {
            let text = format!("{}: {cause}", self.place());
            self.warning(Warning { kind: WarningKind::Unrecognized, text, cause: Some(cause) });
        }
    }

    #[inline(always)]
    pub fn request(&mut self, request: Request) {
        if !self.want.requests {
            return;
        }
        if !request.usage.is_flawed() {
            self.facts.push(Fact::Request(request));
        } else if let Some(usage) = self.mended(request.usage) {
            self.facts.push(Fact::Request(Request { usage, ..request }));
        }
    }

    /// What can be believed of a flawed usage, after a warning.
    #[cold]
    fn mended(&mut self, usage: Usage) -> Option<Usage> {
        let place = if self.position == 0 { "a request".into() } else { self.place() };
        self.warning(Damage::ImpossibleUsage.warning(&place));
        Usage { lost_a_figure: false, ..usage.without_impossible() }.recorded()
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

    pub fn signal(&mut self, signal: Signal) {
        if self.want.live.is_some() {
            self.facts.push(Fact::Signal(signal));
        }
    }

    /// For a document whose agent adds to its last reply, and does not say when it is done.
    pub fn last_reply_may_continue(&mut self) {
        let last =
            self.facts.iter_mut().rev().find_map(|fact| if let Fact::Message(it) = fact { Some(it) } else { None });
        if let Some(reply) = last.filter(|message| message.role == Role::Assistant) {
            reply.settling = Settling::MayContinue;
        }
    }

    pub fn warn(&mut self, kind: WarningKind, text: String) {
        self.warning(Warning::new(kind, text));
    }

    pub fn warning(&mut self, warning: Warning) {
        self.facts.push(Fact::Warning(warning));
    }

    /// Reports damage to the current record.
    pub fn damage(&mut self, damage: Damage) {
        self.warning(damage.warning(&self.place()));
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
