//! Tool calls across sessions, each once however many forks copied it.

mod calls;
pub mod tally;

pub use self::calls::{PlacedCall, SessionCalls};
use super::{Examine, Identified, Identity, Member, Period};
use crate::conversation::tools::{ToolCall, paths};
use crate::model::{ToolKind, ToolStatus, Want, fingerprint};
use crate::{Cancelled, Context};

/// The calls of a step are held with their text.
const STEP_BYTES: u64 = 16 * 1024 * 1024;
/// Shorter ids are often counters, which two sessions can share.
const RANDOM_ID_LENGTH: usize = 20;

/// A call is wanted if it fits one value of each list that has any.
#[derive(Debug, Default)]
pub struct Filter {
    pub kinds: Vec<ToolKind>,
    /// With or without the namespace.
    pub names: Vec<String>,
    pub statuses: Vec<ToolStatus>,
    /// Absolute paths of files, or of folders that they are in.
    pub paths: Vec<String>,
    pub period: Period,
}

impl Filter {
    pub fn covers_file(&self, file: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|root| paths::is_within(file, root))
    }

    fn fits(&self, call: &ToolCall, member: &Member) -> bool {
        let is_called = |wanted: &String| {
            let namespace = call.name.as_deref().and_then(|name| name.strip_suffix(wanted));
            namespace.is_some_and(|rest| rest.is_empty() || rest.ends_with('.') || rest.ends_with("__"))
        };
        (self.kinds.is_empty() || self.kinds.contains(&call.kind))
            && (self.statuses.is_empty() || self.statuses.contains(&call.status))
            && (self.names.is_empty() || self.names.iter().any(is_called))
            && (self.paths.is_empty() || call.files().into_iter().any(|file| self.covers_file(file)))
            && self.period.covers(call.at.or(member.readable.session.updated_at))
    }

    /// Each call of the next batch with its identity, and what `keep` makes of it if it is wanted.
    fn next_with<T>(
        &self,
        cx: &Context,
        member: &Member,
        calls: &mut SessionCalls,
        keep: impl Fn(PlacedCall) -> Option<T>,
    ) -> Result<Option<Vec<Identified<T>>>, Cancelled> {
        let examine = |placed: PlacedCall| {
            let ToolCall { id, name, input, at, .. } = &placed.call;
            let identity = Identity {
                likeness: fingerprint((&member.readable.agent, id, name, input)) as u64,
                at: *at,
                is_unique: id.as_ref().is_some_and(|id| at.is_some() || id.len() >= RANDOM_ID_LENGTH),
                ownership: placed.ownership,
            };
            (identity, self.fits(&placed.call, member).then(|| keep(placed)).flatten())
        };
        Ok(calls.next_batch(cx)?.map(|batch| batch.into_iter().map(examine).collect()))
    }
}

impl Examine for Filter {
    type Open = SessionCalls;
    type Found = Identified<Box<PlacedCall>>;

    fn step_bytes(&self) -> u64 {
        STEP_BYTES
    }

    fn open(&self, cx: &Context, member: &Member) -> Result<SessionCalls, Cancelled> {
        SessionCalls::open(cx, member.readable.clone(), member.listed.as_deref(), Want::tool_calls())
    }

    fn next(
        &self,
        cx: &Context,
        member: &Member,
        calls: &mut SessionCalls,
    ) -> Result<Option<Vec<Self::Found>>, Cancelled> {
        self.next_with(cx, member, calls, |call| Some(Box::new(call)))
    }
}
