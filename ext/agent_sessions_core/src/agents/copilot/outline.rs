//! What one look through a transcript tells: where a fork's copy ends, and which lines are each subagent's.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::events;
use crate::source::excerpts::{self, Excerpt};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;
use crate::{Cancelled, Context};

static KEYWORDS: Keywords = Keywords::new("\"agentId\"|parentToolCallId|Forked from|session.binary_asset");

#[derive(Default)]
pub struct Outline {
    /// A fork copies its parent's events, and ends the copy with a notice.
    pub end_of_copy: RecordPosition,
    lines_by_subagent: IndexMap<String, Vec<Excerpt>>,
    /// Nobody can tell whose these were, so every subagent's reading reports them.
    damaged_lines: Vec<Excerpt>,
    has_offsets: bool,
}

impl Outline {
    pub fn of(cx: &Context, path: &Path) -> Result<Arc<Self>, Cancelled> {
        cx.until_next_file(path, || {
            let (mut outline, mut pictures) = (Self::default(), HashMap::default());
            let has_offsets = excerpts::scan(cx, path, &LineFilter::of(&KEYWORDS), |line, position, found| {
                let Ok(event) = found else { return outline.damaged_lines.push(line.clone()) };
                let data = event.get("data");
                let [notice, text, asset] = data.pick(["infoType", "message", "assetId"]);
                if notice.equals("fork") && text.str_or_empty().starts_with("Forked from") {
                    outline.end_of_copy = position;
                }
                pictures.extend(asset.as_string().map(|id| (id, line.clone())));
                if let Some(subagent) = events::subagent_of(event) {
                    let lines = outline.lines_by_subagent.entry(subagent).or_default();
                    lines.push(line.clone());
                    lines.extend(events::assets(data).flatten().filter_map(|id| pictures.get(&id).cloned()));
                }
            })?;
            Ok(Self { has_offsets, ..outline })
        })
    }

    pub fn subagents(&self) -> impl Iterator<Item = &String> {
        self.lines_by_subagent.keys()
    }

    /// `None` if the whole file has to be read.
    pub fn lines_of(&self, subagent: &str) -> Option<Vec<Excerpt>> {
        let own = self.lines_by_subagent.get(subagent).filter(|_| self.has_offsets)?;
        Some([own.as_slice(), &self.damaged_lines].concat())
    }
}
