//! What a session cost. Its two counts of tokens are the size of its context, and are never read.

use foldhash::HashMap;
use rusqlite::Connection;

use crate::agents::dialects::tables::{self, Columns};
use crate::model::{Basis, Billing, Cost, Key, Request, Session, Usage};
use crate::read::{self, Pass};
use crate::source::sqlite;

/// A subtraction can leave up to this many dollars where it should leave none.
const ROUNDING_ERROR: f64 = 1e-12;

/// By session, in dollars.
#[derive(Default)]
struct OwnCosts(HashMap<String, f64>);

pub fn read(session: &Session) -> Box<dyn Pass> {
    let (database, id) = (session.path.clone(), session.id_text().into_owned());
    read::once(move |cx, out| {
        let costs = sqlite::until_changed(cx, &database, || sqlite::query_or_default(cx, &database, own_costs))?;
        let Some(dollars) = costs.0.get(&id).filter(|dollars| dollars.abs() > ROUNDING_ERROR) else { return Ok(()) };
        let model = sqlite::query_or_default(cx, &database, |db| only_model(db, &id))?;
        let usage = Usage { cost: Some(Cost::Fraction(*dollars)), ..Usage::default() };
        let request = Request::new(Key::None, None, model.map(Into::into), usage);
        out.request(Request { billing: Billing::of(Basis::SeveralCalls), ..request });
        Ok(())
    })
}

/// A session's cost holds that of its subagents, once they have ended.
fn own_costs(db: &Connection) -> rusqlite::Result<OwnCosts> {
    let (mut costs, mut delegated) = (HashMap::default(), HashMap::<String, f64>::default());
    for row in Columns::of(db, "sessions", "id parent_session_id cost", "")?.rows(db, "true", [])? {
        let [id, parent, cost] = row.root().pick(["id", "parent_session_id", "cost"]);
        let Some((id, dollars)) = id.as_text().zip(tables::known_cost(cost).map(Cost::amount)) else { continue };
        costs.insert(id, dollars);
        if let Some(parent) = parent.non_blank_string() {
            *delegated.entry(parent).or_default() += dollars.max(0.0);
        }
    }
    for (parent, share) in delegated {
        // A negative cost stays, to be reported.
        costs.entry(parent).and_modify(|dollars| *dollars -= share.min(dollars.max(0.0)));
    }
    Ok(OwnCosts(costs))
}

/// Nothing says how a cost divides among several models.
fn only_model(db: &Connection, id: &str) -> rusqlite::Result<Option<String>> {
    let sql = "SELECT DISTINCT model FROM messages WHERE session_id = ? AND role = 'assistant' AND model <> '' LIMIT 2";
    let mut models = sqlite::rows(db, sql, [id], |cells| cells.text(0))?;
    Ok(models.pop().flatten().filter(|_| models.is_empty()))
}
