//! The rows of a transcript. One response is written as a row per content block, each with the usage so far.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::layout::{enclosing_sidecars, is_subagent};
use super::responses::{GatewayRow, Responses};
use super::spills::Spills;
use super::{billing, prompt, tools};
use crate::Context;
use crate::agents::dialects::anthropic;
use crate::agents::names;
use crate::json::Json;
use crate::model::{Billing, Key, Message, Origin, Ownership, Request, Role, Usage, Want, fingerprint};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{Entry, FactSink, LineFormat, LinePass, Pass, Recall};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::paths;

const BOOKKEEPING: &str = "queue-operation last-prompt mode permission-mode atis-latch tools-used call-started cost-state \
    ai-title custom-title agent-name file-history-snapshot file-history-delta api-request api-request-* summary progress tag \
    agent-color agent-setting pr-link attribution-snapshot worktree-state relocated content-replacement bridge-session \
    fork-context-ref isolation-latch frame-link history-suppression continued-in saved_hook_context task-summary \
    speculation-accept marble-origami-* resume-head-vouch data-flow-* derived-from ended-by-model artifact-comment-monitor \
    artifact-autoreact-ledger session-owner dev-mods memory-mode observer-ref host-row repl-mode hybrid-organization \
    curious-sprout";

/// Stands in for a model on rows that Claude Code wrote itself, such as an API error.
const NO_MODEL: &str = "<synthetic>";

static USAGE: Keywords = Keywords::new("\"usage\"");
static TOOLS: Keywords = Keywords::new("\"name\"|\"input\"|tool_use_id");
static COMPACTIONS: Keywords = Keywords::new("compact_boundary");

type Uuid = [u8; names::UUID_LENGTH];

struct Transcript {
    path: PathBuf,
    /// The `sessionId` that this file's own rows carry. A subagent's carry its top-level session's.
    session_id: Vec<u8>,
    subagent: bool,
    spills: Spills,
    responses: Responses,
    seen: HashSet<u64>,
    /// Kept apart, so that a total does not depend on whether messages are read too.
    has_main_request: bool,
    has_main_message: bool,
    other_sessions: HashMap<Uuid, bool>,
    /// By the id of a WebSearch call, the request that made it.
    search_calls: HashMap<String, Request>,
}

#[derive(Default)]
struct Row {
    entry: Entry,
    /// The same for a row that was written twice.
    identity: Option<u64>,
    sidechain: bool,
    is_marked_copy: bool,
    session_id: Option<Uuid>,
    gateway_row: Option<GatewayRow>,
    /// What was asked of a model in the course of the response, and is not in its counts.
    side_requests: Vec<SideRequest>,
    search_calls: Vec<String>,
}

type SideRequest = (Option<Arc<str>>, Usage, Billing);

/// Reads the rows, and then the searches that they called for.
pub fn read(path: PathBuf, want: &Want) -> Box<dyn Pass> {
    if !want.requests {
        return LinePass::boxed(Transcript::new(&path), [path]);
    }
    let (mut rows, mut calls) = (Some(LinePass::new(Transcript::new(&path), [path.clone()])), HashMap::default());
    Box::new(move |cx: &Context, out: &mut FactSink| {
        if rows.as_mut().map_or(Ok(false), |rows| rows.advance(cx, out))? {
            return Ok(true);
        }
        calls.extend(rows.take().into_iter().flat_map(|rows| rows.into_format().search_calls));
        billing::count_searches(cx, &path, &calls, out).map(|()| false)
    })
}

