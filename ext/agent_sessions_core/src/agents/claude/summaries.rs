//! The titles of old versions. A `summary` row names the last row of the session that it describes, and was often
//! written at the start of the next session's file.

use std::ops::ControlFlow;
use std::path::Path;

use foldhash::HashMap;

use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::{glob, scan};
use crate::{Cancelled, Context};

static SUMMARY_ROWS: Keywords = Keywords::new("\"summary\"");

/// Summaries by the `uuid` that they name.
#[derive(Default)]
struct Summaries(HashMap<String, String>);

/// The summary that names the latest row of `transcript`.
pub fn title(cx: &Context, transcript: &Path) -> Lookup {
    let project = transcript.parent().unwrap_or(transcript);
    let opening = cx.until_changed(&[project], || Summaries::opening_files_in(cx, project))?;
    let mut own = Summaries::default();
    scan::each(cx, transcript, &LineFilter::of(&SUMMARY_ROWS), |_, row| own.note(row))?;
    let mut title = None;
    if !own.0.is_empty() || !opening.0.is_empty() {
        scan::each(cx, transcript, &LineFilter::ALL, |_, row| {
            let uuid = row.get("uuid").str_or_empty();
            title = own.0.get(&*uuid).or_else(|| opening.0.get(&*uuid)).or(title);
        })?;
    }
    Ok(title.cloned())
}

impl Summaries {
    fn opening_files_in(cx: &Context, project: &Path) -> Result<Self, Cancelled> {
        let mut all = Self::default();
        for transcript in glob::find(cx, project, "*.jsonl") {
            // A neighbour that cannot be read is reported when it is asked for itself.
            let look = |_, row: Json| {
                all.note(row);
                if row.get("uuid").exists() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            cx.capture(|| scan::until(cx, &transcript, &LineFilter::ALL, look)).0?;
        }
        Ok(all)
    }

    fn note(&mut self, row: Json) {
        let [kind, leaf, summary] = row.pick(["type", "leafUuid", "summary"]);
        if kind.equals("summary") {
            self.0.extend(leaf.non_blank_string().zip(summary.non_blank_string()));
        }
    }
}
