//! The lines of a rollout: `{timestamp, type, payload}`, or in 2025 the bare payloads.

use std::sync::Arc;

use super::items;
use super::lineage::Inheritance;
use super::spending::{self, Spending, Spent, Tally};
use crate::agents::shared::draft::{self, Draft};
use crate::agents::shared::markup;
use crate::json::Json;
use crate::model::{Compaction, Message, Request, Role, Timestamp, Want, fingerprint};
use crate::read::{LineFormat, Sink};
use crate::source::records::Spot;
use crate::source::sieve::{Needles, Sieve};

const BOOKKEEPING: &str = "world_state inter_agent_communication inter_agent_communication_metadata dynamic_tools_updated \
    retained_context security_risk_score realtime_item";

static COMPACTIONS: Needles = Needles::new("\"compacted\"");

pub enum Line {
    Thread(String),
    Model(Arc<str>),
    Message(Message),
    Compaction(Compaction),
    Total {
        at: Option<Timestamp>,
        tally: Tally,
    },
    Record {
        at: Option<Timestamp>,
        tally: Tally,
        thread: Option<Box<str>>,
        response: Option<Box<str>>,
        model: Option<Arc<str>>,
    },
}

pub struct Rollout {
    inherited: Inheritance,
    spending: Spending,
    model: Option<Arc<str>>,
}

impl Rollout {
    pub fn new(inherited: Inheritance, session_id: &str) -> Self {
        let mut spending = Spending::default();
        spending.root = fingerprint(inherited.source.as_deref().or(inherited.thread.as_deref()).unwrap_or(session_id));
        Self { inherited, spending, model: None }
    }

    fn spend(&self, spent: Option<Spent>, at: Option<Timestamp>, model: Option<Arc<str>>, out: &mut Sink) {
        if let Some((key, usage, standing)) = spent {
            out.request(Request { key, at, model: model.or_else(|| self.model.clone()), usage, standing });
        }
    }
}

impl LineFormat for Rollout {
    type Step = Line;

    fn sieve(&self, want: &Want) -> Sieve {
        let messages =
            if want.messages { Sieve::nothing().and_matching(want.containing.clone()) } else { Sieve::nothing() };
        messages.and(want.requests, &spending::NEEDLES).and(want.compactions, &COMPACTIONS)
    }

    fn decode(&self, record: Json, want: &Want) -> Option<Line> {
        let [kind, payload, timestamp] = record.pick(["type", "payload", "timestamp"]);
        let message = match &*kind.tag() {
            "response_item" if payload.is_object() => items::message(payload, record, timestamp.time(), want),
            "event_msg" if want.requests => {
                return Tally::in_event(payload).map(|tally| Line::Total { at: timestamp.time(), tally });
            }
            "event_msg" if want.events => Draft::new(want).event(payload.get("type"), timestamp.time(), record),
            "token_usage_record" if want.requests => {
                let [thread, response, model] = payload.pick(["thread_id", "response_id", "model"]);
                let [thread, response] = [thread, response].map(|id| id.str().map(Box::from));
                return Tally::in_record(payload).map(|tally| Line::Record {
                    at: timestamp.time(),
                    tally,
                    thread,
                    response,
                    model: model.shared(),
                });
            }
            "event_msg" | "token_usage_record" => None,
            "session_meta" => return payload.get("id").string().map(Line::Thread),
            "turn_context" => return payload.get("model").shared().map(Line::Model),
            "compacted" => {
                let replaced = payload.get("replacement_history").items().count();
                return want
                    .compactions
                    .then(|| Line::Compaction(draft::compaction(timestamp.time(), Some(replaced), record)));
            }
            other if markup::is_among(other, BOOKKEEPING) => None,
            other if !payload.exists() && items::is_known(other) => items::message(record, record, None, want),
            // The header and the state rows of the bare format.
            "" if !kind.exists()
                && !payload.exists()
                && record.pick(["record_type", "id"]).iter().any(|key| key.exists()) =>
            {
                None
            }
            _ => Some(Draft::new(want).unrecognized("record type", kind, timestamp.time(), record)),
        };
        message.map(Line::Message)
    }

    fn fold(&mut self, line: Line, out: &mut Sink) {
        let in_copy = out.spot < self.inherited.own_from;
        // A fork's conversation includes what it copied. A subagent's begins with its task.
        let hidden = in_copy && self.inherited.subagent;
        match line {
            Line::Thread(id) if Some(&id) != self.inherited.thread.as_ref() => self.spending.root = fingerprint(&id),
            Line::Model(model) => self.model = Some(model),
            Line::Message(mut message) if !hidden => {
                if message.role == Role::Assistant {
                    message.model = self.model.clone();
                } else if self.inherited.subagent {
                    message.delegate();
                }
                out.message(message);
            }
            Line::Compaction(compaction) if !hidden => out.compaction(compaction),
            Line::Total { at, tally } => {
                let spent = self.spending.total(tally, in_copy, &self.inherited);
                self.spend(spent, at, None, out);
            }
            Line::Record { at, tally, thread, response, model } => {
                let spent = self.spending.record(tally, thread.as_deref(), response.as_deref(), &self.inherited);
                self.spend(spent, at, model, out);
            }
            Line::Thread(_) | Line::Message(_) | Line::Compaction(_) => {}
        }
    }

    fn end_file(&mut self, _out: &mut Sink) {
        self.inherited.own_from = Spot::default();
    }
}
