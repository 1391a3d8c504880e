//! A session to be queried, whether a built-in agent reads it or a reader written in Ruby has.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Period;
use crate::agents::jobs::Lookup;
use crate::agents::{Agent, Content, Toolbox};
use crate::model::{Fact, Format, Session, Timestamp, Want};
use crate::read::{self, Reading};
use crate::source::file;
use crate::{Cancelled, Context};

/// Deeper than this, subagents of subagents are a loop in the store.
const MAX_GENERATIONS: usize = 16;

/// What a third-party reader gave for a session.
#[derive(Default)]
pub struct Recording {
    pub facts: Vec<Fact>,
    pub subagents: Vec<ReadableSession>,
    pub branch: Option<String>,
    /// That of the built-in agent whose reader it is a subclass of.
    pub toolbox: Option<&'static Toolbox>,
}

#[derive(Clone)]
enum Source {
    BuiltIn(&'static dyn Agent),
    Recorded(Arc<Recording>),
}

#[derive(Clone)]
pub struct ReadableSession {
    /// The name that the agent is registered under.
    pub agent: Arc<str>,
    pub session: Session,
    source: Source,
}

impl ReadableSession {
    pub fn built_in(name: Arc<str>, agent: &'static dyn Agent, session: Session) -> Self {
        Self { agent: name, session, source: Source::BuiltIn(agent) }
    }

    /// The session's project, title and parent must be known already.
    pub fn recorded(name: Arc<str>, session: Session, recording: Recording) -> Self {
        Self { agent: name, session, source: Source::Recorded(Arc::new(recording)) }
    }

    /// The built-in agent that reads this session, if one does.
    pub fn built_in_agent(&self) -> Option<&'static dyn Agent> {
        if let Source::BuiltIn(agent) = self.source { Some(agent) } else { None }
    }

