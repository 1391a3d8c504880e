//! What the targets that read a whole store share.

pub mod samples;

use std::fs;
use std::path::{Path, PathBuf};

use agent_sessions_core::conversation::tools::shell;
use agent_sessions_core::json::Parser;
use agent_sessions_core::model::{Fact, Want};
use agent_sessions_core::query::tools::SessionCalls;
use agent_sessions_core::query::{ReadableSession, session_usage};
use agent_sessions_core::runtime::Lazy;
use agent_sessions_core::store::{Env, Os};
use agent_sessions_core::{Context, agents, os};
use tempfile::TempDir;

static HOME: Lazy<TempDir> = Lazy::new(|| TempDir::new().expect("a temporary folder"));

/// A path in the scratch home, with its folder made.
pub fn in_home(relative: impl AsRef<Path>) -> PathBuf {
    let path = HOME.path().join(relative);
    fs::create_dir_all(path.parent().expect("a folder")).expect("a writable home");
    path
}

/// Asks everything of an agent's sessions, and tells their number.
/// Each `raw` must be an object, and a fast total must equal a slow one.
pub fn read_everything(name: &str, home: &Path) -> usize {
    let (cx, agent) = (Context::default().alone(), agents::named(name).expect("a built-in agent"));
    let env = Env::new(Os::Linux, [("HOME".into(), os::bytes(home).to_vec())]);
    let listing = agent.list(&cx, &agent.locate(&cx, &env).expect("a store")).expect("no stop");
    let flags = Want { raw: true, events: true, images: true, links: true, ..Want::tool_calls() };
    let everything = Want { requests: true, compactions: true, titles: true, ..flags };
    for session in agent.measure_all(&cx, &listing.sessions).expect("no stop") {
        let read = |want: &Want| agent.read(&cx, &session, want).expect("no stop");
        read(&everything).for_each(&cx, |fact| check_raw(&fact)).expect("no stop");
        let total = |want: &Want| session_usage::total(&cx, read(want), 0).expect("no stop").usage;
        assert_eq!(total(&Want::requests()), total(&everything));
        check_calls(&cx, ReadableSession::built_in(name.into(), agent, session.clone()));
        for lookup in [agent.project_of(&cx, &session), agent.title_of(&cx, &session), agent.parent_of(&cx, &session)] {
            lookup.expect("no stop");
        }
    }
    listing.sessions.len()
}

/// An edit that has a diff names a file.
fn check_calls(cx: &Context, session: ReadableSession) {
    let mut calls = SessionCalls::open(cx, session.into(), None, Want::tool_calls()).expect("no stop");
    while let Some(batch) = calls.next_batch(cx).expect("no stop") {
        for call in batch.into_iter().map(|placed| placed.call) {
            assert!(call.diff().is_none() || !call.files().is_empty());
            shell::program(&call.gist());
        }
    }
}

fn check_raw(fact: &Fact) {
    let raw = match fact {
        Fact::Message(message) => message.raw.as_deref().expect("a raw"),
        Fact::Compaction(compaction) => &compaction.raw,
        _ => return,
    };
    assert!(Parser::with_max_nesting(usize::MAX).parse(raw).is_ok_and(|json| json.is_object()), "raw is {raw}");
}
