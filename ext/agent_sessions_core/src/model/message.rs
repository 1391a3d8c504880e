use std::borrow::Cow;
use std::sync::Arc;

use strum::{EnumString, IntoStaticStr};

use super::{Ownership, Settling, Timestamp, ToolDetails, ToolStatus, Usage};

const PROVIDER_ERROR: &str = "error";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    System,
    Tool,
    Unknown,
}

impl Role {
    /// One of the four roles that most logs spell the same way.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok().filter(|role| *role != Self::Unknown)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PartKind {
    Text,
    Thinking,
    ToolUse,
    ToolResult,
    Image,
    Unknown,
}

/// Who wrote a text part of a user message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The person typed all of it.
    #[default]
    Typed,
    /// The person typed this, and the agent wrapped it.
    Wrapped(String),
    /// Another agent's task for a subagent.
    Delegated,
    /// Context that the agent added.
    Injected,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    pub text: Option<String>,
    pub name: Option<String>,
    pub call_id: Option<String>,
    pub origin: Origin,
    /// The tool failed, or its command exited with an error.
    pub failed: bool,
    pub exit_code: Option<i32>,
    /// How a call ended, where `failed` cannot say: a refusal, a result that is none, or a call that needs none.
    pub status: Option<ToolStatus>,
    pub details: Option<Box<ToolDetails>>,
    /// The picture of an image part, or those inside a tool result. Filled only for [`Want::images`](super::Want).
    pub images: Vec<Image>,
}

impl Part {
    pub fn new(kind: PartKind, text: Option<String>) -> Self {
        Self {
            kind,
            text,
            name: None,
            call_id: None,
            origin: Origin::Typed,
            failed: false,
            exit_code: None,
            status: None,
            details: None,
            images: Vec::new(),
        }
    }

    pub fn text(text: String) -> Self {
        Self::new(PartKind::Text, Some(text))
    }

    pub fn injected(text: String) -> Self {
        Self { origin: Origin::Injected, ..Self::text(text) }
    }

    pub fn thinking(text: String) -> Self {
        Self::new(PartKind::Thinking, Some(text))
    }

    pub fn tool_use(name: Option<String>, call_id: Option<String>, input: String) -> Self {
        Self { name, call_id, ..Self::new(PartKind::ToolUse, Some(input)) }
    }

    pub fn tool_result(call_id: Option<String>, output: String, failed: bool) -> Self {
        Self { call_id, failed, ..Self::new(PartKind::ToolResult, Some(output)) }
    }

    pub fn image(image: Option<Image>) -> Self {
        Self { images: image.into_iter().collect(), ..Self::new(PartKind::Image, None) }
    }

    pub fn unknown(text: Option<String>) -> Self {
        Self::new(PartKind::Unknown, text)
    }

    /// Why the model's provider gave no answer, such as a spent quota.
    pub fn provider_error(text: String) -> Self {
        Self { name: Some(PROVIDER_ERROR.into()), ..Self::unknown(Some(text)) }
    }

    pub fn is_tool(&self) -> bool {
        matches!(self.kind, PartKind::ToolUse | PartKind::ToolResult)
    }

    pub fn is_provider_error(&self) -> bool {
        self.kind == PartKind::Unknown && self.name.as_deref() == Some(PROVIDER_ERROR)
    }

    /// Notes a command's exit code, if there is one. Any but 0 is a failure.
    pub fn exited(&mut self, code: Option<i64>) {
        if let Some(code) = code {
            // Windows writes the same 32 bits with or without a sign.
            (self.exit_code, self.failed) = (Some(code as i32), self.failed || code != 0);
        }
    }

    pub fn details_mut(&mut self) -> &mut ToolDetails {
        self.details.get_or_insert_default()
    }

    /// The text that a person or a parent agent asked with, without what was injected around it.
    pub fn asked(&self) -> Option<&str> {
        match (&self.origin, self.kind) {
            (Origin::Typed | Origin::Delegated, PartKind::Text) => self.text.as_deref(),
            (Origin::Wrapped(typed), PartKind::Text) => Some(typed),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub at: Option<Timestamp>,
    pub parts: Vec<Part>,
    /// The record as a JSON object, unparsed. Filled only for [`Want::raw`](super::Want).
    pub raw: Option<Box<str>>,
    pub usage: Option<Usage>,
    pub model: Option<Arc<str>>,
    /// What was not understood. Each becomes a warning, with the record's position, if the message is kept.
    pub unrecognized: Vec<String>,
    /// Parts beyond the limit were left out, which becomes a warning in the same way.
    pub is_cut: bool,
    /// Whether a fork copied it from another session. Marked only for [`Want::tool_details`](super::Want).
    pub ownership: Ownership,
    pub settling: Settling,
}

impl Message {
    pub fn new(role: Role, at: Option<Timestamp>, parts: Vec<Part>) -> Self {
        Self {
            role,
            at,
            parts,
            raw: None,
            usage: None,
            model: None,
            unrecognized: Vec::new(),
            is_cut: false,
            ownership: Ownership::Own,
            settling: Settling::Settled,
        }
    }

    /// Bookkeeping shown on request, labelled by its kind.
    pub fn event(at: Option<Timestamp>, label: Option<String>) -> Self {
        Self::new(Role::System, at, vec![Part::unknown(label)])
    }

    /// What the person typed.
    pub fn prompt(&self) -> Option<Cow<'_, str>> {
        self.joined(|part| part.origin != Origin::Delegated)
    }

    /// What the person typed, or the task that a subagent was given.
    pub fn asked(&self) -> Option<Cow<'_, str>> {
        self.joined(|_| true)
    }

    fn joined(&self, keep: impl Fn(&Part) -> bool) -> Option<Cow<'_, str>> {
        let texts = self.parts.iter().filter(|part| self.role == Role::User && keep(part)).filter_map(Part::asked);
        texts.map(Cow::from).reduce(|all, more| all + more).filter(|text| !text.trim().is_empty())
    }

    /// Its parts of one kind.
    pub fn parts_of(&mut self, kind: PartKind) -> impl Iterator<Item = &mut Part> {
        self.parts.iter_mut().filter(move |part| part.kind == kind)
    }

    /// Decides for each text part of a user message who wrote it.
    pub fn attribute(&mut self, origin_of: impl Fn(&str) -> Origin) {
        let texts = self.parts.iter_mut().filter(|part| part.kind == PartKind::Text && part.origin == Origin::Typed);
        for part in texts.filter(|_| self.role == Role::User) {
            part.origin = origin_of(part.text.as_deref().unwrap_or_default());
        }
    }

    /// In a subagent's log, what reads like a prompt came from the parent.
    pub fn delegate(&mut self) {
        for part in self.parts.iter_mut().filter(|part| self.role == Role::User && part.asked().is_some()) {
            part.origin = Origin::Delegated;
        }
    }
}
