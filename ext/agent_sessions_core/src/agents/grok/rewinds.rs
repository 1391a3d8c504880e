//! A rewind leaves the lines that it took back in `updates.jsonl`, and adds a marker after them.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use super::updates::update_and_time;
use crate::json::Json;
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;
use crate::source::scan;
use crate::{Cancelled, Context};

static REWINDS: Keywords = Keywords::new("rewind_marker");

/// The lines that each rewind took back: from the start of its target prompt up to the marker.
pub fn rewound_lines(cx: &Context, path: &Path) -> Result<Vec<Range<RecordPosition>>, Cancelled> {
    // Most logs have no marker, and this search parses few of their lines.
    let first_marker = scan::until(cx, path, &LineFilter::of(&REWINDS), |_, record| {
        if is_marker(record) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if first_marker.is_none() {
        return Ok(Vec::new());
    }
    let (mut rewound, mut prompts) = (Vec::new(), Vec::new());
    let (mut indexed, mut current) = (false, None);
    scan::each(cx, path, &LineFilter::ALL, |line, record| {
        let (update, _) = update_and_time(record);
        let index = update.dig(&["_meta", "promptIndex"]).integer();
        let previous = current.take();
        if update.get("sessionUpdate").equals("user_message_chunk") {
            indexed |= index.is_some();
            current = Some(index);
            // Once prompts are numbered, a chunk without a number is an interjection.
            if previous != current && (index.is_some() || !indexed) {
                prompts.push((index.unwrap_or(prompts.len() as i64), line));
            }
        } else if let Some(target) = update.get("target_prompt_index").integer().filter(|_| is_marker(record))
            && let Some(place) = prompts.iter().position(|(index, _)| *index == target)
        {
            rewound.push(prompts[place].1..line);
            prompts.truncate(place);
        }
    })?;
    Ok(rewound)
}

fn is_marker(record: Json) -> bool {
    update_and_time(record).0.get("sessionUpdate").equals("rewind_marker")
}
