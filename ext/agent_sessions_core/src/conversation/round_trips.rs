//! Grouping the adjacent messages that are one response.

use foldhash::HashMap;

use crate::model::{Usage, Warning, WarningKind};

/// A run of messages that has ended.
#[derive(Debug, Clone, PartialEq)]
pub struct RoundTrip {
    /// Whether the log itself says that the messages belong together.
    pub is_recorded: bool,
    pub usage: Option<TripUsage>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TripUsage {
    /// That of the message at this place in the run.
    OfMessage(usize),
    /// Tool results split the response, and this is what its earlier pieces did not have.
    Gained(Usage),
}

#[derive(Default)]
pub struct RoundTrips {
    /// Each message has its response's usage so far, rather than the same usage.
    usage_grows: bool,
    open: Option<Run>,
    tools_answered: usize,
    /// For each id whose run has closed, how many tools had been answered by then.
    closed: HashMap<String, usize>,
    /// For each id, the usage that its earlier round trips have given.
    reported: HashMap<String, Usage>,
    warnings: Vec<Warning>,
}

#[derive(Default)]
struct Run {
    id: Option<String>,
    length: usize,
    /// With the place of the message that has it.
    usage: Option<(usize, Usage)>,
    disagrees: bool,
}

impl RoundTrips {
    pub fn new(usage_grows: bool) -> Self {
        Self { usage_grows, ..Self::default() }
    }

    /// Takes the next message. If that opens a round trip, gives the one before.
    pub fn add(&mut self, id: Option<String>, usage: Option<Usage>, answers_a_tool: bool) -> Option<RoundTrip> {
        let continues = id.is_some() && self.open.as_ref().is_some_and(|run| run.id == id);
        let ended = if continues { None } else { self.finish() };
        if let Some(id) = id.as_ref().filter(|id| !continues && self.closed.get(*id) == Some(&self.tools_answered)) {
            self.warn(format!(
                "round-trip id {id} reappears after its run closed with no tool answered in between; \
                 grouped as a new round trip"
            ));
        }
        let mut run = self.open.take().unwrap_or(Run { id, ..Run::default() });
        match (&run.usage, usage) {
            (Some((_, first)), Some(usage)) if !self.usage_grows => run.disagrees |= *first != usage,
            (Some((_, known)), Some(usage)) if !usage.supersedes(known) => {}
            (_, Some(usage)) => run.usage = Some((run.length, usage)),
            (_, None) => {}
        }
        run.length += 1;
        self.open = Some(run);
        self.tools_answered += usize::from(answers_a_tool);
        ended
    }

    /// Gives the round trip that is open, if there is one.
    pub fn finish(&mut self) -> Option<RoundTrip> {
        let Run { id, usage, disagrees, .. } = self.open.take()?;
        if disagrees {
            self.warn("round trip records disagree on usage; reporting the first".into());
        }
        self.closed.extend(id.clone().map(|id| (id, self.tools_answered)));
        let is_recorded = id.is_some();
        let usage = usage.and_then(|(place, usage)| match id.filter(|_| self.usage_grows) {
            Some(id) => self.unreported(id, place, usage),
            None => Some(TripUsage::OfMessage(place)),
        });
        Some(RoundTrip { is_recorded, usage })
    }

    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    fn unreported(&mut self, id: String, place: usize, usage: Usage) -> Option<TripUsage> {
        let Some(earlier) = self.reported.get_mut(&id) else {
            self.reported.insert(id, usage);
            return Some(TripUsage::OfMessage(place));
        };
        let gained = usage.clone().since(earlier);
        if usage.supersedes(earlier) {
            *earlier = usage;
        }
        (gained.weight() > 0).then_some(TripUsage::Gained(gained))
    }

    fn warn(&mut self, text: String) {
        self.warnings.push(Warning::new(WarningKind::Damaged, text));
    }
}
