//! Seeded properties of reading, tried on every sample home.

use std::fs;
use std::path::{Path, PathBuf};

use agent_sessions_core::agents::{self, Agent};
use agent_sessions_core::model::{Fact, Session, Want};
use agent_sessions_core::source::{folder, glob, paths};
use agent_sessions_core::store::{Env, Os};
use agent_sessions_core::{Context, os};
use tempfile::TempDir;

/// Each sample's agent, and a copy of its home.
fn samples() -> impl Iterator<Item = (&'static dyn Agent, TempDir)> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    glob::find(&Context::default(), &fixtures, "*/*/home").into_iter().map(|home| {
        let copy = TempDir::new().unwrap();
        for file in folder::files(&Context::default(), &home) {
            let target = copy.path().join(file.strip_prefix(&home).unwrap());
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::copy(file, target).unwrap();
        }
        (agents::named(&paths::name_text(home.ancestors().nth(2).unwrap())).unwrap(), copy)
    })
}

fn sessions(agent: &dyn Agent, home: &TempDir) -> Vec<Session> {
    let env = Env::new(Os::Linux, [("HOME".into(), os::bytes(home.path()).to_vec())]);
    let cx = Context::default();
    agent.list(&cx, &agent.locate(&cx, &env).unwrap()).unwrap().sessions
}

fn facts(agent: &'static dyn Agent, session: &Session, want: &Want, piece_bytes: Option<usize>) -> Vec<Fact> {
    let (mut cx, mut all) = (Context::default(), Vec::new());
    cx.piece_bytes = piece_bytes;
    let mut reading = agent.read(&cx, session, want).unwrap();
    while let Some(batch) = reading.next_batch_with_warnings(&cx).unwrap() {
        all.extend(batch);
    }
    all
}

fn everything() -> Want {
    Want { raw: true, events: true, links: true, requests: true, compactions: true, titles: true, ..Want::messages() }
}

fn damage_logs(home: &TempDir, random: &mut fastrand::Rng) {
    let logs: Vec<PathBuf> = folder::files(&Context::default(), home.path())
        .into_iter()
        .filter(|path| paths::has_suffix(path, ".jsonl"))
        .collect();
    for log in logs {
        let mut bytes = fs::read(&log).unwrap();
        for junk in [&b"\n"[..], b"\0\0", b"\xff", b"\r\n\n"] {
            let at = random.usize(..bytes.len().max(1));
            bytes.splice(at..at, junk.iter().copied());
        }
        fs::write(log, bytes).unwrap();
    }
}

#[test]
fn where_a_boundary_falls_never_changes_the_result() {
    let (mut random, mut compared) = (fastrand::Rng::with_seed(4), 0);
    for (agent, home) in samples() {
        for _ in 0..2 {
            for session in sessions(agent, &home) {
                for want in [everything(), Want::requests()] {
                    let whole = facts(agent, &session, &want, None);
                    for size in [1, random.usize(2..300), random.usize(300..9000)] {
                        assert!(facts(agent, &session, &want, Some(size)) == whole, "{:?} by {size}", session.path);
                        compared += whole.len();
                    }
                }
            }
            damage_logs(&home, &mut random);
        }
    }
    assert!(compared > 1000);
}

#[test]
fn a_log_cut_at_any_byte_gives_a_prefix_of_its_messages() {
    let (mut random, mut compared) = (fastrand::Rng::with_seed(4), 0);
    for (agent, home) in samples().filter(|(agent, _)| ["claude", "codex", "pi", "qwen"].contains(&agent.name())) {
        for session in sessions(agent, &home).into_iter().filter(|session| paths::has_suffix(&session.path, ".jsonl")) {
            let messages = || -> Vec<_> {
                let all = facts(agent, &session, &Want { raw: true, ..Want::messages() }, None).into_iter();
                all.filter_map(
                    |fact| if let Fact::Message(it) = fact { Some((it.role, it.parts, it.raw)) } else { None },
                )
                .collect()
            };
            let (bytes, whole) = (fs::read(&session.path).unwrap(), messages());
            // Before its header is whole, a log cannot say which history it continues.
            let header = bytes.iter().position(|byte| *byte == b'\n').unwrap();
            for cut in std::iter::repeat_with(|| random.usize(header..bytes.len())).take(25) {
                fs::write(&session.path, &bytes[..cut]).unwrap();
                assert!(whole.starts_with(&messages()), "{:?} cut at {cut}", session.path);
                compared += whole.len();
            }
            fs::write(&session.path, &bytes[..bytes.len() - 1]).unwrap();
            assert!(messages() == whole, "{:?} without its last line end", session.path);
            fs::write(&session.path, bytes).unwrap();
        }
    }
    assert!(compared > 1000);
}

#[test]
fn a_pass_for_totals_finds_the_requests_that_a_full_pass_finds() {
    let (mut random, mut compared) = (fastrand::Rng::with_seed(4), 0);
    for (agent, home) in samples() {
        for _ in 0..4 {
            for session in sessions(agent, &home) {
                let [fast, slow] = [Want::requests(), everything()].map(|want| {
                    let mut all = facts(agent, &session, &want, None);
                    all.retain(|fact| matches!(fact, Fact::Request(_)));
                    all
                });
                assert_eq!(fast, slow, "{:?}", session.path);
                compared += slow.len();
            }
            damage_logs(&home, &mut random);
        }
    }
    assert!(compared > 100);
}
