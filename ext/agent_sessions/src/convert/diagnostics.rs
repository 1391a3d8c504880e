//! What could not be read, as a reader keeps it and as a query reports it.

use agent_sessions_core::limits::MAX_WARNINGS;
use agent_sessions_core::model::{Warning, WarningKind};
use agent_sessions_core::runtime::{Diagnostic, Diagnostics};
use rb_sys::VALUE;

use super::objects::Builder;
use crate::classes;

/// What leaves something out of an answer. A record of an unknown type does not: it is kept.
const DAMAGE: [WarningKind; 3] = [WarningKind::Damaged, WarningKind::Unfinished, WarningKind::Unresolved];

impl Builder<'_> {
    pub fn diagnostic(&self, warning: &Warning) -> VALUE {
        let members =
            [self.named(warning.kind.into()), self.string(&warning.text), self.optional(warning.cause.as_ref())];
        self.frozen(self.data(&classes::DIAGNOSTIC, members))
    }

    /// An Array of `value`, the Diagnostics, and the number of those that were not kept.
    pub fn with_diagnostics(&self, value: VALUE, met: &Diagnostics) -> VALUE {
        self.tuple([value, self.array(met.iter(), |one| self.diagnostic(&one.warning)), self.size(met.left_out())])
    }

    /// The keywords of `Troubles.new`.
    pub fn troubles(&self, met: &Diagnostics) -> VALUE {
        let unreadable = met.iter().filter(|one| one.warning.kind == WarningKind::Unreadable);
        let damaged = met.iter().filter(|one| DAMAGE.contains(&one.warning.kind));
        let line = |Diagnostic { owner, warning }: &Diagnostic| match owner {
            Some(owner) => self.string(format!("{owner}: {}", warning.text)),
            None => self.string(&warning.text),
        };
        self.record([
            ("damaged", self.size(DAMAGE.iter().map(|kind| met.count(*kind)).sum::<u64>())),
            ("unreadable", self.size(met.count(WarningKind::Unreadable))),
            ("warnings", self.array(unreadable.chain(damaged).take(MAX_WARNINGS), line)),
        ])
    }
}
