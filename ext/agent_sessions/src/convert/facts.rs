//! Facts as the objects that a reader yields.

use agent_sessions_core::model::{Fact, Message, Origin, Part, Role};
use magnus::rb_sys::AsRawValue;
use magnus::value::LazyId;
use rb_sys::VALUE;

use super::objects::{Builder, NIL};
use crate::classes;
use crate::raw::Raw;

static ROLES: [LazyId; 5] =
    [LazyId::new("user"), LazyId::new("assistant"), LazyId::new("system"), LazyId::new("tool"), LazyId::new("unknown")];
static PART_TYPES: [LazyId; 6] = [
    LazyId::new("text"),
    LazyId::new("thinking"),
    LazyId::new("tool_use"),
    LazyId::new("tool_result"),
    LazyId::new("image"),
    LazyId::new("unknown"),
];

/// Instance variables of `Part`, set only on the parts that have them.
pub(super) static ORIGIN: LazyId = LazyId::new("@origin");
pub(super) static TYPED: LazyId = LazyId::new("@typed");
static ERROR: LazyId = LazyId::new("@error");

impl Builder<'_> {
    /// A Message, a Compaction, a Diagnostic, or an Array that opens with a Symbol for its kind.
    pub fn fact(&self, fact: Fact) -> VALUE {
        match fact {
            Fact::Message(message) => self.message(message),
            Fact::Compaction(compaction) => {
                let replaced = compaction.replaced_count.map_or(NIL, |count| self.size(count));
                self.frozen(self.data(
                    &classes::COMPACTION,
                    [self.time(compaction.at), replaced, self.parsed(&compaction.raw, &[])],
                ))
            }
            Fact::Link(link) => self.tuple([
                self.named("link"),
                self.optional(link.id),
                self.optional(link.parent),
                self.boolean(link.has_message),
            ]),
            Fact::Record { line, json } => self.tuple([self.named("record"), self.parsed(&json, &[]), self.size(line)]),
            Fact::Warning(warning) => self.diagnostic(&warning),
            Fact::Request(_) | Fact::Title { .. } | Fact::Signal(_) => NIL,
        }
    }

    pub fn role(&self, role: Role) -> VALUE {
        self.symbol(&ROLES[role as usize])
    }

    #[inline]
    fn message(&self, message: Message) -> VALUE {
        let parts = match &*message.parts {
            [only] => self.tuple([self.part(only)]),
            parts => self.array(parts, |part| self.part(part)),
        };
        let raw = self.ruby.obj_wrap(Raw::new(message.raw.unwrap_or_else(|| "{}".into()))).as_raw();
        let members = [
            self.role(message.role),
            self.time(message.at),
            parts,
            raw,
            self.usage(message.usage.as_ref()),
            self.optional(message.model.as_deref()),
        ];
        self.frozen(self.data(&classes::MESSAGE, members))
    }

    #[inline]
    fn part(&self, part: &Part) -> VALUE {
        let [text, name, call_id] = [&part.text, &part.name, &part.call_id].map(|text| self.optional(text.as_ref()));
        let object = self.data(&classes::PART, [self.symbol(&PART_TYPES[part.kind as usize]), text, name, call_id]);
        match &part.origin {
            Origin::Typed => {}
            Origin::Wrapped(typed) => self.set(object, &TYPED, self.string(typed)),
            Origin::Delegated => self.set(object, &ORIGIN, self.named("delegated")),
            Origin::Injected => self.set(object, &ORIGIN, self.named("injected")),
        }
        if part.failed {
            self.set(object, &ERROR, self.boolean(true));
        }
        self.frozen(object)
    }
}
