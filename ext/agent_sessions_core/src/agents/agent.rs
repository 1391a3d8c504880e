//! What is the same for every agent, on top of what each supplies.

use super::jobs::{Contents, Describe, List, Locate, Lookup, Subagents};
use super::{Content, title};
use crate::model::{Session, Want};
use crate::read::Reading;
use crate::source::glob;
use crate::store::Store;
use crate::{Cancelled, Context};

const SESSIONS_PER_THREAD: usize = 64;

pub trait Agent: Locate + List + Describe + Subagents + Contents + Sync {}

impl<T: Locate + List + Describe + Subagents + Contents + Sync> Agent for T {}

impl dyn Agent {
    pub fn name(&self) -> &'static str {
        self.declaration().name
    }

    pub fn read(&self, cx: &Context, session: &Session, want: &Want) -> Result<Reading, Cancelled> {
        Ok(Reading::new(self.open(cx, session, want)?, want))
    }

    /// Listed sessions with their times and sizes, without those that have gone.
    pub fn measure_all(&self, cx: &Context, sessions: &[Session]) -> Result<Vec<Session>, Cancelled> {
        let measured = cx.map(sessions, SESSIONS_PER_THREAD, |cx, session| {
            let mut session = session.clone();
            Ok(self.measure(cx, &mut session).then_some(session))
        })?;
        Ok(measured.into_iter().flatten().collect())
    }

    pub fn project_of(&self, cx: &Context, session: &Session) -> Lookup {
        session.project.or_find(|| self.project(cx, session))
    }

    pub fn parent_of(&self, cx: &Context, session: &Session) -> Lookup {
        session.parent_id.or_find(|| self.parent_id(cx, session))
    }

    /// The session's own title, else its first prompt. Some agents' own is merely the first thing typed.
    pub fn title_of(&self, cx: &Context, session: &Session) -> Lookup {
        match session.title.or_find(|| self.title(cx, session))? {
            Some(own) if !title::is_bare_command(&own) => Ok(Some(own)),
            own => Ok(title::first_prompt(cx, self, session)?.or(own)),
        }
    }

    pub fn subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut all = self.unlisted_subagents(cx, session)?;
        all.extend(self.listed_subagents(cx, session)?);
        Ok(all)
    }

    /// The words of the command that continues the session.
    pub fn resume_command(&self, cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        let Some(words) = self.resume_words(session).or(self.declaration().resume) else { return Ok(None) };
        // An id comes from a log or a file name, and must not become an option of the command.
        let id = self.resume_id(cx, session)?.filter(|id| !id.is_empty() && !id.starts_with('-'));
        Ok(id.map(|id| {
            words.iter().map(|word| (*word).to_owned()).chain([id]).chain(self.resume_options(session)).collect()
        }))
    }

    /// What the store holds that belongs to no one session, such as a prompt history.
    pub fn shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let declared = self.declaration().shared_content.iter().flat_map(|name| glob::find(cx, &store.base, name));
        let mut all = Content::files(cx, declared);
        all.extend(self.other_shared_contents(cx, store));
        all
    }
}
