//! Grok Build's tools, and the log that times them.

use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;

use crate::agents::{Tool, Toolbox};
use crate::model::ToolKind::{Edit, Read, Search, Shell, Subagent, Web};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::scan;
use crate::{Cancelled, Context};

pub static TOOLBOX: Toolbox = Toolbox {
    tools: &[
        Tool::new(Shell, "run_terminal_cmd run_terminal_command bash", "command"),
        Tool::new(Read, "read_file hashline_read read", "target_file file_path filePath path"),
        Tool::new(Edit, "search_replace hashline_edit edit write apply_patch", "file_path target_file filePath path"),
        Tool::new(Search, "grep grep_search hashline_grep glob list_dir", "pattern target_directory"),
        // A search that the server runs has only a title, such as `Web search:`.
        Tool::new(Web, "web_search web_fetch x_search Web* X*", "url query"),
        Tool::new(Subagent, "task spawn_subagent", "description prompt"),
    ],
    directory: "",
    old_text: "old_string oldString",
    new_text: "new_string newString",
    whole_text: "content contents",
    refusals: &["User rejected", "User cancelled", "Permission denied by"],
};

static TIMED: Keywords = Keywords::new("duration_ms");

/// The time that each call took, by its id.
pub fn durations(cx: &Context, events: &Path) -> Result<HashMap<String, Duration>, Cancelled> {
    let mut all = HashMap::default();
    scan::each(cx, events, &LineFilter::of(&TIMED), |_, event| {
        let [id, millis] = event.pick(["tool_call_id", "duration_ms"]);
        all.extend(id.as_string().zip(millis.duration_in_millis()));
    })?;
    Ok(all)
}
