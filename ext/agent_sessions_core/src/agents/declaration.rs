//! What is claimed about an agent, whatever is on disk. The Ruby classes are made from this.

use super::{AuthorClues, PrivateValues, Toolbox};
use crate::model::Fidelity;
use crate::store::{Home, LayerSpec};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Documented {
    Yes,
    Partly,
    No,
}

/// For a log that writes one response as several messages, each with the usage so far.
#[derive(Debug, Clone, Copy)]
pub struct ResponseRows {
    /// The keys that lead to the response's id in a record.
    pub id: &'static [&'static str],
}

#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    pub name: &'static str,
    pub label: &'static str,
    pub documented: Documented,
    pub verified_on: &'static str,
    /// The agent whose logs this one's begin like. A loose log of that agent is this one's if it `recognizes` a record.
    pub fork_of: Option<&'static str>,
    pub fidelity: Fidelity,
    /// The local copy may be only part of the conversation.
    pub partial: bool,
    /// What `where` says of the agent on every machine.
    pub warnings: &'static [&'static str],

    pub home: Home<'static>,
    /// The folder in the home that the layers are under, if it is not the home itself.
    pub under: Option<&'static str>,
    /// Variables that move the store, beyond the home's and the layers' own.
    pub variables: &'static [&'static str],
    /// The parts of the store. `where` shows their globs, and the listing follows the same ones.
    pub layers: &'static [LayerSpec],
    /// How many levels above a session's file its project's folder is.
    pub project_folder_level: usize,
    /// What ids begin with that a person may leave out.
    pub id_prefixes: &'static [&'static str],
    pub response_rows: Option<ResponseRows>,
    pub toolbox: &'static Toolbox,
    /// Its logs can say how much of a plan's allowance is used.
    pub records_quotas: bool,
    /// The command that continues a session, up to the session's id.
    pub resume: Option<&'static [&'static str]>,

    /// What `secrets` scans besides the sessions: globs under the base folder. Never credentials.
    pub shared_content: &'static [&'static str],
    /// A text may be stored in pieces or as numbers, so that a scan of the bytes would miss a key in it.
    pub splits_text: bool,
    pub author_clues: AuthorClues,
    /// Members of a record that are the agent's own keys, not part of a conversation.
    pub private_members: &'static [&'static str],
    /// Columns, and members of a cell's document, that the agent overwrites as a session goes on. That is no loss.
    pub overwritten: &'static [&'static str],
    /// For an agent that copies its settings into a session's own documents.
    pub private_values: Option<PrivateValues>,
}

impl Declaration {
    /// The rest of a declaration, for an agent that has nothing to say about it.
    pub const USUAL: Self = Self {
        name: "",
        label: "",
        documented: Documented::No,
        verified_on: "",
        fork_of: None,
        fidelity: Fidelity::Full,
        partial: false,
        warnings: &[],
        home: Home { name: "", variable: None, places: &[] },
        under: None,
        variables: &[],
        layers: &[],
        project_folder_level: 1,
        id_prefixes: &[],
        response_rows: None,
        toolbox: &Toolbox::EMPTY,
        records_quotas: false,
        resume: None,
        shared_content: &[],
        splits_text: false,
        author_clues: AuthorClues::NONE,
        private_members: &[],
        overwritten: &[],
        private_values: None,
    };
}
