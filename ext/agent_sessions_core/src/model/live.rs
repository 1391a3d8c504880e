//! What a reading says of a session that is still being written.

/// Whether the agent may yet change a message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Settling {
    #[default]
    Settled,
    /// It looks whole, but only the next message will show that it is.
    MayContinue,
    /// The log says that it is under way.
    Unfinished,
}

impl Settling {
    pub fn unfinished_if(is_unfinished: bool) -> Self {
        if is_unfinished { Self::Unfinished } else { Self::Settled }
    }
}

/// Where a later pass can take up a log or a table without reading all that came before.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    /// In bytes or in rows.
    pub end: u64,
    /// Of those bytes, or of those rows' keys.
    pub checksum: u32,
    /// Where that part begins which the format has to see again.
    pub context: u64,
    /// The number of the next line.
    pub line: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// The pass begins at the place that it was given, and not at the start.
    Resumed,
    /// The messages so far are those before the place. A pass that goes on, or is resumed there, gives those after.
    Reached(Option<Place>),
    /// What the pass has read is no longer true of the log.
    Outdated,
    /// A file does not parse, perhaps because it is being written.
    HalfWritten,
}

/// How a pass is to read a session that may grow. It leaves a half-written line for later.
#[derive(Debug, Clone, Copy, Default)]
pub struct Live {
    pub resume_at: Option<Place>,
    /// The pass will be asked again when there is more.
    pub stays: bool,
}
