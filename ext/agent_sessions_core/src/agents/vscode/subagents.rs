//! Subagents have no file. Their tasks, calls and answers are among the displayed parts of the parent's turn.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::turns::{Outcome, Turn};
use super::{database, log, shown, tools};
use crate::json::{Document, Json};
use crate::model::{Format, Message, Part, Role, Session, Warning};
use crate::read::FactSink;
use crate::read::builder::MessageBuilder;
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::{document, scan};
use crate::{Cancelled, Context};

/// Without the first letter, so as to match both `subagent` and `Subagent`, and likewise `subAgent`.
static SIGNS: Keywords = Keywords::new("ubagent|ubAgent");

/// What one subagent left in a turn.
#[derive(Default)]
pub struct Traces<'a> {
    /// The call that started it.
    call: Json<'a>,
    parts: Vec<Json<'a>>,
}

/// The parts that are the session's own, and those of each subagent by the id of its call.
pub fn split(response: Json<'_>) -> (Vec<Json<'_>>, IndexMap<String, Traces<'_>>) {
    let (parts, mut own, mut others) = (Vec::from_iter(response.listed()), Vec::new(), IndexMap::<_, Traces>::new());
    let (mut latest, mut caller) = (None, None);
    for (index, part) in parts.iter().copied().enumerate() {
        let [named, older_mark, id] = part.pick(["subAgentInvocationId", "fromSubAgent", "toolCallId"]);
        let mut owner = named.non_blank_string().or_else(|| latest.clone().filter(|_| older_mark.is_true()));
        if tools::is_call(part) {
            caller.clone_from(&owner);
        } else if tools::is_edit(part) || shown::is_edit_fence(&parts, index) {
            // An edit has no mark of its own, and follows the call that made it.
            owner = owner.or_else(|| caller.clone());
        } else if shown::markdown(part).is_some_and(|text| !text.trim().is_empty()) {
            caller = None;
        }
        match owner {
            Some(owner) => others.entry(owner).or_default().parts.push(part),
            None => own.push(part),
        }
        if part.dig(&["toolSpecificData", "kind"]).equals("subagent") || part.get("toolId").equals("runSubagent") {
            latest = id.non_blank_string();
            latest.iter().for_each(|id| others.entry(id.clone()).or_default().call = part);
        }
    }
    (own, others)
}

struct Subagent {
    call: Document,
    /// A list.
    parts: Document,
    turn: Turn,
}

/// All the subagents of one session, so that reading each does not replay the log again.
#[derive(Default)]
pub struct Family(IndexMap<String, Subagent>);

/// Spares most logs a second replay.
pub fn may_have_any(cx: &Context, session: &Session) -> Result<bool, Cancelled> {
    let first_sign = || scan::until(cx, &session.path, &LineFilter::of(&SIGNS), |_, _| ControlFlow::Break(()));
    Ok(session.format != Format::Jsonl || first_sign()?.is_some())
}

/// `session` is the parent or any of its subagents.
pub fn of(cx: &Context, session: &Session) -> Result<Arc<Family>, Cancelled> {
    let of_document = |state: Document| {
        let (requests, mut family) = (state.root().get("requests"), Family::default());
        let count = requests.items().count();
        requests.items().enumerate().for_each(|(index, request)| family.add(request, index, count));
        family
    };
    match session.format {
        Format::Sqlite => Ok(of_document(database::load(cx, session)?.unwrap_or_default()).into()),
        Format::Json => cx.until_next_file(&session.path, || Ok(of_document(document::side_file(cx, &session.path)))),
        Format::Jsonl => cx.until_next_file(&session.path, || {
            let (state, mut family) = (log::replay(cx, session, "requests", &LineFilter::ALL)?, Family::default());
            let requests = state.list("requests");
            let count = requests.len();
            for (index, request) in requests.enumerate() {
                cx.check()?;
                family.add(Document::parse(request).unwrap_or_default().root(), index, count);
            }
            Ok(family)
        }),
    }
}

impl Family {
    fn add(&mut self, request: Json, index: usize, count: usize) {
        let (turn, parsed) = (Turn::of(request, index + 1 == count), |text| Document::parse(text).unwrap_or_default());
        for (id, Traces { call, parts }) in split(request.get("response")).1 {
            // Some models number their calls anew in each turn.
            let id = if self.0.contains_key(&id) { format!("{id}-{}", index + 1) } else { id };
            let parts = format!("[{}]", Vec::from_iter(parts.into_iter().map(Json::source)).join(","));
            self.0.insert(id, Subagent { call: parsed(call.source().into()), parts: parsed(parts), turn });
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn title(&self, id: &str) -> Option<String> {
        self.0.get(id)?.call.root().dig(&["toolSpecificData", "description"]).non_blank_string()
    }

    pub fn read(&self, path: &Path, id: &str, out: &mut FactSink) {
        let Some(Subagent { call, parts, turn }) = self.0.get(id) else {
            return out.warning(Warning::unreadable(path, &format!("it has no subagent {id}")));
        };
        let [task, answer, model] = call.root().get("toolSpecificData").pick(["prompt", "result", "modelName"]);
        let turn = Turn { outcome: if answer.is_nil() { turn.outcome } else { Outcome::Complete }, ..*turn };
        let said = |role, text| {
            let mut builder = MessageBuilder::new(&out.want);
            builder.push_text(Part::text, text);
            shown::finish(builder, role, turn.at, &[call.root()])
        };
        let work = shown::messages(&Vec::from_iter(parts.root().items()), turn, &out.want);
        let all = said(Role::User, task).into_iter().chain(work).chain(said(Role::Assistant, answer));
        for (index, mut message) in all.enumerate() {
            message.delegate();
            let model = model.as_shared_str().filter(|_| message.role == Role::Assistant);
            out.at_message(index);
            out.message(Message { model, settling: turn.settling(), ..message });
        }
    }
}
