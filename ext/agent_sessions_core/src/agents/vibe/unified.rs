//! The store of version 3. `CURRENT` names a generation, whose manifest names the chunks of the history and the journal
//! of all that has changed since.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::entries;
use super::meta::{self, Meta};
use crate::agents::jobs::Lookup;
use crate::agents::names;
use crate::json::{Document, Json};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{Fact, Request, Signal, Want, Warning, WarningKind, Zone};
use crate::read::{self, FactSink, LineFormat, LinePass, Pass};
use crate::source::document::{self, Loaded};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::Damage;
use crate::source::{file, paths};
use crate::{Cancelled, Context};

const STORE_FORMAT: &str = "mistral.vibe.unified-session-store/v1";

static DELTAS: Keywords = Keywords::new("projection_delta");

/// A subagent is a session beside its parent.
pub fn is_subagent(current: &Path) -> bool {
    paths::name(current) == b"CURRENT" && current.parent().is_some_and(|own| paths::name(own).starts_with(b"child-"))
}

pub fn open(current: PathBuf) -> Box<dyn Pass> {
    read::once(move |cx, out| {
        // A cancelled pass is run again, so it gives no fact until all that can be cancelled is done.
        let mut warnings = FactSink::new(out.want.clone());
        let snapshot = Snapshot::load(cx, &current, &mut warnings)?;
        let total = snapshot.as_ref().filter(|_| out.want.requests).map(|it| it.total(cx, &current)).transpose()?;
        warnings.take().into_iter().for_each(|fact| out.fact(fact));
        total.flatten().into_iter().for_each(|total| out.request(total));
        if let Some(snapshot) = snapshot.filter(|_| out.want.messages || out.want.compactions) {
            snapshot.read_history(&current, out);
        }
        Ok(())
    })
}

/// A text that the session's state has now, such as its `title`.
pub fn current_text(cx: &Context, current: &Path, key: &str) -> Lookup {
    let mut warnings = FactSink::new(Want::default());
    let snapshot = Snapshot::load(cx, current, &mut warnings)?;
    cx.ignoring_damage(|| warnings.report_warnings(cx));
    Ok(snapshot.and_then(|snapshot| snapshot.session().get(key).non_blank_string()))
}

/// A setting from the runtime's state. A subagent has no `meta.json`, so this is the only place that has it.
pub fn runtime_setting(cx: &Context, current: &Path, key: &str) -> Option<String> {
    let state = generation(current, document::settings(cx, current).root())?.join("runtime-state.json");
    document::settings(cx, &state).root().dig(&["session_metadata", key]).non_blank_string()
}

fn generation(current: &Path, pointer: Json) -> Option<PathBuf> {
    let name = pointer.get("generation").as_string().filter(|name| names::is_plain_name(name))?;
    Some(current.with_file_name("generations").join(name))
}

struct Snapshot {
    manifest: Document,
    state: Document,
    /// Each is a list of operations.
    deltas: Vec<Document>,
}

impl Snapshot {
    fn load(cx: &Context, current: &Path, out: &mut FactSink) -> Result<Option<Self>, Cancelled> {
        let Some(pointer) = required_object(current, document::load(current), out) else { return Ok(None) };
        let format = pointer.root().get("store_format");
        if !format.equals(STORE_FORMAT) {
            let text = format!("{}: unrecognized store format {}", current.display(), format.inspect());
            out.warn(WarningKind::Unrecognized, text);
        }
        let Some(folder) = generation(current, pointer.root()) else {
            out.warn(WarningKind::Damaged, format!("{} names no generation", current.display()));
            return Ok(None);
        };
        let [manifest, state] = ["manifest.json", "projection-state.json"]
            .map(|name| folder.join(name))
            .map(|path| required_object(&path, document::load(&path), out));
        let Some(manifest) = manifest else { return Ok(None) };
        let segment = manifest.root().dig(&["recovery_journal_segment", "path"]).str_or_empty();
        let deltas = match segment.strip_prefix("journal/").filter(|name| names::is_plain_name(name)) {
            Some(name) => journal(cx, &current.with_file_name("journal").join(name), out)?,
            None if segment.is_empty() => Vec::new(),
            None => {
                out.warn(WarningKind::Unresolved, format!("{} names a journal outside its session", folder.display()));
                Vec::new()
            }
        };
        Ok(Some(Self { state: state.unwrap_or_default(), deltas, manifest }))
    }

