use std::fs;
use std::path::Path;

use super::*;
use crate::agents;
use crate::model::{Format, Session};
use crate::redact::detect::fake::Faker;

fn scan(path: &Path, piece_bytes: usize) -> Vec<Secret> {
    let session = Session::new("one", path, Format::Jsonl);
    let sessions = [ReadableSession::built_in("pi".into(), agents::named("pi").unwrap(), session)];
    let mut cx = Context::default();
    cx.piece_bytes = Some(piece_bytes);
    Query { sessions: &sessions, stores: &[], scope: Scope::Everything, period: &Period::default() }
        .run(&cx, &Progress::default())
        .unwrap()
}

fn places(secrets: &[Secret]) -> Vec<(&str, Option<u64>, u64)> {
    secrets.iter().map(|secret| (secret.kind, secret.locations[0].line, secret.locations[0].count)).collect()
}

#[test]
fn where_a_piece_ends_changes_nothing() {
    let mut faker = Faker::new(1);
    let (token, key, filler) = (faker.text("ghp_{a36}"), faker.private_key(), "{\"text\":\"a\\nb\"}\n".repeat(40));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("{filler}{token} {token}\n{filler}{key}\n{filler}{key}\n{token}")).unwrap();
    for piece_bytes in (16..1200).step_by(37) {
        assert_eq!(
            places(&scan(file.path(), piece_bytes)),
            [("github-token", Some(41), 3), ("private-key", Some(82), 2)],
            "{piece_bytes}"
        );
    }
}

#[test]
fn a_secret_that_was_cut_short_is_the_same_secret() {
    let key = Faker::new(2).text("sk-ant-api03-{a95}");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("{}…\n{key}\n", &key[..60])).unwrap();
    assert_eq!(places(&scan(file.path(), 4096)), [("anthropic-key", Some(2), 2)]);
}

#[test]
fn a_secret_in_a_path_is_masked() {
    let token = Faker::new(3).text("ghp_{a36}");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(&token), &token).unwrap();
    let secrets = scan(&folder.path().join(&token), 4096);
    assert_eq!(secrets[0].locations[0].path, folder.path().join(&secrets[0].preview));
}
