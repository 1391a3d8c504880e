//! Versions 1 and 2 copy the whole configuration into each session, with the headers for providers and the variables
//! for MCP servers. These may hold keys.

use std::path::Path;

use crate::agents::PrivateValues;
use crate::json::Json;
use crate::source::paths;

pub const SETTINGS: PrivateValues = PrivateValues { are_in: has_settings, find: settings };

/// A crash can leave the draft of a `meta.json` behind.
fn has_settings(path: &Path) -> bool {
    let name = paths::name(path);
    let is_document = name.ends_with(b".json") && name.iter().filter(|byte| **byte == b'_').count() >= 3;
    is_document || name.starts_with(b"meta.json") || name.ends_with(b".json.tmp")
}

/// All of the configuration but what names the model.
fn settings(root: Json) -> Vec<Json> {
    let [config, old_config, profile] = root.get("metadata").or(root).pick(["config", "agent_config", "agent_profile"]);
    let mut private = vec![profile];
    for (key, value) in config.members().chain(old_config.members()) {
        match &*key.str_or_empty() {
            "active_model" | "model_name" => {}
            "models" => {
                let members = value.items().chain(value.members().map(|(_, model)| model)).flat_map(Json::members);
                private.extend(members.filter(|(key, _)| !key.equals("name") && !key.equals("alias")).map(|it| it.1));
            }
            _ => private.push(value),
        }
    }
    private
}
