//! Sessions as instances of `Session`, whose instance variables are the contract with `session.rb`.

use agent_sessions_core::agents::Agent;
use agent_sessions_core::model::{Detail, Session};
use magnus::Value;
use magnus::rb_sys::AsRawValue;
use magnus::typed_data::Obj;
use magnus::value::LazyId;
use rb_sys::VALUE;

use super::objects::{Builder, NIL};
use crate::classes;
use crate::listing_state::ListingState;

static ALWAYS: [LazyId; 8] = [
    LazyId::new("@agent"),
    LazyId::new("@id"),
    LazyId::new("@path"),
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
pub(super) static STARTED_AT: LazyId = LazyId::new("@started_at");
pub(super) static COMPANIONS: LazyId = LazyId::new("@companions");
pub(super) static LISTING: LazyId = LazyId::new("@listing");

/// Where sessions come from.
#[derive(Clone, Copy)]
pub struct SessionOrigin {
    /// The name that the adapter is registered under, which may be a subclass of the built-in agent's.
    pub agent: Value,
    pub built_in: &'static dyn Agent,
    pub listing: Obj<ListingState>,
}

impl Builder<'_> {
    pub fn sessions(&self, sessions: &[Session], origin: SessionOrigin) -> VALUE {
        let built_in = self.named(origin.built_in.name());
        self.array(sessions, |session| self.session_of(session, origin, built_in))
    }

    pub fn session(&self, session: &Session, origin: SessionOrigin) -> VALUE {
        self.session_of(session, origin, self.named(origin.built_in.name()))
    }

    fn session_of(&self, session: &Session, origin: SessionOrigin, built_in: VALUE) -> VALUE {
        let object = self.allocate(&classes::SESSION);
        let values = [
            origin.agent.as_raw(),
            self.string(&session.id),
            self.path(&session.path),
            self.time(session.updated_at),
            session.bytes.map_or(NIL, |bytes| self.size(bytes)),
            self.symbol(&FORMATS[session.format as usize]),
            self.symbol(&FIDELITIES[session.fidelity as usize]),
            built_in,
        ];
        ALWAYS.iter().zip(&values).for_each(|(variable, value)| self.set(object, variable, *value));
        self.set(object, &LISTING, origin.listing.as_raw());
        // Version 0.4 gave a subagent no start.
        if !session.has_unread_start() || matches!(session.parent_id, Detail::Known(Some(_))) {
            self.set(object, &STARTED_AT, self.time(session.started_at));
        }
        if !session.companions.is_empty() {
            self.set(object, &COMPANIONS, self.array(&session.companions, |path| self.path(path)));
        }
        for (variable, detail) in DETAILS.iter().zip([&session.project, &session.title, &session.parent_id]) {
            if let Detail::Known(value) = detail {
                self.set(object, variable, self.optional(value.as_ref()));
            }
        }
        object
    }
}
