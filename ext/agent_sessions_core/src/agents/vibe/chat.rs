//! The messages of versions 1 and 2, in OpenAI's form. They have no time, model or usage.

use std::path::Path;

use foldhash::HashSet;

use super::meta::{self, Meta};
use super::{family, tools};
use crate::agents::dialects::markup;
use crate::json::Json;
use crate::model::{Message, Origin, Ownership, Part, Request, Role, Session, Want};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{self, Entry, FactSink, LineFormat, LinePass, Pass, Recall, documents};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::scan;
use crate::{Cancelled, Context};

pub const SUMMARY_OPENING: &str = "You are continuing a trajectory after a context";
/// What Vibe says to the model in the person's name.
const NOTES: &str = "user_cancellation vibe_warning vibe_stop_event";

static COMPACTIONS: Keywords = Keywords::new("compaction");

#[derive(Default)]
struct Lines {
    is_subagent: bool,
    /// The ids of the messages of a fork's source.
    originals: HashSet<String>,
    /// A result has no id, and is a copy if its call is.
    is_copying: bool,
    total: Option<Request>,
}

pub fn open_lines(cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
    let mut lines = Lines { is_subagent: family::caller(&session.path).is_some(), ..Lines::default() };
    if want.requests || want.tool_details {
        let own = Meta::for_counting(cx, &session.path);
        let source = own.parent.as_ref().map(|id| family::source(cx, session, id)).transpose()?.flatten();
        if let Some(source) = source.as_ref().filter(|_| want.tool_details) {
            scan::each(cx, source, &LineFilter::ALL, |_, record| {
                lines.originals.extend(record.get("message_id").as_string())
            })?;
        }
        if let Some(mut usage) = own.usage.filter(|_| want.requests) {
            if let Some(source) = &source
                && continues(cx, &session.path, source)?
            {
                usage = usage.since(&Meta::for_counting(cx, source).usage.unwrap_or_default());
            }
            lines.total = Some(meta::total(&session.id, own.ended_at.or(own.started_at), own.model, usage));
        }
    }
    Ok(LinePass::boxed(lines, [session.path.clone()]))
}

/// Whether a compaction of `source` started `log`, and so handed on its counters. A fork starts at zero, and if it opens
/// with a summary, that is its source's own.
fn continues(cx: &Context, log: &Path, source: &Path) -> Result<bool, Cancelled> {
    let opening_summary = |log| {
        let first = scan::first(cx, log, 2, |record| {
            let summary = || is_summary(record).then(|| record.get("message_id").or(record.get("content")).as_text());
            (!record.get("role").equals("system")).then(summary)
        });
        first.map(Option::flatten)
    };
    let own = opening_summary(log)?;
    Ok(own.is_some() && own != opening_summary(source)?)
}

pub fn open_document(session: Session) -> Box<dyn Pass> {
    read::once(move |_, out| {
        let Some(document) = documents::load_with_list(&session.path, "messages", out) else { return Ok(()) };
        let own = Meta::read(document.root());
        if let Some(usage) = own.usage {
            out.request(meta::total(&session.id, own.ended_at.or(own.started_at), own.model, usage));
        }
        documents::each_message(document.root().get("messages"), out, |_, record, out| {
            let entry = entry(record, &out.want);
            out.entry(entry);
        });
        Ok(())
    })
}

impl LineFormat for Lines {
    type Step = (Entry, Option<String>);

    fn filter(want: &Want) -> LineFilter {
        LineFilter::for_messages(want).and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Self::Step> {
        Some((entry(record, want), want.tool_details.then(|| record.get("message_id").as_string()).flatten()))
    }

    fn fold(&mut self, (mut entry, id): Self::Step, out: &mut FactSink) {
        self.is_copying = id.map_or(self.is_copying, |id| self.originals.contains(&id));
        if let Some(message) = &mut entry.message {
            message.ownership = Ownership::copy_if(self.is_copying);
            if self.is_subagent {
                message.delegate();
            }
        }
        out.entry(entry);
    }

    fn finish(&mut self, out: &mut FactSink) {
        // The total is on no line of the log.
        out.position = 0;
        self.total.take().into_iter().for_each(|total| out.request(total));
    }
}

fn is_summary(record: Json) -> bool {
    let [role, injected, content] = record.pick(["role", "injected", "content"]);
    let is_marked = |text: &str| text.starts_with(SUMMARY_OPENING) || text.contains("<compaction_summary>");
    role.equals("user") && injected.is_true() && is_marked(&content.str_or_empty())
}

fn entry(record: Json, want: &Want) -> Entry {
    Entry {
        message: want.messages.then(|| message(record, want)),
        compaction: (want.compactions && is_summary(record)).then(|| builder::compaction(None, None, record)),
        ..Entry::default()
    }
}

fn message(record: Json, want: &Want) -> Message {
    let [role, content, reasoning, calls, injected, images] =
        record.pick(["role", "content", "reasoning_content", "tool_calls", "injected", "images"]);
    let mut builder = MessageBuilder::new(want);
    let role = builder.role(Role::named(&role.str_or_empty()), role);
    builder.push_text(Part::thinking, reasoning);
    if role == Role::Tool {
        tools::chat_result(&mut builder, record);
    } else if content.is_array() {
        super::entries::blocks(&mut builder, content);
    } else {
        builder.push_text(Part::text, content);
    }
    images.objects().for_each(|image| builder.image(image));
    calls.objects().for_each(|call| tools::chat_call(&mut builder, call));
    let mut message = builder.finish(role, None, record);
    message.attribute(|text| match injected.is_true() {
        true => Origin::Injected,
        false => markup::origin(text, markup::without(text, NOTES)),
    });
    message
}
