//! Messages. In 1.x all content is in parts; in 2.x a row holds its own.

use crate::agents::shared::draft::{self, Draft};
use crate::json::{Document, Json, quote};
use crate::model::{
    Key, Message, Origin, Part, Request, Role, Standing, Timestamp, Usage, Want, WarningKind, Zone, fingerprint,
};
use crate::read::Sink;
use crate::source::document::Loaded;

/// What reading a session's messages needs to know of the session.
#[derive(Debug, Default)]
pub struct Conversation {
    /// In milliseconds. A fork's copies keep their older times.
    pub created: Option<i64>,
    pub subagent: bool,
}

pub fn needs_parts(message: Json, want: &Want) -> bool {
    message.is_object() && (want.messages || want.compactions || (want.requests && may_count_in_parts(message)))
}

/// Before replies had a `finish`, one could span several requests, and kept the counts of only the last.
fn may_count_in_parts(message: Json) -> bool {
    let [role, finish] = message.pick(["role", "finish"]);
    let is_one_request = finish.exists() && usage(message).is_some();
    !role.is("user") && !is_one_request
}

/// Early versions counted the reasoning in the output too, which shows in the total.
fn usage(holder: Json) -> Option<Usage> {
    let holder = reply_details(holder);
    let [input, output, reasoning, cache, total] =
        holder.get("tokens").pick(["input", "output", "reasoning", "cache", "total"]);
    let counts = [input, output, cache.get("read"), cache.get("write"), reasoning];
    let usage = Usage { cost: holder.get("cost").cost(), ..Usage::from_counts(counts.map(Json::count)) };
    let without_reasoning: i128 = counts[..4].iter().filter_map(|count| count.integer()).map(i128::from).sum();
    let inclusive = total.integer().map(i128::from) == Some(without_reasoning);
    if inclusive { usage.without_reasoning_in_output() } else { usage }
        .recorded()
        .filter(|_| holder.get("tokens").is_object())
}

/// Where a reply's model and counts are. The first releases nested them.
fn reply_details(data: Json) -> Json {
    data.dig(&["metadata", "assistant"]).or(data)
}

pub fn created(data: Json) -> Option<Timestamp> {
    data.get("time").or(data.dig(&["metadata", "time"])).get("created").millis(Zone::Utc)
}

