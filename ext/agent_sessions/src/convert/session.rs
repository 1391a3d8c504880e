//! Sessions as instances of `Session`, whose instance variables are the contract with `session.rb`.

use agent_sessions_core::model::{Known, Session};
use magnus::value::LazyId;
use rb_sys::VALUE;

use super::objects::{Builder, NIL};
use crate::classes;

static ALWAYS: [LazyId; 9] = [
    LazyId::new("@agent"),
    LazyId::new("@id"),
    LazyId::new("@path"),
    LazyId::new("@started_at"),
    LazyId::new("@updated_at"),
    LazyId::new("@bytes"),
    LazyId::new("@format"),
    LazyId::new("@fidelity"),
    LazyId::new("@built_in"),
];
static FORMATS: [LazyId; 3] = [LazyId::new("jsonl"), LazyId::new("json"), LazyId::new("sqlite")];
static FIDELITIES: [LazyId; 2] = [LazyId::new("full"), LazyId::new("messages")];

/// Each is unset until its value is known.
pub(super) static DETAILS: [LazyId; 3] =
    [LazyId::new("@project_path"), LazyId::new("@title"), LazyId::new("@parent_id")];
pub(super) static COMPANIONS: LazyId = LazyId::new("@companions");

impl Builder<'_> {
    /// `names` are two Symbols: the name that the adapter is registered under, and that of the built-in agent.
    pub fn session(&self, session: &Session, [agent, built_in]: [VALUE; 2]) -> VALUE {
        let object = self.allocate(&classes::SESSION);
        let values = [
            agent,
            self.string(&session.id),
            self.path(&session.path),
            self.time(session.started_at),
            self.time(session.updated_at),
            session.bytes.map_or(NIL, |bytes| self.size(bytes)),
            self.symbol(&FORMATS[session.format as usize]),
            self.symbol(&FIDELITIES[session.fidelity as usize]),
            built_in,
        ];
        ALWAYS.iter().zip(&values).for_each(|(variable, value)| self.set(object, variable, *value));
        if !session.companions.is_empty() {
            self.set(object, &COMPANIONS, self.array(&session.companions, |path| self.path(path)));
        }
        for (variable, detail) in DETAILS.iter().zip([&session.project, &session.title, &session.parent_id]) {
            if let Known::Is(value) = detail {
                self.set(object, variable, self.optional(value.as_ref()));
            }
        }
        object
    }
}