    fn operations(&self) -> impl Iterator<Item = Json<'_>> {
        self.deltas.iter().flat_map(|delta| delta.root().items())
    }

    fn session(&self) -> Json<'_> {
        let latest = self.operations().filter(|operation| operation.get("op").equals("set_envelope")).last();
        latest.map_or(self.state.root().get("snapshot"), |operation| operation.get("state")).get("session")
    }

    /// `contextUsage` beside it is only the last request.
    fn total(&self, cx: &Context, current: &Path) -> Result<Option<Request>, Cancelled> {
        let [counts, updated, parent] = self.session().pick(["tokenUsage", "updatedAt", "parentSessionId"]);
        let Some(usage) = meta::counts(counts, ["inputTokens", "outputTokens", "cachedInputTokens"]).recorded() else {
            return Ok(None);
        };
        let own = current.parent().unwrap_or(current);
        let mut model = Meta::of(cx, current)?.model.clone();
        if model.is_none() {
            model = runtime_setting(cx, current, "active_model").map(Into::into);
        }
        // A subagent that chose no model runs on its parent's.
        let parent = parent.as_string();
        if let Some(parent) = parent.filter(|id| model.is_none() && is_subagent(current) && names::is_plain_name(id)) {
            model = Meta::of(cx, &own.with_file_name(parent).join("CURRENT"))?.model.clone();
        }
        Ok(Some(meta::total(paths::name(own), updated.millis(Zone::Utc), model, usage)))
    }

    fn read_history(&self, current: &Path, out: &mut FactSink) {
        let names = self.manifest.root().dig(&["projection_state", "chunks"]);
        let chunks = Vec::from_iter(names.items().map(|name| chunk(current, name, out)));
        // To a follower, the messages after a gap would seem to replace those in it.
        if out.want.live.is_some() && chunks.iter().any(Option::is_none) {
            return;
        }
        let mut history = History::default();
        let inline = self.state.root().dig(&["snapshot", "history", "entries"]);
        history.extend(inline.items().filter(|_| chunks.is_empty()));
        history.extend(chunks.iter().flatten().flat_map(|chunk| chunk.root().get("entries").items()));
        self.operations().for_each(|operation| history.apply(operation, out));
        for (index, entry) in history.entries.into_iter().flatten().enumerate() {
            out.at_message(index);
            if entry.is_object() {
                entries::read(entry, is_subagent(current), out)
            } else {
                out.damage(Damage::NotAnObject)
            }
        }
    }
}

#[derive(Default)]
struct History<'a> {
    /// `None` where one was removed.
    entries: Vec<Option<Json<'a>>>,
    places: HashMap<String, usize>,
}

impl<'a> History<'a> {
    fn extend(&mut self, entries: impl IntoIterator<Item = Json<'a>>) {
        for entry in entries {
            self.places.extend(entry.get("id").as_string().map(|id| (id, self.entries.len())));
            self.entries.push(Some(entry));
        }
    }

    fn apply(&mut self, operation: Json<'a>, out: &mut FactSink) {
        let [kind, id, entry, entries] = operation.pick(["op", "id", "entry", "entries"]);
        let place = self.places.get(&*id.str_or_empty()).and_then(|index| self.entries.get_mut(*index));
        match (&*kind.str_or_empty(), place) {
            ("replace_entry", Some(place)) => *place = Some(entry),
            ("remove_entry", Some(place)) => *place = None,
            ("append_entry" | "replace_entry", _) => self.extend([entry]),
            ("set_history_entries", _) => {
                *self = Self::default();
                self.extend(entries.items());
            }
            ("set_envelope" | "remove_entry", _) => {}
            _ => out.warn(WarningKind::Unrecognized, format!("unrecognized journal operation {}", kind.inspect())),
        }
    }
}

/// A document that the session cannot do without, after a warning for whatever is wrong with it.
fn required_object(path: &Path, loaded: std::io::Result<Loaded>, out: &mut FactSink) -> Option<Document> {
    let loaded = loaded.map_err(|error| out.warning(Warning::of_io(path, &error))).ok()?;
    if loaded.damage.is_some() {
        out.signal(Signal::HalfWritten);
    }
    out.object(loaded, || path.display().to_string())
}

/// A chunk is a bare list. As the `entries` of an object, it gets the repairs that other documents do.
fn chunk(current: &Path, name: Json, out: &mut FactSink) -> Option<Document> {
    let Some(name) = name.as_string().filter(|name| names::is_plain_name(name)) else {
        out.warn(WarningKind::Unresolved, format!("chunk {} is not in its session", name.inspect()));
        return None;
    };
    let path = current.with_file_name("chunks").join(name + ".json");
    let loaded = file::read_decoded(&path, MAX_RECORD_BYTES).map(|read| match read {
        Ok(bytes) => {
            let list = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            let (list, padding) = list.split_at(list.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
            document::from_bytes([b"{\"entries\":", list, b"}", padding].concat())
        }
        Err(size) => Loaded { damage: Some(Damage::TooLarge), size, ..Loaded::default() },
    });
    let chunk = required_object(&path, loaded, out)?;
    if !chunk.root().get("entries").is_array() {
        out.warn(WarningKind::Damaged, format!("{} is not a list; skipped", path.display()));
        return None;
    }
    Some(chunk)
}

struct Journal(Vec<Document>);

impl LineFormat for Journal {
    type Step = Document;

    fn filter(_want: &Want) -> LineFilter {
        LineFilter::of(&DELTAS)
    }

    fn decode(record: Json, _want: &Want) -> Option<Document> {
        record.get("type").equals("projection_delta").then(|| record.dig(&["payload", "delta"]).embedded())
    }

    fn fold(&mut self, delta: Document, _out: &mut FactSink) {
        self.0.push(delta);
    }
}

fn journal(cx: &Context, path: &Path, out: &mut FactSink) -> Result<Vec<Document>, Cancelled> {
    if !file::exists(cx, path) {
        return Ok(Vec::new());
    }
    let (mut pass, mut warnings) =
        (LinePass::new(Journal(Vec::new()), [path.to_owned()]), FactSink::new(Want::default()));
    while pass.advance(cx, &mut warnings)? {
        cx.check()?;
    }
    for fact in warnings.take() {
        match fact {
            // A follower waits for the rest of a line.
            Fact::Warning(warning) if warning.kind == WarningKind::Unfinished && out.want.live.is_some() => {}
            Fact::Warning(warning) if warning.kind != WarningKind::Unreadable => {
                out.warn(warning.kind, format!("{}: {}", path.display(), warning.text))
            }
            other => out.fact(other),
        }
    }
    Ok(pass.into_format().0)
}
