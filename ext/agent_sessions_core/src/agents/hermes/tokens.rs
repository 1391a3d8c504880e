//! Usage, of which there are only sums: the session's, and in newer versions one for each model and side task.

use rusqlite::Connection;

use crate::agents::dialects::tables::{self, Columns};
use crate::json::Json;
use crate::model::{Basis, Billing, Key, Request, Session, Usage};
use crate::read::Pass;
use crate::source::sqlite;

const BY_MODEL: &str = "session_model_usage";
const COLUMNS: &str = "model task last_seen api_call_count input_tokens output_tokens cache_read_tokens \
    cache_write_tokens reasoning_tokens estimated_cost_usd actual_cost_usd";

pub fn read(session: &Session) -> Box<dyn Pass> {
    tables::requests(session, requests)
}

fn requests(db: &Connection, id: &str) -> rusqlite::Result<Vec<Request>> {
    let session = Columns::of(db, "sessions", COLUMNS, "")?.rows(db, "id = ?", [id])?.pop().unwrap_or_default();
    let rows = if sqlite::has_table(db, BY_MODEL)? {
        Columns::of(db, BY_MODEL, COLUMNS, "")?.rows(db, "session_id = ?", [id])?
    } else {
        Vec::new()
    };
    let (mut requests, mut divided) = (Vec::new(), Usage::default());
    // Requests for a title are left out, as they are for every agent whose log tells them apart.
    for row in rows.iter().map(|row| row.root()).filter(|row| !row.get("task").equals("title_generation")) {
        let usage = counted(row);
        // A side task is not in the session's totals.
        if row.get("task").non_blank_string().is_none() {
            divided.add(&usage);
        }
        requests.extend(request(row, usage));
    }
    let rest = counted(session.root()).since(&divided);
    requests.extend(request(session.root(), rest.clone()).filter(|_| rest.weight() > 0 || divided.weight() == 0));
    Ok(requests)
}

/// The output holds the reasoning.
fn counted(row: Json) -> Usage {
    let keys = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens"];
    let cost = row.pick(["actual_cost_usd", "estimated_cost_usd"]).into_iter().find_map(tables::known_cost);
    Usage { cost, ..Usage::under_keys(row, keys) }
}

/// The counters are 0 where nothing was reported.
fn request(row: Json, usage: Usage) -> Option<Request> {
    let [model, last_seen, calls] = row.pick(["model", "last_seen", "api_call_count"]);
    let is_spent = |usage: &Usage| usage.weight() > 0 || usage.cost.is_some_and(|cost| cost.amount() > 0.0);
    let usage = usage.without_reasoning_in_output().recorded().filter(is_spent)?;
    let billing = Billing::of(if calls.integer() == Some(1) { Basis::OneCall } else { Basis::SeveralCalls });
    Some(Request { billing, ..Request::new(Key::None, tables::time(last_seen), model.as_shared_str(), usage) })
}