impl Conversation {
    pub fn first_generation(&self, data: Json, parts: Vec<(String, Loaded)>, out: &mut Sink) {
        let parts: Vec<Document> =
            parts.into_iter().filter_map(|(id, part)| out.object(part, || format!("part {id}"))).collect();
        let of_type = |kind| parts.iter().map(Document::root).filter(move |part| part.get("type").is(kind));
        let steps: Vec<_> = of_type("step-finish").filter(|_| may_count_in_parts(data)).filter_map(usage).collect();
        let spans_steps = steps.len() > 1;
        let usage = usage(data).filter(|_| !spans_steps).or_else(|| Usage::sum(&steps));
        let want = out.want.clone();
        let mut draft = Draft::new(&want);
        let role = data.get("role");
        let role =
            draft.role(Role::named(&role.tag()).filter(|role| matches!(role, Role::User | Role::Assistant)), role);
        // The first releases kept the parts in the message, in a shape of their own.
        if data.get("parts").is_array() && parts.is_empty() {
            data.get("parts").objects().for_each(|item| inline_part(&mut draft, item));
        }
        let mut unknown = Vec::new();
        parts.iter().filter(|_| want.messages).for_each(|item| unknown.extend(part(&mut draft, item.root())));
        let sources = || parts.iter().map(|part| part.root().source()).collect::<Vec<_>>().join(",");
        let raw = want.raw.then(|| format!(r#"{{"message":{},"parts":[{}]}}"#, data.source(), sources()).into());
        let compaction = of_type("compaction").next().map(|part| draft::compaction(created(data), None, part));
        self.emit(Some(Message { raw, ..draft.finish(role, None, Json::default()) }), data, usage, &unknown, out);
        compaction.into_iter().for_each(|compaction| out.compaction(compaction));
    }

    pub fn second_generation(&self, id: &str, kind: &str, seq: i64, data: Json, out: &mut Sink) {
        let want = out.want.clone();
        let (mut draft, mut unknown) = (Draft::new(&want), Vec::new());
        let role = match kind {
            "user" => {
                draft.push(Part::text(data.get("text").text()));
                data.get("files").objects().for_each(|file| attachment(&mut draft, file));
                Some(Role::User)
            }
            "assistant" => {
                data.get("content")
                    .objects()
                    .filter(|_| want.messages)
                    .for_each(|item| unknown.extend(part(&mut draft, item)));
                Some(Role::Assistant)
            }
            "synthetic" | "system" | "skill" => {
                draft.push(Part::injected(data.get("text").text()));
                Some(if kind == "synthetic" { Role::User } else { Role::System })
            }
            "shell" => {
                let output = data.get("output");
                draft.push(Part::injected(format!(
                    "$ {}\n{}",
                    data.get("command").text(),
                    output.get("output").or(output).text()
                )));
                Some(Role::User)
            }
            "compaction" | "idle" | "agent-switched" | "model-switched" | "location-switched" => {
                draft.push(Part::unknown(Some(kind.into())));
                want.events.then_some(Role::System)
            }
            _ => {
                let label = Document::parse(quote(kind)).unwrap_or_default();
                draft.doubt("record type", label.root());
                draft.push(Part::unknown(None));
                Some(Role::Unknown)
            }
        };
        let raw = || {
            format!(r#"{{"id":{},"type":{},"seq":{seq},"message":{}}}"#, quote(id), quote(kind), data.source()).into()
        };
        let message = role.map(|role| Message { raw: want.raw.then(raw), ..draft.finish(role, None, Json::default()) });
        self.emit(message, data, usage(data), &unknown, out);
        if kind == "compaction" && !matches!(&*data.get("status").tag(), "running" | "failed") {
            out.compaction(draft::compaction(created(data), None, data));
        }
    }

    fn emit(
        &self,
        message: Option<Message>,
        data: Json,
        usage: Option<Usage>,
        unknown_parts: &[String],
        out: &mut Sink,
    ) {
        let [model_id, model] = reply_details(data).pick(["modelID", "model"]);
        let (at, model) =
            (created(data), model_id.shared().or_else(|| model.get("modelID").or(model.get("id")).shared()));
        if let Some(usage) = usage.clone() {
            // A copy gets a new id, and keeps its time and its counts.
            let key = Key::Likeness(fingerprint((at.map(Timestamp::millis), &model, &usage.input, &usage.cache_read)));
            let copied = at.zip(self.created).is_some_and(|(at, created)| at.millis() < created);
            out.request(Request { standing: Standing::copy_if(copied), ..Request::new(key, at, model.clone(), usage) });
        }
        let Some(mut message) = message.filter(|_| out.want.messages) else { return };
        if self.subagent {
            message.delegate();
        }
        out.voice_doubts(&mut message);
        unknown_parts
            .iter()
            .for_each(|kind| out.warn(WarningKind::Unrecognized, format!("unrecognized part type {kind}")));
        out.message(Message { at, usage, model, ..message });
    }
}

/// Adds a part to the draft. Returns its type if that is unknown.
fn part(draft: &mut Draft, part: Json) -> Option<String> {
    let [kind, text] = part.pick(["type", "text"]);
    match &*kind.tag() {
        "text" => {
            let generated = part.pick(["synthetic", "ignored"]).into_iter().any(Json::is_true);
            draft.push(Part {
                origin: if generated { Origin::Injected } else { Origin::Typed },
                ..Part::text(text.text())
            });
        }
        "reasoning" => draft.push(Part::thinking(text.text())),
        "tool" => tool(draft, part),
        "subtask" => {
            let agent = part.get("agent").or(Json::default()).label().unwrap_or_else(|| "subtask".into());
            draft.push(Part::tool_use(Some(agent), None, draft.payload(part.get("prompt"))));
        }
        "file" => attachment(draft, part),
        "step-start" | "step-finish" | "patch" | "agent" | "compaction" | "snapshot" | "retry" => {}
        _ => {
            draft.push(Part::unknown(text.label()));
            return Some(kind.inspect());
        }
    }
    None
}

fn inline_part(draft: &mut Draft, item: Json) {
    let call = item.get("toolInvocation");
    if call.is_object() {
        let [name, id, input, result] = call.pick(["toolName", "toolCallId", "args", "result"]);
        draft.tool_use(name, id, input);
        if result.exists() {
            draft.tool_result(id, result, false);
        }
    } else if part(draft, item).is_some() {
        draft.doubt("content part", item.get("type"));
    }
}

fn attachment(draft: &mut Draft, file: Json) {
    if file.get("mime").tag().starts_with("image/") {
        draft.image(file);
    }
}

/// One part holds both the call and its result.
fn tool(draft: &mut Draft, part: Json) {
    let id = part.get(if part.get("name").exists() && !part.get("callID").exists() { "id" } else { "callID" });
    let [status, input, output, content, error, metadata] =
        part.get("state").pick(["status", "input", "output", "content", "error", "metadata"]);
    draft.tool_use(part.get("tool").or(part.get("name")), id, input);
    let failed = status.is("error") || metadata.get("exit").integer().is_some_and(|code| code != 0);
    if output.exists() {
        draft.tool_result(id, output, failed);
    } else if status.is("error") {
        draft.tool_result(id, error.get("message").or(error), true);
    } else if status.is("completed") && content.exists() {
        draft.tool_result_of_blocks(id, content, failed);
    }
}
