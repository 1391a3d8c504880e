//! A turn as the model said it: one round for each request to the model.

use std::borrow::Cow;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::shown;
use super::tools::{self, Displayed};
use super::turns::{Outcome, Turn};
use crate::json::Json;
use crate::model::{Message, Part, Role, Want, Zone};
use crate::read::builder::MessageBuilder;

pub fn messages(metadata: Json, displayed: &[Json], turn: Turn, want: &Want) -> Vec<Message> {
    let [rounds, results] = metadata.pick(["toolCallRounds", "toolCallResults"]);
    let rounds = Vec::from_iter(rounds.objects());
    let results = HashMap::from_iter(results.members().map(|(id, result)| (id.str_or_empty(), result)));
    let calls = Vec::from_iter(rounds.iter().flat_map(|round| round.get("toolCalls").objects()));
    let mut twins = twins(&calls, Displayed::all(displayed)).into_iter();
    let (mut messages, mut at) = (Vec::new(), turn.at);
    for (index, round) in rounds.iter().enumerate() {
        at = round.get("timestamp").millis(Zone::Utc).or(at);
        let (mut said, mut answers) = (MessageBuilder::new(want), MessageBuilder::new(want));
        shown::joined(round.dig(&["thinking", "text"])).into_iter().for_each(|text| said.push(Part::thinking(text)));
        said.push_text(Part::text, round.get("response"));
        let went_on = index + 1 < rounds.len() || turn.outcome == Outcome::Complete;
        let mut records = Vec::new();
        for call in round.get("toolCalls").objects() {
            let [name, whole_id, arguments] = call.pick(["name", "id", "arguments"]);
            let (id, twin) = (plain_id(whole_id), twins.next().flatten().unwrap_or_default());
            said.push(Part::tool_use(name.as_text(), id.clone(), said.payload(arguments)));
            said.describe_tool(|tool| tools::describe_input(tool, name, arguments));
            let result = results.get(&whole_id.str_or_empty()).copied().unwrap_or_default();
            twin.add_result(&mut answers, id, result, went_on);
            records.extend([result, twin.part].into_iter().filter(|record| record.is_object()));
        }
        if !said.parts.is_empty() {
            messages.push(said.finish(Role::Assistant, at, *round));
        }
        // No time is kept for a result, and the round's would say that the tool took none.
        messages.extend(shown::finish(answers, Role::Tool, None, &records));
    }
    messages
}

/// The id that the model gave, without what the editor adds to make it unique.
fn plain_id(id: Json) -> Option<String> {
    id.as_text().map(|id| id.rsplit_once("__vscode-").map_or(&*id, |(plain, _)| plain).to_owned())
}

/// The displayed form of each call, which alone says how it ended. Older files give it an unrelated id. It is then
/// found by its place among the calls of its tool, unless the two forms differ in their number.
fn twins<'a>(calls: &[Json<'a>], displayed: Vec<Displayed<'a>>) -> Vec<Option<Displayed<'a>>> {
    let ids = Vec::from_iter(calls.iter().map(|call| plain_id(call.get("id"))));
    let known = HashSet::from_iter(&ids);
    let (mut by_id, mut by_tool) = (HashMap::<_, VecDeque<_>>::default(), HashMap::<_, Vec<_>>::default());
    for twin in displayed {
        match plain_id(twin.part.get("toolCallId")) {
            id if known.contains(&id) => by_id.entry(id).or_default().push_back(twin),
            _ => by_tool.entry(tools::comparable_name(&twin.part.get("toolId").str_or_empty())).or_default().push(twin),
        }
    }
    let mut twins = Vec::from_iter(ids.iter().map(|id| by_id.get_mut(id)?.pop_front()));
    let mut lone = HashMap::<Cow<str>, Vec<_>>::default();
    for (call, twin) in calls.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
        lone.entry(call.get("name").str_or_empty()).or_default().push(twin);
    }
    for (name, places) in lone {
        let found = by_tool.remove(&tools::comparable_name(&name)).filter(|found| found.len() == places.len());
        places.into_iter().zip(found.unwrap_or_default()).for_each(|(place, twin)| *place = Some(twin));
    }
    twins
}