impl Transcript {
    fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            session_id: enclosing_sidecars(path).last().map_or(paths::stem(path), paths::name).to_vec(),
            subagent: is_subagent(path),
            spills: Spills::new(path),
            responses: Responses::default(),
            seen: HashSet::default(),
            has_main_request: false,
            has_main_message: false,
            other_sessions: HashMap::default(),
            search_calls: HashMap::default(),
        }
    }

    fn ownership_of(&mut self, row: &Row, follows_main_line: bool) -> Ownership {
        // Some releases wrote a subagent's rows into its parent's file.
        let of_subagent = row.sidechain && follows_main_line && !self.subagent;
        Ownership::copy_if(
            row.is_marked_copy || of_subagent || row.session_id.is_some_and(|id| self.is_copied_from(id)),
        )
    }

    /// Older resumes, and the subagent files that `/branch` copies, differ from their source only by where they lie.
    fn is_copied_from(&mut self, session_id: Uuid) -> bool {
        if self.session_id == session_id || !names::is_uuid(&self.session_id) {
            return false;
        }
        let project = enclosing_sidecars(&self.path).last().unwrap_or(&self.path);
        let is_a_neighbour = |id: &Uuid| {
            names::is_uuid(id) && project.with_file_name(format!("{}.jsonl", String::from_utf8_lossy(id))).exists()
        };
        *self.other_sessions.entry(session_id).or_insert_with_key(is_a_neighbour)
    }
}

impl LineFormat for Transcript {
    /// A row is large, and is moved several times on its way.
    type Step = Box<Row>;

    fn filter(want: &Want) -> LineFilter {
        let messages = if want.only_outcomes { LineFilter::of(&TOOLS) } else { LineFilter::for_messages(want) };
        messages.and(want.requests, &USAGE).and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall { same: Some("\"uuid\""), ..Recall::NOTHING })
    }

    fn decode(record: Json, want: &Want) -> Option<Box<Row>> {
        let [kind, message, timestamp, uuid, parent, sidechain, session_id, requested_in, forked_from, request_id] =
            record.pick([
                "type",
                "message",
                "timestamp",
                "uuid",
                "parentUuid",
                "isSidechain",
                "sessionId",
                "requestSessionId",
                "forkedFrom",
                "requestId",
            ]);
        let tag = kind.str_or_empty();
        let is_bookkeeping = !matches!(&*tag, "user" | "assistant") && names::is_among(&tag, BOOKKEEPING);
        if is_bookkeeping && !want.links {
            return None;
        }
        let mut row = Box::<Row>::default();
        row.sidechain = sidechain.is_true();
        row.entry.link = builder::link(want, uuid, parent);
        if is_bookkeeping {
            return Some(row);
        }
        let at = if want.only_counts { None } else { timestamp.time() };
        let [id, model, content, counts] = message.pick(["id", "model", "content", "usage"]);
        let is_brief = want.only_outcomes || want.only_counts;
        let (model, usage) = if is_brief { (None, None) } else { (model.as_shared_str(), anthropic::usage(counts)) };
        if tag == "system" && record.get("subtype").equals("compact_boundary") {
            let replaced = record.dig(&["compactMetadata", "messagesSummarized"]).source().parse().ok();
            row.entry.compaction = Some(builder::compaction(at, replaced, record));
        }
        if want.messages {
            let mapped = conversation(record, kind, content, want);
            row.entry.message =
                mapped.map(|message| Message { at, usage: usage.clone(), model: model.clone(), ..message });
        }
        if want.messages || want.compactions {
            row.identity = uuid.as_str().map(|uuid| {
                fingerprint((uuid, &tag, id.source(), content.or(record.get("attachment")).source())) as u64
            });
        }
        if want.requests || want.tool_details {
            row.is_marked_copy =
                forked_from.is_object() || (requested_in.exists() && requested_in.as_str() != session_id.as_str());
            row.session_id = session_id.as_str().and_then(|id| id.as_bytes().try_into().ok());
        }
        if let Some(usage) = usage.filter(|_| want.requests) {
            let response_id = id.as_str().filter(|id| !id.is_empty());
            let from_gateway = response_id.is_some() && request_id.is_nil();
            row.gateway_row = from_gateway.then(|| GatewayRow::new([id, uuid, parent], &usage));
            let (billing, iterations) = billing::of(counts);
            (row.side_requests, row.search_calls) = (side_requests(iterations), billing::search_calls(content));
            let branch = want.branches.then(|| record.get("gitBranch").as_shared_str()).flatten();
            let key = Key::optional(response_id.or(uuid.as_str()));
            let model = model.filter(|model| &**model != NO_MODEL);
            row.entry.request = Some(Request { billing, branch, ..Request::new(key, at, model, usage) });
        }
        Some(row)
    }

    fn fold(&mut self, mut row: Box<Row>, out: &mut FactSink) {
        if row.identity.is_some_and(|identity| !self.seen.insert(identity)) {
            (row.entry.message, row.entry.compaction, row.entry.link) = (None, None, None);
        }
        let [of_request, of_message] = [
            (row.entry.request.is_some(), self.has_main_request),
            (out.want.tool_details && row.entry.message.is_some(), self.has_main_message),
        ]
        .map(|(is_wanted, follows)| if is_wanted { self.ownership_of(&row, follows) } else { Ownership::Own });
        if let Some(request) = &mut row.entry.request {
            self.has_main_request |= !row.sidechain;
            request.ownership = of_request;
            request.key = row.gateway_row.map_or(request.key, |gateway_row| self.responses.key_of(gateway_row));
            for (index, (model, usage, billing)) in row.side_requests.drain(..).enumerate() {
                let key = if let Key::Id(id) = request.key { Key::id((id, index)) } else { Key::None };
                let model = model.or_else(|| request.model.clone());
                let tier = if model == request.model { request.billing.tier } else { billing.tier };
                out.request(Request { key, model, usage, billing: Billing { tier, ..billing }, ..request.clone() });
            }
            for call in row.search_calls.drain(..) {
                self.search_calls.insert(call, request.clone());
            }
        }
        if let Some(message) = &mut row.entry.message {
            self.has_main_message |= !row.sidechain;
            message.ownership = of_message;
            if row.sidechain {
                message.delegate();
            }
            if out.want.spills {
                self.spills.resolve(message, out);
            }
        }
        out.entry(row.entry);
    }
}

