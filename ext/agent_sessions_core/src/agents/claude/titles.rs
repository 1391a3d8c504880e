//! The titles in a transcript. Old versions have only `summary` rows. One names the last row of the session that it
//! describes, and was often written at the start of the next session's file.

use std::ops::ControlFlow;
use std::path::Path;

use foldhash::HashMap;

use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::{glob, scan};
use crate::{Cancelled, Context};

static TITLE_ROWS: Keywords = Keywords::new("ai-title|custom-title||\"summary\"");

/// Summaries by the `uuid` that they name.
#[derive(Default)]
struct Summaries(HashMap<String, String>);

/// The person's title, else the generated one, else a summary.
pub fn find(cx: &Context, transcript: &Path) -> Lookup {
    let (mut best, mut own) = (None, Summaries::default());
    scan::each(cx, transcript, &LineFilter::of(&TITLE_ROWS), |_, row| {
        own.note(row);
        let outranks = |(rank, _): &(u8, String)| best.as_ref().is_none_or(|(best, _)| rank >= best);
        best = in_row(row).filter(outranks).or(best.take());
    })?;
    best.map_or_else(|| summary(cx, transcript, &own), |(_, title)| Ok(Some(title)))
}

/// With its rank.
fn in_row(row: Json) -> Option<(u8, String)> {
    match &*row.get("type").str_or_empty() {
        "custom-title" => Some((2, row.get("customTitle").non_blank_string()?)),
        "ai-title" => Some((1, row.get("aiTitle").non_blank_string()?)),
        _ => None,
    }
}

/// The one that names the latest row of `transcript`.
fn summary(cx: &Context, transcript: &Path, own: &Summaries) -> Lookup {
    let project = transcript.parent().unwrap_or(transcript);
    let opening = cx.until_changed(&[project], || Summaries::opening_files_in(cx, project))?;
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