    pub fn toolbox(&self) -> &'static Toolbox {
        match &self.source {
            Source::BuiltIn(agent) => agent.declaration().toolbox,
            Source::Recorded(recording) => recording.toolbox.unwrap_or(&Toolbox::EMPTY),
        }
    }

    pub fn uid(&self) -> String {
        format!("{}:{}", self.agent, self.session.id_text())
    }

    pub fn read(&self, cx: &Context, want: &Want) -> Result<Reading, Cancelled> {
        let recording = match &self.source {
            Source::BuiltIn(agent) => return agent.read(cx, &self.session, want),
            Source::Recorded(recording) => recording.clone(),
        };
        let replay = read::once(move |_, out| {
            recording.facts.iter().cloned().for_each(|fact| out.fact(fact));
            Ok(())
        });
        Ok(Reading::new(replay, want))
    }

    /// Visits every fact. What is wrong with the log is reported under this session's uid.
    pub fn for_each(&self, cx: &Context, want: &Want, visit: impl FnMut(Fact)) -> Result<(), Cancelled> {
        cx.about(|| self.uid(), || self.read(cx, want)?.for_each(cx, visit))
    }

    pub fn project(&self, cx: &Context) -> Lookup {
        self.built_in_agent()
            .map_or_else(|| self.session.project.or_find(|| Ok(None)), |agent| agent.project_of(cx, &self.session))
    }

    pub fn title(&self, cx: &Context) -> Lookup {
        self.built_in_agent()
            .map_or_else(|| self.session.title.or_find(|| Ok(None)), |agent| agent.title_of(cx, &self.session))
    }

    pub fn parent_id(&self, cx: &Context) -> Lookup {
        self.built_in_agent()
            .map_or_else(|| self.session.parent_id.or_find(|| Ok(None)), |agent| agent.parent_of(cx, &self.session))
    }

    pub fn branch(&self, cx: &Context) -> Lookup {
        match &self.source {
            Source::BuiltIn(agent) => agent.branch(cx, &self.session),
            Source::Recorded(recording) => Ok(recording.branch.clone()),
        }
    }

    /// Its own and those of its unlisted subagents. It tells which of two copies is the fuller, so damage is ignored.
    pub fn count_messages(&self, cx: &Context) -> Result<usize, Cancelled> {
        let (want, mut count) = (Want { only_counts: true, ..Want::dialogue() }, 0);
        cx.ignoring_damage(|| {
            std::iter::once(self).chain(&self.unlisted_descendants(cx)?).try_for_each(|member| {
                member.for_each(cx, &want, |fact| count += usize::from(matches!(fact, Fact::Message(_))))
            })
        })?;
        Ok(count)
    }

    /// What is stored for it. Nothing says which tables of a third party's database are sessions and which credentials.
    pub fn contents(&self, cx: &Context) -> Result<Vec<Content>, Cancelled> {
        if let Some(agent) = self.built_in_agent() {
            return agent.contents(cx, &self.session);
        }
        let family = std::iter::once(self.clone()).chain(self.unlisted_descendants(cx)?);
        let files = family.filter(|member| member.session.format != Format::Sqlite).map(|member| member.session.path);
        Ok(Content::files(cx, files.filter(|path| path.is_file())))
    }

    pub fn started_at(&self, cx: &Context) -> Result<Option<Timestamp>, Cancelled> {
        self.built_in_agent().map_or(Ok(self.session.started_at), |agent| agent.start_of(cx, &self.session))
    }

    /// Whether an unlisted subagent may have written since then, which its parent's own time does not show.
    pub fn has_live_subagent(&self, cx: &Context, period: &Period) -> Result<bool, Cancelled> {
        let is_recent = |at: Option<Timestamp>| at.is_some_and(|at| period.reaches(at));
        let look = || match self.built_in_agent().filter(|_| self.session.format != Format::Sqlite) {
            // Finding the subagents themselves can take a reading of the whole log.
            Some(agent) => Ok(agent.contents(cx, &self.session)?.iter().any(|content| {
                matches!(content, Content::File(path) if *path != self.session.path
                    && is_recent(file::stat(cx, path).and_then(|stat| stat.modified().ok()).map(Into::into)))
            })),
            None => Ok(self.unlisted_descendants(cx)?.iter().any(|child| is_recent(child.session.updated_at))),
        };
        // What cannot be looked at may be live. The query that follows reports it.
        let (is_live, met) = cx.capture(look);
        Ok(is_live? || !met.only_unreadable().is_empty())
    }

    /// All the subagents that this session started itself.
    pub fn subagents(&self, cx: &Context) -> Result<Vec<Self>, Cancelled> {
        self.children(|agent| agent.subagents(cx, &self.session))
    }

    /// The subagents, at any depth, that a listing of the store would not give.
    pub fn unlisted_descendants(&self, cx: &Context) -> Result<Vec<Self>, Cancelled> {
        let unlisted = |parent: &Self| parent.children(|agent| agent.unlisted_subagents(cx, &parent.session));
        let (mut all, mut generation) = (Vec::new(), unlisted(self)?);
        for _ in 0..MAX_GENERATIONS {
            if generation.is_empty() {
                break;
            }
            let next = generation.iter().map(unlisted).collect::<Result<Vec<_>, _>>()?.concat();
            all.extend(std::mem::replace(&mut generation, next));
        }
        Ok(all)
    }

    fn children(
        &self,
        find: impl FnOnce(&'static dyn Agent) -> Result<Vec<Session>, Cancelled>,
    ) -> Result<Vec<Self>, Cancelled> {
        Ok(match &self.source {
            Source::BuiltIn(agent) => {
                find(*agent)?.into_iter().map(|child| Self::built_in(self.agent.clone(), *agent, child)).collect()
            }
            Source::Recorded(recording) => recording.subagents.clone(),
        })
    }

    /// For each session, whether an earlier one is the same session, reached through another link.
    pub fn repeats(all: &[Self]) -> Vec<bool> {
        let mut namesakes: HashMap<(&str, &[u8]), usize> = HashMap::default();
        all.iter().for_each(|readable| *namesakes.entry((&readable.agent, &readable.session.id)).or_default() += 1);
        let mut seen = HashSet::default();
        let repeats = all.iter().map(|Self { agent, session, .. }| {
            let real = || session.path.canonicalize().unwrap_or_else(|_| session.path.clone());
            namesakes[&(&**agent, &*session.id)] > 1 && !seen.insert((agent, &session.id, real()))
        });
        repeats.collect()
    }
}