/// The advisor's turns and the server's own compactions are only in `iterations`.
fn side_requests(iterations: Json) -> Vec<SideRequest> {
    let is_apart = |step: &Json| matches!(&*step.get("type").str_or_empty(), "advisor_message" | "compaction");
    let steps = iterations.items().filter(is_apart);
    steps
        .filter_map(|step| Some((step.get("model").as_shared_str(), anthropic::usage(step)?, billing::of(step).0)))
        .collect()
}

fn conversation(record: Json, kind: Json, content: Json, want: &Want) -> Option<Message> {
    let mut builder = MessageBuilder::new(want);
    let (role, content, flags) = match &*kind.str_or_empty() {
        "user" => (Role::User, content, record),
        "assistant" => (Role::Assistant, content, record),
        "system" if record.get("subtype").equals("api_error") => {
            return builder.error_event(
                record.get("error").or(record.get("content")),
                record.get("subtype"),
                None,
                record,
            );
        }
        "system" => return builder.event(record.get("subtype"), None, record),
        "attachment" => {
            let attachment = record.get("attachment");
            let [label, prompt, mode] = attachment.pick(["type", "prompt", "commandMode"]);
            // What the person types while a turn is running is stored only here.
            if !label.equals("queued_command") || prompt.is_nil() || !(mode.is_nil() || mode.equals("prompt")) {
                return builder.event(label, None, record);
            }
            (Role::User, prompt, attachment)
        }
        _ => return Some(builder.unrecognized("record type", kind, None, record)),
    };
    if want.only_counts {
        return Some(builder.finish(role, None, record));
    }
    anthropic::content(&mut builder, content);
    let mut message = builder.finish(role, None, record);
    tools::describe(&mut message, record, want);
    message.attribute(|text| if prompt::is_generated(flags) { Origin::Injected } else { prompt::origin(text) });
    Some(message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fact;
    use crate::read::Reading;

    #[test]
    fn whose_a_request_is_does_not_depend_on_what_else_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.jsonl");
        let prompt = r#"{"type":"user","message":{"content":"Hi"}}"#;
        let reply = r#"{"type":"assistant","isSidechain":true,"message":{"id":"m","usage":{"input_tokens":5}}}"#;
        std::fs::write(&path, format!("{prompt}\n{reply}\n")).unwrap();
        for want in [Want::requests(), Want { requests: true, ..Want::tool_calls() }] {
            let mut owners = Vec::new();
            let note = |fact| {
                if let Fact::Request(request) = fact {
                    owners.push(request.ownership);
                }
            };
            Reading::new(read(path.clone(), &want), &want).for_each(&Context::default(), note).unwrap();
            assert_eq!(owners, [Ownership::Own]);
        }
    }
}
