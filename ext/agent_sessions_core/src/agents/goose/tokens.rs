//! Usage, from `usage_ledger`. The counts on the messages miss compactions, and are copied into forks.

use rusqlite::Connection;

use crate::agents::dialects::tables::{self, Columns};
use crate::json::Json;
use crate::model::{Basis, Billing, Key, Request, Session, Usage};
use crate::read::Pass;
use crate::source::sqlite;

const LEDGER: &str =
    "id created_timestamp model input_tokens output_tokens cache_read_tokens cache_write_tokens cost cost_source";
/// The columns without `accumulated_` are of the last request only.
const TOTALS: &str = "id created_at accumulated_input_tokens accumulated_output_tokens \
    accumulated_cache_read_tokens accumulated_cache_write_tokens accumulated_cost";

pub fn read(session: &Session) -> Box<dyn Pass> {
    tables::requests(session, requests)
}

fn requests(db: &Connection, id: &str) -> rusqlite::Result<Vec<Request>> {
    let session = Columns::of(db, "sessions", TOTALS, "model_config_json")?.rows(db, "id = ?", [id])?.pop();
    let session = session.unwrap_or_default();
    let ledger = if sqlite::has_table(db, "usage_ledger")? {
        Columns::of(db, "usage_ledger", LEDGER, "")?.rows(db, "session_id = ? ORDER BY id", [id])?
    } else {
        Vec::new()
    };
    let (mut requests, mut booked) = (Vec::new(), Usage::default());
    for row in ledger.iter().map(|row| row.root()) {
        let [at, model, cost, source] = row.pick(["created_timestamp", "model", "cost", "cost_source"]);
        let counts =
            Usage::under_keys(row, ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", ""]);
        let usage = Usage { cost: cost.cost(), ..counts };
        booked.add(&usage);
        let Some(usage) = usage.without_cache_in_input().recorded() else { continue };
        let call = if source.equals("carried_forward") {
            sum_of_calls(session.root(), usage)
        } else {
            Request::new(Key::None, None, None, usage)
        };
        requests.push(Request { at: tables::time(at), model: model.as_shared_str().or(call.model.clone()), ..call });
    }
    let rest = accumulated(session.root()).since(&booked).without_cache_in_input();
    if let Some(rest) = rest.recorded().filter(|rest| rest.weight() > 0) {
        // What a ledger lacks was spent before the version that began it.
        let at = tables::time(session.root().get("created_at")).filter(|_| !ledger.is_empty());
        requests.push(Request { at, ..sum_of_calls(session.root(), rest) });
    }
    Ok(requests)
}

/// The totals of a session's row or first line. The input holds the cached tokens.
pub fn accumulated(session: Json) -> Usage {
    let keys = [
        "accumulated_input_tokens",
        "accumulated_output_tokens",
        "accumulated_cache_read_tokens",
        "accumulated_cache_write_tokens",
        "",
    ];
    Usage { cost: tables::known_cost(session.get("accumulated_cost")), ..Usage::under_keys(session, keys) }
}

pub fn sum_of_calls(session: Json, usage: Usage) -> Request {
    let model = session.dig(&["model_config_json", "model_name"]).as_shared_str();
    Request { billing: Billing::of(Basis::SeveralCalls), ..Request::new(Key::None, None, model, usage) }
}
