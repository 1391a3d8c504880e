//! Which rows are one response, where `message.id` alone cannot say.
//!
//! A gateway may give many responses the same id, and gives no `requestId`. Such a response is known by its id and
//! the `uuid` of its first row, both of which a fork's copy keeps.

use foldhash::HashMap;

use crate::json::Json;
use crate::model::{Count, Key, Usage, fingerprint};

/// A row that has a `message.id` and no `requestId`, as fingerprints.
#[derive(Clone, Copy)]
pub struct GatewayRow {
    id: u64,
    uuid: u64,
    parent: u64,
    /// All the rows of a response have the same input, or none yet.
    input: i128,
}

struct Response {
    first_uuid: u64,
    last_uuid: u64,
    input: i128,
}

#[derive(Default)]
pub struct Responses {
    latest_by_id: HashMap<u64, Response>,
}

impl GatewayRow {
    pub fn new([id, uuid, parent]: [Json; 3], usage: &Usage) -> Self {
        let [id, uuid, parent] = [id, uuid, parent].map(|value| fingerprint(value.as_str()) as u64);
        let inputs = [&usage.input, &usage.cache_read, &usage.cache_creation];
        let input = inputs.into_iter().flatten().map(Count::roughly).fold(0, i128::saturating_add);
        Self { id, uuid, parent, input }
    }
}

impl Responses {
    pub fn key_of(&mut self, row: GatewayRow) -> Key {
        let opened = || Response { first_uuid: row.uuid, last_uuid: row.uuid, input: row.input };
        let response = self.latest_by_id.entry(row.id).or_insert_with(opened);
        // The result of a parallel call can stand between two rows of a response.
        if row.parent == response.last_uuid || response.input == row.input || response.input == 0 || row.input == 0 {
            (response.last_uuid, response.input) = (row.uuid, row.input.max(response.input));
        } else {
            *response = opened();
        }
        Key::id((row.id, response.first_uuid))
    }
}
