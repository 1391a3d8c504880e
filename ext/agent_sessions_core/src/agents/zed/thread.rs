//! One thread's document: its title, its messages, and what it spent.

use super::messages::EntryReader;
use super::rows::Row;
use super::tools::Roots;
use crate::json::Json;
use crate::limits::MAX_RECORDS;
use crate::model::{Basis, Billing, Count, Key, Request, Session, Usage, WarningKind};
use crate::read::FactSink;
use crate::source::records::Damage;

pub fn read(session: &Session, row: Row, out: &mut FactSink) {
    let (roots, is_subagent, saved_at) = (Roots::new(row.roots()), row.parent_id().is_some(), row.saved_at);
    let Some(document) = out.object(row.thread, || "the thread".into()) else { return };
    let thread = document.root();
    let [title, summary, messages] = thread.pick(["title", "summary", "messages"]);
    title.or(summary).non_blank_string().into_iter().for_each(|title| out.title(0, title));
    if let Some(usage) = spent(thread) {
        let model = thread.dig(&["model", "model"]).as_shared_str();
        let request = Request::new(Key::id(("zed", &session.id)), saved_at, model, usage);
        out.request(Request { billing: Billing::of(Basis::SeveralCalls), ..request });
    }
    if !messages.is_array() {
        return out.warn(WarningKind::Damaged, "the thread has no list of messages".into());
    }
    let count = messages.items().count();
    for (index, record) in messages.items().enumerate() {
        if index == MAX_RECORDS {
            return out.warning(Damage::TooManyRecords.warning("the thread"));
        }
        out.at_message(index);
        EntryReader { roots: &roots, is_subagent, is_last: index + 1 == count }.read(record, out);
    }
}

/// Many versions never added to the total. The last request of each turn is then all that is known.
fn spent(thread: Json) -> Option<Usage> {
    let [total, turns] = thread.pick(["cumulative_token_usage", "request_token_usage"]);
    // In 0.2.0 this is a list that repeats its entries, and so has no members to add up.
    let turns = Vec::from_iter(turns.members().filter_map(|(_, turn)| counters(turn)));
    let both = [Usage::sum(&turns), counters(total)];
    let lost_a_figure = both.iter().flatten().any(Usage::is_flawed);
    both.into_iter().flatten().max_by_key(Usage::weight).map(|larger| Usage { lost_a_figure, ..larger })
}

/// A counter of zero is left out.
fn counters(counters: Json) -> Option<Usage> {
    let keys = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let counts = counters.pick(keys).map(Json::count);
    let is_spent = counts.iter().flatten().any(|count| *count != Count::Small(0));
    let [input, output, read, written] = counts.map(|count| count.or(Some(Count::Small(0))));
    Usage::from_counts([input, output, read, written, None]).recorded().filter(|_| is_spent)
}
